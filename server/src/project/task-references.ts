// `{{ orders }}`: a name in a template that stands for another task's table or view.

import { append, memoized, once } from '../base';
import { ALL_CONTEXT_NAMES, type Expression, GLOBALS, type Template } from '../jinja';
import { bracketed } from '../tsql';
import type { Task } from './tasks/task';
import { type Access, factsOf } from './templates/facts';
import type { Templates } from './templates/templates';

const GIVEN = new Set([...ALL_CONTEXT_NAMES, ...GLOBALS.map(({ name }) => name)]);
const NONE = new Map<number, TaskReference>();

export interface TaskReferences {
  in(file: string): TaskReference[];
  objectAt(file: string, node: Expression): string | undefined;
}

/** Airflow's names and Jinja's own never stand for a task. */
export function isGiven(name: string): boolean {
  return GIVEN.has(name);
}

/** It is decided without rendering, so that the generator can write the same names for Airflow. */
export function taskReferences(
  templates: Templates,
  paths: () => Set<string>,
  matches: (name: string) => Task[],
): TaskReferences {
  // Thousands of tasks may share a name, and as many templates use it.
  const tasksNamed = memoized(matches);
  const givers = once(() => giversOf(templates, paths()));
  const passedInto = memoized((file: string): Set<string> => {
    const family = new Set([...(givers().get(file) ?? []), ...((paths().has(file) && givers().get(undefined)) || [])]);
    for (const member of family) for (const other of givers().get(member) ?? []) family.add(other);
    return new Set([...family].flatMap((member) => namesDefinedIn(templates.get(member))));
  });
  // By where each ends, which holds for a file that is parsed again.
  const find = (file: string): Map<number, TaskReference> => {
    const template = templates.get(file);
    const facts = template && factsOf(template);
    const references = new Map<number, TaskReference>();
    for (const access of facts?.accesses ?? []) {
      const { root } = access;
      const found =
        isGiven(root.name) || facts?.bindingsOf.get(root)?.length ? undefined : referenceOf(access, tasksNamed);
      if (found && !passedInto(file).has(root.name)) references.set(found.node.span.end, found);
    }
    return references.size ? references : NONE;
  };
  const byEnd = memoized(find);
  return { in: (file) => [...byEnd(file).values()], objectAt: (file, { span }) => byEnd(file).get(span.end)?.object };
}

/** The longest dotted name that means a task. */
function referenceOf({ root, steps }: Access, matches: (name: string) => Task[]): TaskReference | undefined {
  let [name, node]: [string, Expression] = [root.name, root];
  let found: TaskReference | undefined;
  for (const step of [...steps, undefined]) {
    const tasks = matches(name);
    const [task] = tasks;
    if (task) found = { name, node, tasks, object: tasks.length === 1 ? objectName(task) : undefined };
    if (step?.via !== 'attribute') break;
    [name, node] = [`${name}.${step.name}`, step.node];
  }
  return found;
}

export function objectName({ model, settings: { database } }: Task): string | undefined {
  return model && bracketed(...(database ? [database] : []), model.schema, model.name);
}

/**
 * For each template, those whose variables it may see: whatever loads it, and the parent that it extends.
 * Under undefined are those that load a computed path, which may be any of `paths`.
 */
function giversOf(templates: Templates, paths: Set<string>): Map<string | undefined, string[]> {
  const givers = new Map<string | undefined, string[]>();
  for (const path of paths) {
    const loads = templates.loadedBy(path);
    const isChild = loads.length > 0 && templates.get(path)?.body.some(({ kind }) => kind === 'extends');
    for (const loaded of loads) {
      append(givers, loaded, path);
      if (loaded && isChild) append(givers, path, loaded);
    }
  }
  return givers;
}

export function namesDefinedIn(template: Template | undefined): string[] {
  return template ? factsOf(template).scopes.bindings.map(({ name }) => name) : [];
}

export interface TaskReference {
  /** As written, such as `orders` or `staging.orders`. */
  name: string;
  node: Expression;
  /** More than one if the name is ambiguous. */
  tasks: Task[];
  /** What it renders to. Absent unless it means one materialized task. */
  object?: string;
}
