// Keeps the main thread's share of the last finished check up to date: what it has looked up, and the names to complete.
import { chunked, same, weaklyMemoized } from '../../base';
import { knownOf, NOTHING_KNOWN, type ObjectName } from '../../ide';
import { standInTask, taskCount, taskWithId } from '../../project';
import type { SqlObject } from '../../tsql';
import type { Project } from '../project';
import { FEW_TASKS, type FromChecker, type Question, type Send } from '../threads';

/** Each half-typed name is a question. Past this many, only the latest half are kept. */
const MOST_LENT = 4000;
/** So many are taken in between two keystrokes. */
const NAMES_A_MESSAGE = 1000;

export interface Lender {
  /** A request ahead of a small pipeline's first check does that work itself, rather than know nothing. */
  knowIfSmall(project: Project): void;
  lend(project: Project, questions: string[]): Promise<void>;
  /** Once a check has ended. */
  renew(project: Project): void;
}

export function createLender(tell: Send<FromChecker>): Lender {
  const lentOf = weaklyMemoized((_: Project) => new Map<string, SqlObject>());

  function know(project: Project): void {
    const earlier = project.known.names;
    project.known = knownOf(project.pipeline);
    for (const splice of splices(earlier, project.known.names)) void tell('names', { path: project.path, ...splice });
  }

  function knowIfSmall(project: Project): void {
    if (project.known === NOTHING_KNOWN && taskCount(project.pipeline) <= FEW_TASKS) know(project);
  }

  return {
    knowIfSmall,
    lend(project, questions) {
      knowIfSmall(project);
      const answers = questions.map((key): [string, SqlObject] => [key, answerTo(project, key)]);
      for (const answer of answers) lentOf(project).set(...answer);
      return tell('objects', { path: project.path, answers, isReset: false });
    },
    renew(project) {
      know(project);
      const lent = lentOf(project);
      const isReset = lent.size > MOST_LENT;
      for (const key of isReset ? [...lent.keys()].slice(0, -MOST_LENT / 2) : []) lent.delete(key);
      const answers: [string, SqlObject][] = [];
      for (const [key, earlier] of lent) {
        const object = answerTo(project, key);
        lent.set(key, object);
        if (isReset || !same(earlier, object)) answers.push([key, object]);
      }
      if (answers.length) void tell('objects', { path: project.path, answers, isReset });
    },
  };
}

/** What makes the fresh list of the earlier one. */
function splices(earlier: ObjectName[], fresh: ObjectName[]): Omit<FromChecker['names'], 'path'>[] {
  if (earlier === fresh) return [];
  const shorter = Math.min(earlier.length, fresh.length);
  let [start, kept] = [0, 0];
  while (start < shorter && same(earlier[start], fresh[start])) start++;
  while (start + kept < shorter && same(earlier.at(-1 - kept), fresh.at(-1 - kept))) kept++;
  const [first = [], ...others] = chunked(fresh.slice(start, fresh.length - kept), NAMES_A_MESSAGE);
  return [
    { start, removed: earlier.length - kept - start, added: first },
    ...others.map((added, index) => ({ start: start + (index + 1) * NAMES_A_MESSAGE, removed: 0, added })),
  ];
}

function answerTo({ pipeline, known }: Project, key: string): SqlObject {
  const { task: id, file, parts, database, later }: Question = JSON.parse(key);
  const task = taskWithId(pipeline, id);
  return known.schema.lookupFor(task?.templatePath === file ? task : standInTask(pipeline, file))(
    parts,
    database,
    later,
  );
}
