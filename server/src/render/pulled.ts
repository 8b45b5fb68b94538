import { query } from '../base';
import { type Data, parseTemplate, references } from '../jinja';
import { idNamed, type Pipeline, referencesOf, templatePaths } from '../project';

/**
 * The ids of the tasks whose XCom another task pulls by a name that is written out. These fail themselves when their
 * result is too large for one; after any other, it is the pull that fails.
 */
export const pulledTasks = query((pipeline: Pipeline): ReadonlySet<string> => {
  const pulled = new Set<string>();
  for (const path of templatePaths(pipeline)) {
    const template = pipeline.template(path);
    for (const { name } of template ? referencesOf(template).xcomTasks : []) {
      const task = pipeline.tasks.get(pipeline.resolveTask(name) ?? '');
      if (task && task.templatePath !== path) pulled.add(task.id);
    }
  }
  for (const { id, args, outputs = [] } of pipeline.tasks.values()) {
    for (const { name } of outputs) pulled.add(idNamed(pipeline, name));
    // Airflow gets these as they are, so only a full id names a task.
    for (const name of args ? pulledIn(args) : []) if (name !== id && pipeline.tasks.has(name)) pulled.add(name);
  }
  return pulled;
});

function pulledIn(value: Data): string[] {
  if (value instanceof Map || Array.isArray(value)) return [...value.values()].flatMap(pulledIn);
  if (typeof value !== 'string' || !value.includes('xcom_pull')) return [];
  return references(parseTemplate(value)).xcomTasks.map(({ name }) => name);
}
