// Which values of the run context the templates read, in every branch.
import { MANIFEST, variablesIn } from '../config';
import { alternatives, type Expression, type Node, type NodeOf, ungrouped, walk } from '../jinja';
import { type Pipeline, templatePaths } from '../project';

/** Each holds, by name, the files that read it. */
export interface ContextUses {
  variables: Map<string, Set<string>>;
  /** Read by `var.json`. */
  jsonVariables: Set<string>;
  /** Some template works out a variable's name, so it may read any. */
  anyVariable: boolean;
  conf: Map<string, Set<string>>;
  /** By task id, then by key. */
  xcoms: Map<string, Map<string, Set<string>>>;
}

const MAPPING_METHODS = ['get', 'items', 'keys', 'values'];

export function contextUses(pipeline: Pipeline): ContextUses {
  const uses: ContextUses = {
    variables: new Map(),
    jsonVariables: new Set(),
    anyVariable: false,
    conf: new Map(),
    xcoms: new Map(),
  };

  function visit(node: Node, file: string): void {
    const { from, name } = lookup(node) ?? {};
    if (from === 'var.value' || from === 'var.json') {
      if (name === undefined) uses.anyVariable = true;
      else add(uses.variables, name, file);
      if (name !== undefined && from === 'var.json') uses.jsonVariables.add(name);
    }
    if (from === 'dag_run.conf' && name !== undefined) add(uses.conf, name, file);
    for (const { task, key } of node.kind === 'call' ? pulls(node) : []) {
      const id = pipeline.resolveTask(task);
      if (id !== undefined) uses.xcoms.set(id, add(uses.xcoms.get(id) ?? new Map(), key, file));
    }
  }

  for (const path of templatePaths(pipeline)) {
    const { file } = pipeline.position(path, 0);
    walk(pipeline.template(path)?.body ?? [], (node) => visit(node, file));
  }
  const tasks = [...pipeline.tasks.values()];
  const time = pipeline.settings.schedule?.time;
  const read = new Set([
    time?.kind === 'reference' ? time.value : undefined,
    pipeline.settings.dagArgs.get('max_active_tasks'),
    ...[pipeline.params, ...new Set(tasks.map(({ params }) => params))].flatMap((params) =>
      [...params.values()].map(({ reference }) => reference),
    ),
    ...tasks.flatMap(({ settings: { references: own } }) => (own ? [own.conn_id, own.retries, own.owner] : [])),
    ...[...pipeline.settings.macros.values()].map(({ written }) => written),
  ]);
  for (const value of read) for (const name of variablesIn(value ?? null)) add(uses.variables, name, MANIFEST);
  return uses;
}

/** `a.b.name`, `a.b['name']` or `a.b.get('name')`. */
function lookup(node: Node): { from?: string; name?: string } | undefined {
  if (node.kind === 'item') return { from: dotted(node.object), name: literal(node.key) };
  if (node.kind === 'attribute') {
    return MAPPING_METHODS.includes(node.name.name) ? undefined : { from: dotted(node.object), name: node.name.name };
  }
  if (node.kind !== 'call' || node.callee.kind !== 'attribute' || node.callee.name.name !== 'get') return undefined;
  return { from: dotted(node.callee.object), name: literal(argument(node, 0, 'key')) };
}

function pulls(call: NodeOf<'call'>): { task: string; key: string }[] {
  if (call.callee.kind !== 'attribute' || call.callee.name.name !== 'xcom_pull') return [];
  const [tasks, written] = [argument(call, 0, 'task_ids'), argument(call, 2, 'key')];
  const key = written ? literal(written) : 'return_value';
  if (!tasks || key === undefined) return [];
  return alternatives(tasks).flatMap((task) => (task.kind === 'string' ? [{ task: task.value, key }] : []));
}

function argument({ args }: NodeOf<'call'>, position: number, name: string): Expression | undefined {
  const named = args.find((each) => each.kind === 'keyword' && each.name.name === name);
  return (named ?? args.filter(({ kind }) => kind === 'positional')[position])?.value;
}

function dotted(expression: Expression): string | undefined {
  const inner = ungrouped(expression);
  if (inner.kind === 'name') return inner.name;
  return inner.kind === 'attribute' ? `${dotted(inner.object)}.${inner.name.name}` : undefined;
}

function literal(expression: Expression | undefined): string | undefined {
  const inner = expression && ungrouped(expression);
  return inner?.kind === 'string' ? inner.value : undefined;
}

function add(files: Map<string, Set<string>>, name: string, file: string): Map<string, Set<string>> {
  return files.set(name, (files.get(name) ?? new Set<string>()).add(file));
}
