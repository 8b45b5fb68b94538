// `{{ orders }}`: a name in a template that stands for another task's table or view.
import { ALL_CONTEXT_NAMES, type Expression, GLOBALS, type Template } from '../jinja';
import { bracketed } from '../tsql/quoting';
import { type Access, factsOf } from './facts';
import type { Task, TaskReference } from './model';
import type { Templates } from './templates';

const GIVEN = new Set([...ALL_CONTEXT_NAMES, ...GLOBALS.map(({ name }) => name)]);

export interface TaskReferences {
  in(file: string): TaskReference[];
  objectAt(file: string, node: Expression): string | undefined;
}

/** It is decided without rendering, so that the generator can write the same names for Airflow. */
export function taskReferences(
  templates: Templates,
  paths: Set<string>,
  matches: (name: string) => Task[],
): TaskReferences {
  const known = new Map<string, Map<Expression, TaskReference>>();
  let givers: Map<string, string[]> | undefined;
  const isPassedIn = (file: string, name: string): boolean => {
    givers ??= giversOf(templates, paths);
    const family = new Set(givers.get(file));
    for (const member of family) for (const other of givers.get(member) ?? []) family.add(other);
    return [...family].some((member) => defines(templates.get(member), name));
  };
  const find = (file: string): Map<Expression, TaskReference> => {
    const template = templates.get(file);
    const facts = template && factsOf(template);
    const references = (facts?.accesses ?? []).flatMap((access) => {
      const { root } = access;
      const found =
        GIVEN.has(root.name) || facts?.bindingsOf.get(root)?.length ? undefined : referenceOf(access, matches);
      return found && !isPassedIn(file, root.name) ? [[found.node, found] as const] : [];
    });
    return new Map(references);
  };
  const byNode = (file: string): Map<Expression, TaskReference> => {
    const found = known.get(file) ?? find(file);
    known.set(file, found);
    return found;
  };
  return { in: (file) => [...byNode(file).values()], objectAt: (file, node) => byNode(file).get(node)?.object };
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

/** For each template, those whose variables it may see: whatever loads it, and the parent that it extends. */
function giversOf(templates: Templates, paths: Set<string>): Map<string, string[]> {
  const givers = new Map<string, string[]>();
  const add = (file: string, giver: string): void => void (givers.get(file)?.push(giver) ?? givers.set(file, [giver]));
  for (const path of paths) {
    const isChild = templates.get(path)?.body.some(({ kind }) => kind === 'extends');
    for (const loaded of templates.loadedBy(path)) {
      for (const other of loaded === undefined ? paths : [loaded]) add(other, path);
      if (loaded && isChild) add(path, loaded);
    }
  }
  return givers;
}

function defines(template: Template | undefined, name: string): boolean {
  return template !== undefined && factsOf(template).scopes.bindings.some((binding) => binding.name === name);
}
