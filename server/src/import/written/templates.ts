// What a task's templates need besides their own text.
import { analyzeScopes, type Node, parseTemplate, references, type Template, walk } from '../../jinja';
import type { DagExport, WrittenDag, WrittenTask } from './format';
import { type Arguments, isTagged, type Value } from './values';

/** Alike on every operator, besides BaseOperator's arguments. Our SQL operators have `conn_id` too. */
const SHARED_ATTRIBUTES = /^(task_id|dag_id|dag|params|conn_id|task_group|label|(up|down)stream_(task_ids|list))$/;
/** The export doesn't say which endings an operator loads. */
const FILE_NAME = /^[^\s:{]+\.(sql|hql|sh|bash|json|ya?ml|html)$/;

/** The attributes of `task` that its templates read, and that another operator lacks, or has otherwise. */
export function ownAttributesRead({ taskDefaults }: DagExport, dag: WrittenDag, task: WrittenTask): string[] {
  const { files, inline } = templatesOf(dag, task);
  const texts = [...inline, ...files.map(({ text }) => text)].filter((text) => /\btask\s*[.[]/.test(text));
  const names = new Set(texts.flatMap((text) => attributesOfTask(parsed(text))));
  return [...names].filter((name) => !Object.hasOwn(taskDefaults, name) && !SHARED_ATTRIBUTES.test(name));
}

/** The files that Airflow loads for a task, with those that they include. */
export function filesLoaded(dag: WrittenDag, task: WrittenTask): WrittenDag['files'] {
  return templatesOf(dag, task).files;
}

/** Whether it may load a file that isn't in the DAG's folder. */
export function needsSearchPath(dag: WrittenDag, task: WrittenTask): boolean {
  const { files, hasUnseen } = templatesOf(dag, task);
  return hasUnseen || files.some(({ name, path }) => name !== path);
}

function templatesOf(dag: WrittenDag, { templateFields, args, sql, mapped }: WrittenTask) {
  const scripts = sql?.scripts.map((script) => ('file' in script ? script.file : script.text));
  const given: Arguments = { ...args, ...sql?.args, ...(scripts && { sql: scripts }) };
  const values = [...templateFields.map((field) => given[field] ?? null), mapped?.over ?? null];
  const files = new Set<WrittenDag['files'][number]>();
  const inline: string[] = [];
  let hasUnseen = false;
  const fileNamed = (name: Value | undefined) =>
    dag.files.find(
      (file) => file.name === name || (isTagged(name) && JSON.stringify(file.name) === JSON.stringify(name)),
    );

  function follow(text: string): void {
    if (!text.includes('{%')) return;
    for (const { path } of references(parsed(text)).templates) if (!load(path)) hasUnseen = true;
  }
  function load(name: Value | undefined): boolean {
    const file = fileNamed(name);
    if (file && !files.has(file)) {
      files.add(file);
      follow(file.text);
    }
    return !!file;
  }
  function visit(value: Value): void {
    if (Array.isArray(value)) value.forEach(visit);
    else if (load(value)) return;
    else if (typeof value === 'string') {
      hasUnseen ||= FILE_NAME.test(value);
      inline.push(value);
      follow(value);
    } else if (isTagged(value) && value.type === 'text')
      visit(value.parts.map((part) => (typeof part === 'string' ? part : 'x')).join(''));
    else if (isTagged(value) && 'items' in value) visit(value.items);
  }
  visit(values);
  return { files: [...files], inline, hasUnseen };
}

const parsed = (text: string): Template => parseTemplate(text, { aliases: false });

/** As in `task.table`, `task['table']` and `ti.task.table`. */
function attributesOfTask(template: Template): string[] {
  const ofContext = new Set<Node>(analyzeScopes(template).uses.flatMap(({ node, free }) => (free ? node : [])));
  const isName = (node: Node, ...names: string[]) =>
    node.kind === 'name' && names.includes(node.name) && ofContext.has(node);
  const isTask = (node: Node): boolean =>
    isName(node, 'task') ||
    (node.kind === 'attribute' && node.name.name === 'task' && isName(node.object, 'ti', 'task_instance'));
  const found: string[] = [];
  walk(template.body, (node) => {
    if (node.kind === 'attribute' && isTask(node.object)) found.push(node.name.name);
    if (node.kind === 'item' && node.key.kind === 'string' && isTask(node.object)) found.push(node.key.value);
  });
  return found;
}
