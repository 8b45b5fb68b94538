// Answers the main thread's lookups from the last finished schema, and again when a newer one answers otherwise.
import { same, weaklyMemoized } from '../../base';
import { knownOf, NOTHING_KNOWN } from '../../ide';
import { standInTask, taskCount, taskWithId } from '../../project';
import type { SqlObject } from '../../tsql';
import type { Project } from '../project';
import { FEW_TASKS, type FromChecker, type Question, type Send } from '../threads';

/** Each half-typed name is a question. Past this many, only the latest half are kept. */
const MOST_LENT = 4000;

export interface Lender {
  lend(project: Project, questions: string[]): Promise<void>;
  /** Once a check has ended. */
  renew(project: Project): void;
}

export function createLender(tell: Send<FromChecker>): Lender {
  const lentOf = weaklyMemoized((_: Project) => new Map<string, SqlObject>());
  return {
    lend(project, questions) {
      knowIfSmall(project);
      const answers = questions.map((key): [string, SqlObject] => [key, answerTo(project, key)]);
      for (const answer of answers) lentOf(project).set(...answer);
      return tell('objects', { path: project.path, answers, isReset: false });
    },
    renew(project) {
      project.known = knownOf(project.pipeline);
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

/** A request ahead of a small pipeline's first check does that work itself, rather than know nothing. */
export function knowIfSmall(project: Project): void {
  if (project.known === NOTHING_KNOWN && taskCount(project.pipeline) <= FEW_TASKS)
    project.known = knownOf(project.pipeline);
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
