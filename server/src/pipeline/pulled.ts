import { weaklyMemoized } from './collections';
import { referencesOf } from './facts';
import type { Pipeline } from './model';

/** The ids of the tasks whose XCom another template pulls. */
export const pulledTasks = weaklyMemoized((pipeline: Pipeline): ReadonlySet<string> => {
  const pulled = new Set<string>();
  for (const path of pipeline.templatePaths()) {
    const template = pipeline.template(path);
    for (const { name } of template ? referencesOf(template).xcomTasks : []) {
      const task = pipeline.tasks.get(pipeline.resolveTask(name) ?? '');
      if (task && task.templatePath !== path) pulled.add(task.id);
    }
  }
  return pulled;
});
