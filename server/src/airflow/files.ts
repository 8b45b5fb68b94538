import { airflowSource } from '../jinja';
import { type Pipeline, sendsSql, type Task } from '../pipeline';
import { pulledTasks } from '../pipeline/pulled';
import { dagSource, OPERATOR_MODULE } from './dag';
import { runtimeSource } from './join-runtime';

export const OPERATOR_FILE = `${OPERATOR_MODULE}.py`;

/** Between them these match every name, be they read as regular expressions (Airflow 2) or as globs (Airflow 3). */
const IGNORE_EVERYTHING = '# Templates, not DAGs.\n.*\n[^.]*\n';

export const dagFileOf = (dagId: string): string => `${dagId}.py`;
export const templateFolderOf = (dagId: string): string => `${dagId}_sql`;

/** The text of each file by its path from the output folder, with forward slashes. */
export function generateFiles(pipeline: Pipeline): Map<string, string> {
  const folder = templateFolderOf(pipeline.dagId);
  const files = new Map([
    [dagFileOf(pipeline.dagId), dagSource(pipeline, pulledTasks(pipeline))],
    [OPERATOR_FILE, runtimeSource()],
    [`${folder}/.airflowignore`, IGNORE_EVERYTHING],
  ]);
  const isIdle = (task: Task): boolean => !sendsSql(task) || task.check?.type === 'interval';
  const empty = new Set([...pipeline.tasks.values()].filter(isIdle).map((task) => task.templatePath));
  for (const path of pipeline.templatePaths().filter((it) => !empty.has(it))) {
    const template = pipeline.template(path);
    // Jinja reads every line break as LF, so the output needn't depend on how git checked the sources out.
    if (template)
      files.set(
        `${folder}/${path}`,
        airflowSource(template, pipeline.resolveTask, pipeline.taskReferences(path)).replace(/\r\n?/g, '\n'),
      );
  }
  return files;
}
