// The SQL templates as Airflow gets them.
import { airflowSource } from '../jinja';
import { type Pipeline, sendsSql, type Task } from '../pipeline';

export interface Scripts {
  /** Whether they stand in the DAG file. */
  inline: boolean;
  /** Every template that a task can load, by its path from the pipeline's root. */
  texts: Map<string, string>;
  /** With `inline`, those that another template can load. */
  includes: Map<string, string>;
  loadsOthers(task: Task): boolean;
  /** From the output folder. Undefined with `inline`. */
  fileOf(task: Task): string | undefined;
}

export const templateFolderOf = (dagId: string): string => `${dagId}_sql`;

export function scriptsOf(pipeline: Pipeline, inline: boolean): Scripts {
  const isIdle = (task: Task): boolean => !sendsSql(task) || task.check?.type === 'interval';
  const empty = new Set([...pipeline.tasks.values()].filter(isIdle).map((task) => task.templatePath));
  const texts = new Map<string, string>();
  for (const path of pipeline.templatePaths()) {
    const template = empty.has(path) ? undefined : pipeline.template(path);
    const text = template && airflowSource(template, pipeline.resolveTask, pipeline.taskReferences(path));
    // Jinja reads every line break as LF, so the output needn't depend on how git checked the sources out.
    if (text !== undefined) texts.set(path, text.replace(/\r\n?/g, '\n'));
  }
  const loaded = new Set(inline ? [...texts.keys()].flatMap(pipeline.loadedBy) : []);
  return {
    inline,
    texts,
    // A computed path could mean any of them.
    includes: new Map([...texts].filter(([path]) => loaded.has(path) || loaded.has(undefined))),
    loadsOthers: ({ scriptPath }) => pipeline.loadedBy(scriptPath).length > 0,
    fileOf: ({ scriptPath }) => (inline ? undefined : `${templateFolderOf(pipeline.dagId)}/${scriptPath}`),
  };
}
