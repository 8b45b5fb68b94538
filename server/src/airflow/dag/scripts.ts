// The SQL templates as Airflow gets them.

import { memoized } from '../../base';
import { isParameterPath, templatesIn } from '../../config';
import { airflowSource } from '../../jinja';
import { type Pipeline, sendsSql, type Task, taskReferences, templateNamesOf, templatesOf } from '../../project';

export type Scripts = ReturnType<typeof scriptsOf>;

export const templateFolderOf = (dagId: string): string => `${dagId}_sql`;

/** `inline`: they stand in the DAG file. */
export function scriptsOf(pipeline: Pipeline, inline: boolean) {
  const isIdle = (task: Task): boolean => !sendsSql(task) || task.check?.type === 'interval';
  const empty = new Set([...pipeline.tasks.values()].filter(isIdle).map((task) => task.templatePath));
  const texts = new Map<string, string>();
  const templates = templatesOf(pipeline.files);
  const nameOf = ({ scriptPath }: Task): string => templates.nameOf(scriptPath);
  for (const [name, path] of templateNamesOf(pipeline.files)) {
    const template = empty.has(path) || isParameterPath(path) ? undefined : pipeline.template(path);
    const text = template && airflowSource(template, pipeline.resolveTask, taskReferences(pipeline, path));
    // Jinja reads every line break as LF, so the output needn't depend on how git checked the sources out.
    if (text !== undefined) texts.set(name, text.replace(/\r\n?/g, '\n'));
  }
  const loadable = memoized((script: string): string[] => {
    const loaded = new Set(pipeline.loadedWith(script).flatMap((path) => templates.namesLoaded(path).paths));
    // A computed path could mean any of them.
    return loaded.has(undefined) ? everything : [...loaded].filter((path) => texts.has(path ?? '')).map(String);
  });
  const loadableBy = ({ scriptPath, parameters }: Task): string[] => {
    if (!parameters) return loadable(scriptPath);
    const all = [scriptPath, ...templatesIn(parameters).map(({ path }) => path)].map(loadable);
    return all.includes(everything) ? everything : [...new Set(all.flat())];
  };
  const everything = [...texts.keys()];
  const users = new Map<string, number>();
  const lists = inline ? [...pipeline.tasks.values()].map(loadableBy) : [];
  const isComputed = lists.includes(everything);
  for (const path of isComputed ? [] : lists.flat()) users.set(path, (users.get(path) ?? 0) + 1);
  const shared = new Map([...texts].filter(([path]) => isComputed || (users.get(path) ?? 0) > 1));
  return {
    inline,
    /** Every template that a task can load, by the name that loads it. */
    texts,
    /** That of the template which a task renders. */
    nameOf,
    /** The names that a task's template can load. */
    loadable: ({ scriptPath }: Task) => loadable(scriptPath),
    /** With `inline`, those that several tasks can load. */
    shared,
    /** With `inline`: the names that this task alone can load, and whether it can load shared ones too. */
    loadedBy(task: Task) {
      const paths = loadableBy(task);
      const own = isComputed ? [] : paths.filter((path) => !shared.has(path));
      return { own, usesShared: own.length < paths.length };
    },
    /** From the output folder. */
    fileOf: (task: Task) => (inline ? undefined : `${templateFolderOf(pipeline.dagId)}/${nameOf(task)}`),
  };
}
