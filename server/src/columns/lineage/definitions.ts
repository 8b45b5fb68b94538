// Where the folder defines its procedures, functions and triggers.
import { append, groupBy, ifSame, query, recentQuery } from '../../base';
import { graphOf, reachOf } from '../../graph';
import { lineageOf } from '../../lineage';
import type { Pipeline, Task } from '../../project';
import type { CreateRoutine, Routine } from '../../tsql';
import { schemaOf } from '../schema';
import { type Code, codeOf, literalCode, textOf } from './code';

export interface Definition {
  code: Code;
  statement: CreateRoutine;
  routine: Routine;
}

/** Those that may be in force when a task runs. Each Jinja branch has its own. */
export function definitionsFor(pipeline: Pipeline, task: Task, id: string): Definition[] {
  const definers = latest(pipeline, task, definersOf(pipeline).routines.get(id) ?? []);
  return definers.flatMap((definer) => {
    const found = pipeline.tasks.get(definer);
    return (found && definitionsIn(pipeline, found).get(id)) ?? [];
  });
}

/** The ids of the triggers of each table. */
export const triggersOf = query((pipeline: Pipeline): Map<string, string[]> => {
  const triggers = new Map<string, string[]>();
  for (const definer of definersOf(pipeline).ofTriggers) {
    const task = pipeline.tasks.get(definer);
    for (const [id, definitions] of task ? definitionsIn(pipeline, task) : [])
      for (const { routine } of definitions) if (routine.table) append(triggers, routine.table.home.id, id);
  }
  return triggers;
}, ifSame);

const definersOf = query((pipeline: Pipeline) => {
  const { idOf } = schemaOf(pipeline);
  const routines = new Map<string, string[]>();
  const ofTriggers = new Set<string>();
  for (const object of lineageOf(pipeline).objects) {
    if (object.kind !== 'procedure' && object.kind !== 'function' && object.kind !== 'trigger') continue;
    const tasks = [...new Set(object.mentions.flatMap(({ role, task }) => (role === 'create' ? task : [])))];
    routines.set(idOf(object), tasks);
    for (const task of object.kind === 'trigger' ? tasks : []) ofTriggers.add(task);
  }
  return { routines, ofTriggers };
}, ifSame);

/** A definition that runs before the task replaces those before it, and those that come only after the task. */
function latest(pipeline: Pipeline, { id }: Task, definers: string[]): string[] {
  if (definers.length < 2 || !pipeline.tasks.has(id)) return definers;
  const { precedes } = reachOf(graphOf(pipeline));
  const before = definers.filter((definer) => precedes(definer, id));
  if (!before.length) return definers;
  return definers.filter(
    (definer) => definer !== id && !precedes(id, definer) && !before.some((later) => precedes(definer, later)),
  );
}

const definitionsIn = recentQuery((pipeline: Pipeline, task: Task): Map<string, Definition[]> => {
  const last = codeOf(pipeline, task).flatMap((code) => {
    // One in a literal is most often a stub, made so that an ALTER can follow.
    const all = [...inLiterals(code), ...ownDefinitions(code)];
    return [...new Map(all.map((one) => [one.routine.object.home.id, one])).values()];
  });
  return groupBy(last, ({ routine }) => routine.object.home.id);
});

function ownDefinitions(code: Code): Definition[] {
  return Array.from(code.binding.routines, ([statement, routine]) => ({ code, statement, routine }));
}

function inLiterals(code: Code): Definition[] {
  return [...code.binding.calls.values()].flatMap(({ execute, procedure }) => {
    const text = procedure ? undefined : textOf(code, execute.text ?? execute.args[0]?.value);
    const mayDefine = text?.some((fragment) => /\b(proc|procedure|function|trigger)\b/i.test(fragment.text));
    return text && mayDefine
      ? ownDefinitions(literalCode(code, { text, parameters: [], database: undefined }, []))
      : [];
  });
}
