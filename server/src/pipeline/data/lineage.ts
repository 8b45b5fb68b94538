// Follows each task's SQL through the procedures, views, synonyms and triggers of the whole pipeline.
import type { FileSpan } from '../../jinja';
import type { WriteVerb } from '../../tsql/script';
import { diagnostic } from '../diagnostic';
import type { Diagnostic, Pipeline, Task } from '../model';
import { alwaysFails, silentCatches } from './failures';
import type { DataObject, Lineage, Unknown, Use } from './model';
import { link, NOTHING, type Program, roleOf, type Step } from './program';
import { type Scanned, scanTask } from './scanned';
import { declaredSites, modelSites } from './task-sites';

const CHANGES_ROWS = new Set<WriteVerb | undefined>(['insert', 'update', 'delete', 'merge']);
/** Of the whole pipeline. Each task has its own copy of all that it calls, so they can grow by the square of the text. */
export const MOST_INDIRECT_USES = 2_000_000;
const NEED = { role: 'need' } as const;

export function lineageOf(pipeline: Pipeline, scanOf = (task: Task): Scanned => scanTask(pipeline, task)): Lineage {
  const scans = new Map<Task, Scanned>();
  for (const task of pipeline.tasks.values()) scans.set(task, withSettings(task, scanOf(task)));
  const program = link(scans, pipeline.locate);
  const lineage: Lineage = {
    objects: program.directory.objects,
    unknowns: [],
    silentCatches: [],
    alwaysFailing: new Set(),
    unfit: [],
  };
  let left = MOST_INDIRECT_USES;
  for (const task of scans.keys()) {
    const hadSome = left >= 0;
    left -= run(program, task, lineage, pipeline.locate, hadSome);
    if (hadSome && left < 0) lineage.unfit.push(tooManyUses(task));
  }
  for (const [task, scanned] of scans) {
    if (alwaysFails(program, task)) lineage.alwaysFailing.add(task.id);
    for (const found of scanned.unfit ?? []) lineage.unfit.push({ ...found, task: task.id });
    for (const at of silentCatches(program, task, scanned))
      lineage.silentCatches.push({ ...pipeline.locate(at), task: task.id });
  }
  return lineage;
}

function tooManyUses({ id, declaration }: Task): Diagnostic {
  const message =
    `The tasks use objects through procedures, views and triggers more than ${MOST_INDIRECT_USES.toLocaleString('en')} times. ` +
    `None is followed for the tasks after ${id}, so data edges may be missing. Split the pipeline.`;
  return diagnostic('too-many-uses', { ...declaration, task: id }, message);
}

function withSettings(task: Task, scanned: Scanned): Scanned {
  if (!task.model && !task.declared) return scanned;
  const own = task.model ? modelSites(task, task.model, scanned.sites) : scanned.sites;
  return { ...scanned, sites: [...own, ...declaredSites(task)] };
}

/** One thing that a running task does. */
interface Act extends Pick<Use, 'role' | 'verb'> {
  step: Step;
  /** It is only named by a view that is being defined, so nothing follows from it. */
  dormant: boolean;
}

/**
 * Adds the task's uses to their objects: the first of each sort, a certain one before a conditional one. Returns how
 * many it came across in the definitions that it `follows`.
 */
function run(
  program: Program,
  task: Task,
  { unknowns }: Lineage,
  locate: Pipeline['locate'],
  follows: boolean,
): number {
  const { directory, bodies, triggers } = program;
  const useAt = (
    { file, span }: FileSpan,
    { role, verb }: Pick<Use, 'role' | 'verb'>,
    conditional: boolean,
    through?: DataObject,
  ): Use => ({ file, span, task: task.id, role, verb, conditional, through });
  for (const database of directory.containersOf(task)) record(database, useAt(task.settingAt('database'), NEED, false));

  const top = bodies.get(task) ?? NOTHING;
  const noteUnknown = ({ file, span }: FileSpan, cause: Unknown['cause'], through?: DataObject): void => {
    if (!task.declared) unknowns.push({ file, span, task: task.id, cause, through });
  };
  for (const unknown of top.unknowns) noteUnknown(locate(unknown), unknown.cause);
  const waiting = top.steps.map((step) => {
    const act = actOf(step);
    return { act, use: useAt(locate(step.site), act, step.site.conditional) };
  });
  for (const { act, use } of waiting) {
    const { object, author, site } = act.step;
    const { conditional, through } = use;
    if (!record(object, use)) continue;
    for (const container of directory.containersOf(author, site))
      record(container, useAt(use, NEED, conditional, through));
    if (!follows || !(bodies.has(object) || triggers.has(object))) continue;
    const outer = through ?? object;
    for (const next of consequences(program, act)) {
      const isOwnSql = next.dormant && !through && next.step.author === task;
      const origin = isOwnSql ? locate(next.step.site) : use;
      const isConditional = conditional || next.step.site.conditional;
      waiting.push({ act: next, use: useAt(origin, next, isConditional, isOwnSql ? undefined : outer) });
    }
    const unknown = act.role === 'call' || act.role === 'read' ? bodies.get(object)?.unknowns[0] : undefined;
    if (unknown) noteUnknown(use, unknown.cause, outer);
  }
  return waiting.length - top.steps.length;
}

/** False if an earlier use by the same task covers it. Tasks run one by one, so those are the object's last. */
function record({ uses }: DataObject, use: Use): boolean {
  for (let at = uses.length - 1; at >= 0 && uses[at]?.task === use.task; at--) {
    const { role, verb, conditional } = uses[at] as Use;
    if (role === use.role && verb === use.verb && (use.conditional || !conditional)) return false;
  }
  uses.push(use);
  return true;
}

/** Defining a procedure or view is not running it: its body belongs to whoever calls or reads it. */
function consequences({ bodies, triggers }: Program, { step: { object, site }, role, verb, dormant }: Act): Act[] {
  if (dormant) return [];
  const { effect } = site;
  const body = (bodies.get(object) ?? NOTHING).steps.map(actOf);
  const alike = ({ step }: Act): Act => ({ step, role, verb, dormant });
  if (role === 'create') {
    return effect.kind === 'create' && !effect.deferred && object.kind !== 'synonym'
      ? body.map(({ step }) => ({ step, role: 'need', verb: undefined, dormant: true }))
      : [];
  }
  if (role === 'write' && !CHANGES_ROWS.has(verb)) return [];
  if (object.kind === 'synonym') return body.map(alike);
  if (role === 'need') return [];
  if (role !== 'write') return body;
  const fired = (triggers.get(object) ?? [])
    .filter(
      ({ site: { effect: trigger } }) =>
        verb === 'merge' || (trigger.kind === 'create' && trigger.events?.some((event) => event === verb)),
    )
    .map((step): Act => ({ step, role: 'call', verb: undefined, dormant }));
  const tables = body.filter((act) => act.role === 'read');
  // Which table a write through a join reaches depends on its columns.
  return tables.length === 1 ? [...fired, ...tables.map(alike)] : fired;
}

function actOf(step: Step): Act {
  const { effect } = step.site;
  return { step, role: roleOf(step.site), verb: effect.kind === 'write' ? effect.verb : undefined, dormant: false };
}
