import { query } from '../base';
import type { Mention } from '../config';
import { type Data, parseTemplate, references } from '../jinja';
import { idNamed, type Pipeline, referencesOf, settingAt, type Task, templatePaths } from '../project';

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

/** What the templates among a task's arguments pull: at each name, or at `args` where the YAML spells it otherwise. */
export function pullsInArgs(pipeline: Pipeline, task: Task): Mention[] {
  const names = new Set(task.args ? pulledIn(task.args) : []);
  if (!names.size) return [];
  const { file, span } = settingAt(pipeline, task, 'args');
  const written = pipeline.text(file)?.slice(span.start, span.end) ?? '';
  const found = [...written.matchAll(/xcom_pull\([^)]*/g)].flatMap((call) =>
    [...call[0].matchAll(/(?<=(?<!key\s*=\s*\\?['"]?)['"])[^'"\\]+/g)].flatMap(({ 0: name, index }) => {
      const start = span.start + call.index + index;
      return names.has(name) ? { name, file, span: { start, end: start + name.length } } : [];
    }),
  );
  const others = [...names].filter((name) => found.every((one) => one.name !== name));
  return [...found, ...others.map((name) => ({ name, file, span }))];
}

function pulledIn(value: Data): string[] {
  if (value instanceof Map || Array.isArray(value)) return [...value.values()].flatMap(pulledIn);
  if (typeof value !== 'string' || !value.includes('xcom_pull')) return [];
  return references(parseTemplate(value)).xcomTasks.map(({ name }) => name);
}
