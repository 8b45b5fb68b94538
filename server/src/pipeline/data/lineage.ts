// Follows each task's SQL through the procedures, views, synonyms and triggers of the whole pipeline.
import type { FileSpan } from '../../jinja';
import type { WriteVerb } from '../../tsql/script';
import type { Pipeline, Task } from '../model';
import { alwaysFails, silentCatches } from './failures';
import type { DataObject, Lineage, Use } from './model';
import { link, NOTHING, type Program, roleOf, type Step } from './program';
import { type Scanned, scanTask } from './scanned';
import { declaredSites, modelSites } from './task-sites';

const CHANGES_ROWS = new Set<WriteVerb | undefined>(['insert', 'update', 'delete', 'merge']);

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
    if (alwaysFails(program, task)) lineage.alwaysFailing.add(task.id);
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
  const fired = (triggers.get(object) ?? [])
    .filter(
      ({ site: { effect: trigger } }) =>
        verb === 'merge' || (trigger.kind === 'create' && trigger.events?.some((event) => event === verb)),
    )
    .map((trigger) => ({ ...actOf(trigger), role: 'call' as const }));
  const tables = body.filter((act) => act.role === 'read');
  // Which table a write through a join reaches depends on its columns.
  return tables.length === 1 ? [...fired, ...tables.map((act) => ({ ...act, role, verb }))] : fired;
}

function actOf(step: Step): Omit<Act, 'origin'> {
  const { effect, conditional } = step.site;
  return { ...step, role: roleOf(step.site), verb: effect.kind === 'write' ? effect.verb : undefined, conditional };
}
