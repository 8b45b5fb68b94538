// The main thread's share of the checker's schema: just the objects that it has looked up, which the checker keeps fresh.
// So a keystroke is bound at once, whatever the checker is busy with.
import { same } from '../base';
import { type Lookups, NO_SCHEMA } from '../columns';
import type { SqlObject } from '../tsql';
import type { Project } from './project';
import type { FromChecker, Question } from './threads';

export interface BorrowedSchema {
  /** Asks for what was looked up in vain. Undefined if no answer is awaited. */
  fetch(): Promise<void> | undefined;
  /** Gives whether anything would now be bound otherwise. */
  receive(lent: FromChecker['objects']): boolean;
}

export function borrowSchema(project: Project, ask: (questions: string[]) => Promise<void>): BorrowedSchema {
  /** By a question's JSON. Until its answer comes, nothing is known of an object. */
  let objects = new Map<string, SqlObject>();
  const unasked: string[] = [];
  let pending: Promise<void> | undefined;

  const lookupFor: Lookups['lookupFor'] = (task) => (parts, database, later) => {
    const key = JSON.stringify({ task: task.id, file: task.templatePath, parts, database, later } satisfies Question);
    let object = objects.get(key);
    if (!object) {
      object = NO_SCHEMA.lookupFor(task)(parts, database, later);
      objects.set(key, object);
      unasked.push(key);
    }
    return object;
  };
  project.known = { schema: { lookupFor }, names: [] };

  return {
    fetch() {
      if (!unasked.length) return pending;
      const asked = ask(unasked.splice(0)).then(() => {
        if (pending === asked) pending = undefined;
      });
      pending = asked;
      return asked;
    },
    receive({ answers, isReset }) {
      if (isReset) objects = new Map();
      const news = answers.filter(([key, object]) => !same(objects.get(key), object));
      for (const [key, object] of news) objects.set(key, object);
      return news.length > 0 || isReset;
    },
  };
}
