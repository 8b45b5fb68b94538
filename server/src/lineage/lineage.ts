// Follows each task's SQL through the procedures, views, synonyms and triggers of the whole pipeline.
import { type Diagnostic, diagnostic, type FileSpan, startOf } from '../base';
import {
  containerGuesser,
  type DataObject,
  declaredSites,
  isListed,
  type Lineage,
  MOST_LOOKALIKES,
  matchLookalikes,
  modelSites,
  type Scanned,
  scanTask,
  type Unknown,
  type Use,
} from '../catalog';
import { MANIFEST } from '../config';
import type { Pipeline, Task } from '../project';
import type { WriteVerb } from '../tsql';
import { alwaysFails, silentCatches } from './failures';
import { link, NOTHING, type Program, type Reference, roleOf } from './program';

const CHANGES_ROWS = new Set<WriteVerb | undefined>(['insert', 'update', 'delete', 'merge']);
/** Of the whole pipeline. Each task has its own copy of all that it calls, so they can grow by the square of the text. */
export const MOST_INDIRECT_USES = 2_000_000;
const NEED = { role: 'need' } as const;

export function lineageOf(pipeline: Pipeline, scanOf = (task: Task): Scanned => scanTask(pipeline, task)): Lineage {
  const scans = new Map<Task, Scanned>();
  for (const task of pipeline.tasks.values()) scans.set(task, withSettings(task, scanOf(task)));
  const program = link(scans, pipeline.locate);
  const { objects } = program.catalog;
  const isMatched = matchLookalikes(objects, pipeline.settings.distinct);
  const follower: Follower = {
    program,
    locate: pipeline.locate,
    possibleContainers: containerGuesser(objects, pipeline.settings.distinct),
  };
  const lineage: Lineage = {
    objects: objects.filter(({ mentions }) => mentions.length),
    doubtful: [],
    parents: objects.filter(({ children }) => children.length),
    unknowns: [],
    silentCatches: [],
    alwaysFailing: new Set(),
    unfit: isMatched ? [] : [tooManyLookalikes()],
  };
  let left = MOST_INDIRECT_USES;
  for (const task of scans.keys()) {
    const hadSome = left >= 0;
    left -= run(follower, task, lineage, hadSome);
    if (hadSome && left < 0) lineage.unfit.push(tooManyUses(task));
  }
  const { tables } = pipeline.settings.distinct;
  for (const object of tables.length ? objects : []) if (isListed(object, tables)) object.guesses = [];
  lineage.doubtful = objects.filter(({ guesses, lookalikes }) => guesses.length || lookalikes.length);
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

function tooManyLookalikes(): Diagnostic {
  const message =
    `More than ${MOST_LOOKALIKES.toLocaleString('en')} pairs of names may be one table, so none is taken for one, and data edges may be missing. ` +
    "List what differs under 'distinct', or split the pipeline.";
  return diagnostic('too-many-uses', startOf(MANIFEST), message);
}

function withSettings(task: Task, scanned: Scanned): Scanned {
  if (!task.model && !task.declared) return scanned;
  const own = task.model ? modelSites(task, task.model, scanned.sites) : scanned.sites;
  return { ...scanned, sites: [...own, ...declaredSites(task)] };
}

interface Follower {
  program: Program;
  locate: Pipeline['locate'];
  /** The databases and schemas that the pipeline creates, and that an object may lie in. */
  possibleContainers(object: DataObject): DataObject[];
}

/** One thing that a running task does. */
interface Action extends Pick<Use, 'role' | 'verb' | 'minor'> {
  reference: Reference;
  /** It is only named by a view that is being defined, so nothing follows from it. */
  dormant: boolean;
  /** It, or something on the way to it, may not be so. */
  guessed: boolean;
}

/**
 * Adds the task's uses to their objects: the first of each sort, a certain one before a conditional one. Returns how
 * many it came across in the definitions that it `follows`.
 */
function run(
  { program, locate, possibleContainers }: Follower,
  task: Task,
  { unknowns }: Lineage,
  follows: boolean,
): number {
  const { catalog, bodies } = program;
  const useAt = (
    { file, span }: FileSpan,
    { role, verb, minor }: Pick<Use, 'role' | 'verb' | 'minor'>,
    conditional: boolean,
    through?: DataObject,
  ): Use => ({ file, span, task: task.id, role, verb, minor, conditional, through });
  for (const database of catalog.containersOf(task)) record(database, useAt(task.settingAt('database'), NEED, false));

  const top = bodies.get(task) ?? NOTHING;
  const noteUnknown = ({ file, span }: FileSpan, cause: Unknown['cause'], through?: DataObject): void => {
    if (!task.declared) unknowns.push({ file, span, task: task.id, cause, through });
  };
  for (const unknown of top.unknowns) noteUnknown(locate(unknown), unknown.cause);
  const waiting = top.references.map((reference) => {
    const action = actionOf(reference);
    return { action, use: useAt(locate(reference.site), action, reference.site.conditional) };
  });
  for (const { action, use } of waiting) {
    const { object, author, site } = action.reference;
    const { conditional, through } = use;
    if (!record(object, use, action.guessed)) continue;
    for (const container of action.guessed ? [] : catalog.containersOf(author, site))
      record(container, useAt(use, NEED, conditional, through));
    for (const container of possibleContainers(object)) record(container, useAt(use, NEED, conditional, through), true);
    if (!follows) continue;
    const outer = through ?? object;
    for (const next of allConsequences(program, action)) {
      const isOwnSql = next.dormant && !through && next.reference.author === task;
      const origin = isOwnSql ? locate(next.reference.site) : use;
      const isConditional = conditional || next.reference.site.conditional;
      next.guessed ||= action.guessed;
      waiting.push({ action: next, use: useAt(origin, next, isConditional, isOwnSql ? undefined : outer) });
    }
    const unknown = action.role === 'call' || action.role === 'read' ? bodies.get(object)?.unknowns[0] : undefined;
    if (unknown) noteUnknown(use, unknown.cause, outer);
  }
  return waiting.length - top.references.length;
}

/** False if an earlier use by the same task covers it. */
function record({ uses, guesses }: DataObject, use: Use, guessed = false): boolean {
  if (covers(uses, use) || (guessed && covers(guesses, use))) return false;
  (guessed ? guesses : uses).push(use);
  return true;
}

/** Tasks run one by one, so the uses of this one are the last. */
function covers(uses: Use[], use: Use): boolean {
  for (let at = uses.length - 1; at >= 0 && uses[at]?.task === use.task; at--) {
    const { role, verb, conditional, minor } = uses[at] as Use;
    const isAsStrong = (use.conditional || !conditional) && (use.minor || !minor);
    if (role === use.role && verb === use.verb && isAsStrong) return true;
  }
  return false;
}

/** What follows from an action on its object, and what would if that is one of its lookalikes. */
function allConsequences(program: Program, action: Action): Action[] {
  const { reference, role, dormant } = action;
  if (dormant) return [];
  const own = consequences(program, action, reference.object);
  for (const other of role === 'create' ? [] : reference.object.lookalikes)
    for (const next of consequences(program, action, other)) own.push({ ...next, guessed: true });
  return own;
}

/** Defining a procedure or view is not running it: its body belongs to whoever calls or reads it. */
function consequences({ bodies, triggers, followers }: Program, action: Action, object: DataObject): Action[] {
  if (!bodies.has(object) && !triggers.has(object) && !followers.has(object)) return [];
  const { role, verb, minor } = action;
  const { effect } = action.reference.site;
  const body = (bodies.get(object) ?? NOTHING).references.map(actionOf);
  const alike = (inner: Action): Action => ({ ...inner, role, verb, minor });
  if (role === 'create') {
    return effect.kind === 'create' && !effect.deferred && object.kind !== 'synonym'
      ? body.map((inner) => ({ ...inner, role: 'need', verb: undefined, minor: undefined, dormant: true }))
      : [];
  }
  if (role === 'write' && !CHANGES_ROWS.has(verb)) return [];
  if (object.kind === 'synonym') return body.map(alike);
  if (role === 'need') return [];
  if (role !== 'write') return body;
  const fires = (event: string): boolean => verb === 'merge' || verb === event;
  const fired = (triggers.get(object) ?? [])
    .filter(({ site: { effect: trigger } }) => trigger.kind === 'create' && trigger.events?.some(fires))
    .map((reference): Action => ({ ...actionOf(reference), role: 'call' }));
  // Whether a change reaches another table depends on the rows and the columns.
  const passed = (followers.get(object) ?? []).flatMap(({ reference, passes }) =>
    Object.entries(passes)
      .filter(([event]) => fires(event))
      .map(([, result]): Action => ({ ...actionOf(reference), role: 'write', verb: result, guessed: true })),
  );
  const tables = body.filter((inner) => inner.role === 'read');
  // Which table a write through a join reaches depends on its columns.
  const reached = tables.map((table) => ({ ...alike(table), guessed: table.guessed || tables.length > 1 }));
  return [...fired, ...passed, ...reached];
}

function actionOf(reference: Reference): Action {
  const { effect } = reference.site;
  const verb = effect.kind === 'write' ? effect.verb : undefined;
  const minor = effect.kind === 'write' ? effect.literal === 'guarded' : effect.kind === 'read' && effect.aside;
  return {
    reference,
    role: roleOf(reference.site),
    verb,
    minor: minor || undefined,
    dormant: false,
    guessed: reference.guessed,
  };
}
