// Follows each task's SQL through the procedures, views, synonyms and triggers of the whole pipeline.
import type { FileSpan } from '../../jinja';
import type { WriteVerb } from '../../tsql/script';
import type { Pipeline, Task } from '../model';
import type { DataObject, Lineage, Role, Use } from './model';
import { type Directory, directoryOf } from './names';
import { isKnown, type Remark, type Scanned, type Site, scanTask } from './scanned';
import { declaredSites, modelSites } from './task-sites';

/** A site, with the object that it names and the task whose SQL has it. */
interface Step {
  site: Site;
  object: DataObject;
  author: Task;
}

/** What happens when a task's top level runs, or when a definition is used. */
interface Body {
  steps: Step[];
  unknowns: (Remark & { cause: 'dynamic' | 'name' })[];
  raises: boolean;
}

interface Program {
  directory: Directory;
  bodies: Map<Task | DataObject, Body>;
  /** The triggers of each table. */
  triggers: Map<DataObject, Step[]>;
}

const CHANGES_ROWS = new Set<WriteVerb | undefined>(['insert', 'update', 'delete', 'merge']);
const NOTHING: Body = { steps: [], unknowns: [], raises: false };

export function lineageOf(pipeline: Pipeline): Lineage {
  const scans = new Map(
    [...pipeline.tasks.values()].map((task) => [task, withSettings(task, scanTask(pipeline, task))]),
  );
  const program = link(scans, pipeline.locate);
  const lineage: Lineage = {
    objects: [...program.directory.objects.values()],
    unknowns: [],
    silentCatches: [],
    alwaysFailing: new Set(),
  };
  for (const task of scans.keys()) run(program, task, lineage, pipeline.locate);
  for (const [task, scanned] of scans) {
    if (scanned.raises.some(({ body, conditional }) => !body && !conditional)) lineage.alwaysFailing.add(task.id);
    lineage.silentCatches.push(
      ...silentCatches(program, task, scanned).map((at) => ({ ...pipeline.locate(at), task: task.id })),
    );
  }
  return lineage;
}

function withSettings(task: Task, scanned: Scanned): Scanned {
  const own = task.model ? modelSites(task, task.model, scanned.sites) : scanned.sites;
  return { ...scanned, sites: [...own, ...declaredSites(task)] };
}

function link(scans: Map<Task, Scanned>, locate: Pipeline['locate']): Program {
  const directory = directoryOf(new Map([...scans].map(([task, { sites }]) => [task, sites.filter(isKnown)])));
  const program: Program = { directory, bodies: new Map(), triggers: new Map() };
  for (const [task, { sites, dynamic, raises }] of scans) {
    const ownerOf = ({ body }: Remark): DataObject | undefined => body && directory.objectAt(task, body);
    const bodyOf = (remark: Remark): Body => {
      const owner = ownerOf(remark) ?? task;
      const body = program.bodies.get(owner) ?? { steps: [], unknowns: [], raises: false };
      program.bodies.set(owner, body);
      return body;
    };
    for (const site of sites) {
      if (!isKnown(site)) {
        bodyOf(site).unknowns.push({ ...site, cause: 'name' });
        continue;
      }
      const object = directory.objectAt(task, site);
      object.mentions.push({ ...locate(site), task: task.id, role: roleOf(site), within: ownerOf(site) });
      bodyOf(site).steps.push({ site, object, author: task });
      if (object.kind !== 'trigger' || !site.target || !isKnown(site.target)) continue;
      const table = directory.objectAt(task, site.target);
      program.triggers.set(table, [...(program.triggers.get(table) ?? []), { site, object, author: task }]);
    }
    for (const remark of dynamic) bodyOf(remark).unknowns.push({ ...remark, cause: 'dynamic' });
    for (const remark of raises) bodyOf(remark).raises = true;
  }
  return program;
}

/** One thing that a running task does, and the place in its own SQL that led there. */
interface Act extends Step, Pick<Use, 'role' | 'verb' | 'conditional' | 'through'> {
  origin: FileSpan;
  /** It is only named by a view that is being defined, so nothing follows from it. */
  dormant?: boolean;
}

/** Adds the task's uses to their objects: the first of each sort, a certain one before a conditional one. */
function run(program: Program, task: Task, { unknowns }: Lineage, locate: Pipeline['locate']): void {
  const { directory, bodies } = program;
  const done = new Map<DataObject, Use[]>();
  const record = (object: DataObject, use: Use): boolean => {
    const earlier = done.get(object) ?? [];
    const isLike = (other: Use): boolean => other.role === use.role && other.verb === use.verb;
    if (earlier.some((other) => isLike(other) && (use.conditional || !other.conditional))) return false;
    done.set(object, [...earlier, use]);
    object.uses.push(use);
    return true;
  };
  const need = { task: task.id, role: 'need', conditional: false } as const;
  for (const database of directory.containersOf(task)) record(database, { ...need, ...task.settingAt('database') });

  const top = bodies.get(task) ?? NOTHING;
  const found: Lineage['unknowns'] = top.unknowns.map((one) => ({ ...locate(one), task: task.id, cause: one.cause }));
  const acts = top.steps.map((step): Act => ({ ...actOf(step), origin: locate(step.site) }));
  for (const act of acts) {
    const { object, origin, role, verb, conditional, through, author, site } = act;
    if (!record(object, { ...origin, task: task.id, role, verb, conditional, through })) continue;
    for (const container of directory.containersOf(author, site))
      record(container, { ...need, ...origin, conditional, through });
    const outer = through ?? object;
    for (const next of consequences(program, act)) {
      const isOwnSql = next.dormant && !through && next.author === task;
      const source = isOwnSql ? { origin: locate(next.site) } : { origin, through: outer };
      acts.push({ ...next, ...source, conditional: conditional || next.conditional });
    }
    const [unknown] = role === 'call' || role === 'read' ? (bodies.get(object) ?? NOTHING).unknowns : [];
    if (unknown) found.push({ ...origin, task: task.id, cause: unknown.cause, through: outer });
  }
  for (const unknown of task.declared ? [] : found) unknowns.push(unknown);
}

/** Defining a procedure or view is not running it: its body belongs to whoever calls or reads it. */
function consequences(
  { bodies, triggers }: Program,
  { object, site, role, verb, dormant }: Act,
): Omit<Act, 'origin'>[] {
  if (dormant) return [];
  const { effect } = site;
  const body = (bodies.get(object) ?? NOTHING).steps.map(actOf);
  if (role === 'create') {
    return effect.kind === 'create' && !effect.deferred && object.kind !== 'synonym'
      ? body.map((act) => ({ ...act, role: 'need', verb: undefined, dormant: true }))
      : [];
  }
  if (role === 'write' && !CHANGES_ROWS.has(verb)) return [];
  if (object.kind === 'synonym') return body.map((act) => ({ ...act, role, verb }));
  if (role === 'need') return [];
  if (role !== 'write') return body;
  const fired = (triggers.get(object) ?? []).map((trigger) => ({ ...actOf(trigger), role: 'call' as const }));
  const tables = body.filter((act) => act.role === 'read');
  // Which table a write through a join reaches depends on its columns.
  return tables.length === 1 ? [...fired, ...tables.map((act) => ({ ...act, role, verb }))] : fired;
}

/** Those of a task's own SQL, and of the procedures that it defines if they load anything or are called. */
function silentCatches({ directory, bodies }: Program, task: Task, scanned: Scanned): Remark[] {
  const reached = (start: Site[]): Body[] => {
    const procedures = new Set(start.filter(isKnown).map((site) => directory.objectAt(task, site)));
    for (const procedure of procedures) {
      for (const { site, object } of bodies.get(procedure)?.steps ?? [])
        if (site.effect.kind === 'call') procedures.add(object);
    }
    return [...procedures].map((procedure) => bodies.get(procedure) ?? NOTHING);
  };
  const matters = (body: Site): boolean =>
    directory.objectAt(task, body).uses.some(({ role }) => role === 'call') ||
    reached([body]).some(({ steps }) => steps.some(({ site }) => site.effect.kind === 'write'));
  return scanned.silentCatches.filter(
    ({ reportsItself, calls, body }) =>
      !reportsItself && !reached(calls).some(({ raises }) => raises) && (!body || matters(body)),
  );
}

function actOf(step: Step): Omit<Act, 'origin'> {
  const { effect, conditional } = step.site;
  return { ...step, role: roleOf(step.site), verb: effect.kind === 'write' ? effect.verb : undefined, conditional };
}

function roleOf({ effect }: Site): Role {
  if (effect.kind === 'need') return effect.object === 'function' ? 'call' : 'need';
  return effect.kind === 'read' && effect.foreignKey ? 'need' : effect.kind;
}
