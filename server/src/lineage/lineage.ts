// Follows each task's SQL through the procedures, views, synonyms and triggers of the whole pipeline.
import { type Diagnostic, diagnostic, query, startOf } from '../base';
import {
  containerGuesser,
  type DataObject,
  isListed,
  MOST_LOOKALIKES,
  matchLookalikes,
  type Place,
  snapshotOf,
  summaryOf,
  type Use,
} from '../catalog';
import { MANIFEST } from '../config';
import { type Pipeline, settingAt, type Task } from '../project';
import { actionOf, allConsequences, changesRows } from './actions';
import { alwaysFails, silentCatches } from './failures';
import { link, NOTHING, type Program, type UnknownCause } from './program';

/** Of the whole pipeline. Each task has its own copy of all that it calls, so they can grow by the square of the text. */
export const MOST_INDIRECT_USES = 2_000_000;
const NEED = { role: 'need' } as const;

export interface Lineage {
  /** Every object that a task names, in the order of the tasks, and then those that it uses through the server's. */
  objects: DataObject[];
  /** By connection, the database that the pipeline creates and works in. */
  ownDatabases: Map<string, string>;
  /** The objects, and the names that depend on the run, as far as anything is guessed of them. */
  doubtful: DataObject[];
  /** Of both, those that a foreign key refers to. */
  parents: DataObject[];
  /** SQL that a task runs and that can't be read, unless the task declares its tables. */
  unknowns: Unknown[];
  /** CATCH blocks after which a task ends as a success. */
  silentCatches: { task: string; at: Place }[];
  /** The tasks that raise an error whatever happens. */
  alwaysFailing: Set<string>;
  /** What was too much to follow. */
  problems: Diagnostic[];
}

export interface Unknown {
  at: Place;
  task: string;
  cause: UnknownCause;
  through?: DataObject;
}

export const lineageOf = query((pipeline: Pipeline): Lineage => {
  const summaries = new Map([...pipeline.tasks.values()].map((task) => [task, summaryOf(pipeline, task)]));
  const program = link(summaries, snapshotOf(pipeline));
  const { objects } = program.catalog;
  const isMatched = matchLookalikes(objects, pipeline.settings.distinct);
  const follower: Follower = {
    program,
    pipeline,
    possibleContainers: containerGuesser(objects, pipeline.settings.distinct),
  };
  const lineage: Lineage = {
    objects: [],
    ownDatabases: program.catalog.ownDatabases,
    doubtful: [],
    parents: objects.filter(({ children }) => children.length),
    unknowns: [],
    silentCatches: [],
    alwaysFailing: new Set(),
    problems: isMatched ? [] : [tooManyLookalikes()],
  };
  let left = MOST_INDIRECT_USES;
  for (const task of summaries.keys()) {
    const hadSome = left >= 0;
    left -= addUses(follower, task, lineage, hadSome);
    if (hadSome && left < 0) lineage.problems.push(tooManyUses(task));
  }
  const { tables } = pipeline.settings.distinct;
  for (const object of tables.length ? objects : []) if (isListed(object, tables)) object.guesses = [];
  lineage.objects = objects.filter(({ mentions, uses }) => mentions.length || uses.length);
  lineage.doubtful = objects.filter(({ guesses, lookalikes }) => guesses.length || lookalikes.length);
  for (const [task, summary] of summaries) {
    if (alwaysFails(program, task)) lineage.alwaysFailing.add(task.id);
    for (const { at } of silentCatches(program, task, summary)) lineage.silentCatches.push({ at, task: task.id });
  }
  return lineage;
});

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

interface Follower {
  program: Program;
  pipeline: Pipeline;
  /** The databases and schemas that the pipeline creates, and that an object may lie in. */
  possibleContainers(object: DataObject): DataObject[];
}

/**
 * Adds the task's uses to their objects: the first of each sort, a certain one before a conditional one. Returns how
 * many it came across in the definitions that it `follows`.
 */
function addUses(
  { program, pipeline, possibleContainers }: Follower,
  task: Task,
  { unknowns }: Lineage,
  follows: boolean,
): number {
  const { catalog, bodies } = program;
  const useAt = (
    at: Place,
    { role, verb, minor }: Pick<Use, 'role' | 'verb' | 'minor'>,
    conditional: boolean,
    through?: DataObject,
  ): Use => ({ at, task: task.id, role, verb, minor, conditional, through });
  for (const database of catalog.containersOf(task))
    record(database, useAt(settingAt(pipeline, task, 'database'), NEED, false));

  const top = bodies.get(task) ?? NOTHING;
  const noteUnknown = (at: Place, cause: UnknownCause, through?: DataObject): void => {
    if (!task.declared) unknowns.push({ at, task: task.id, cause, through });
  };
  for (const unknown of top.unknowns) noteUnknown(unknown.at, unknown.cause);
  const waiting = top.references.map((reference) => {
    const action = actionOf(reference);
    return { action, use: useAt(reference.site.at, action, reference.site.conditional) };
  });
  for (const { action, use } of waiting) {
    const { object, author, site } = action.reference;
    const { conditional, through } = use;
    if (!record(object, use, action.guessed)) continue;
    for (const container of action.guessed ? [] : catalog.containersOf(author, site))
      record(container, useAt(use.at, NEED, conditional, through));
    for (const container of possibleContainers(object))
      record(container, useAt(use.at, NEED, conditional, through), true);
    if (!follows) continue;
    const outer = through ?? object;
    for (const next of allConsequences(program, action)) {
      const isOwnSql = next.dormant && !through && next.reference.author === task;
      const origin = isOwnSql ? next.reference.site.at : use.at;
      const isConditional = conditional || next.reference.site.conditional;
      next.guessed ||= action.guessed;
      waiting.push({ action: next, use: useAt(origin, next, isConditional, isOwnSql ? undefined : outer) });
    }
    const isRun = action.role === 'call' || action.role === 'read' || (!object.kind && changesRows(action.verb));
    const unknown = isRun ? bodies.get(object)?.unknowns[0] : undefined;
    if (unknown) noteUnknown(use.at, unknown.cause, outer);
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
