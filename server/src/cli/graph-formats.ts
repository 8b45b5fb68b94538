import {
  type Group,
  kindOf,
  type LinkEnd,
  type Pipeline,
  sendsSql,
  sortTasks,
  type Task,
  upstreamReasons,
} from '../pipeline';
import { linksAt } from '../pipeline/graph';
import { type ChartEdge, flowchart } from '../pipeline/mermaid';
import { counted } from './output';

/** Each gives the lines to print. Ids hold only letters, digits, `_`, `.` and `-`, so quotes are all they need. */
export const FORMATS = { text, json, mermaid, dot } satisfies Record<string, (pipeline: Pipeline) => string[]>;

function text({ dagId, tasks, links }: Pipeline): string[] {
  const incoming = linksAt(links, 'to');
  const steps = new Map<string, number>();
  for (const id of sortTasks([...tasks.keys()], links).order) {
    const upstream = (incoming.get(id) ?? []).flatMap(({ from }) => from.tasks);
    steps.set(id, upstream.reduce((latest, source) => Math.max(latest, steps.get(source) ?? 0), 0) + 1);
  }
  const width = [...tasks.keys()].reduce((widest, id) => Math.max(widest, id.length), 0);
  const named = ({ tasks: ids, group }: LinkEnd): string[] => (group && ids.length > 1 ? [`${group}.*`] : ids);
  const rows = [...steps].sort(([, a], [, b]) => a - b);
  const lines = rows.map(([id, step], index) => {
    const upstream = [...new Set((incoming.get(id) ?? []).flatMap(({ from }) => named(from)))];
    const rule = tasks.get(id)?.settings.triggerRule;
    const after = upstream.length ? `after ${upstream.join(', ')}` : '';
    const label = rows[index - 1]?.[1] === step ? '' : String(step);
    return `${label.padStart(3)}  ${id.padEnd(width)}  ${after}${rule === 'all_success' ? '' : ` (${rule})`}`.trimEnd();
  });
  return [`${dagId}: ${counted(tasks.size, 'task')}`, ...lines];
}

function json(pipeline: Pipeline): string[] {
  const upstream = upstreamReasons(pipeline);
  const sourcesOf = (id: string): string[] => [...(upstream.get(id)?.keys() ?? [])].sort();
  const tasks = [...pipeline.tasks.values()].map((task) => ({
    id: task.id,
    kind: kindOf(task),
    file: task.file ?? null,
    group: task.group ?? null,
    conn_id: sendsSql(task) ? task.settings.connId : null,
    trigger_rule: task.settings.triggerRule,
    upstream: sourcesOf(task.id),
  }));
  const edges = tasks.flatMap(({ id: to, upstream: sources }) =>
    sources.map((from) => {
      const reasons = upstream.get(to)?.get(from) ?? [];
      return {
        from,
        to,
        reasons: reasons.map(({ kind, text, file, span }) => ({ kind, text, ...pipeline.position(file, span.start) })),
      };
    }),
  );
  const groups = [...pipeline.groups.values()].map(({ id, parent }) => ({ id, parent: parent ?? null }));
  return [JSON.stringify({ dag_id: pipeline.dagId, tasks, groups, edges }, null, 2)];
}

function mermaid(pipeline: Pipeline): string[] {
  const [tasks, groups] = [[...pipeline.tasks.values()], [...pipeline.groups.values()]];
  return flowchart(
    [
      ...tasks.map((task) => ({ id: task.id, parent: task.group, label: labelOf(task) })),
      ...groups.map(({ id, parent, name }) => ({ id, parent, label: [name], shape: 'group' as const })),
    ],
    pairs(pipeline),
  );
}

function dot(pipeline: Pipeline): string[] {
  const nodes = nested(pipeline, {
    task: (task) => `"${task.id}" [label="${labelOf(task).join('\\n')}"];`,
    group: (group) => [`subgraph "cluster_${group.id}" { label="${group.name}";`, '}'],
  });
  const edges = pairs(pipeline).map(({ from, to }) => `  "${from}" -> "${to}";`);
  return [
    `digraph "${pipeline.dagId}" {`,
    '  rankdir=LR;',
    '  node [shape=box, style=rounded];',
    ...nodes,
    ...edges,
    '}',
  ];
}

function labelOf({ name, settings: { triggerRule } }: Task): string[] {
  return triggerRule === 'all_success' ? [name] : [name, triggerRule];
}

function pairs(pipeline: Pipeline): ChartEdge[] {
  return [...upstreamReasons(pipeline)].flatMap(([to, sources]) =>
    [...sources].map(([from, reasons]) => ({ from, to, isData: reasons.every(({ kind }) => kind === 'data') })),
  );
}

function nested(
  pipeline: Pipeline,
  write: { task(task: Task): string; group(group: Group): [open: string, close: string] },
  parent?: string,
): string[] {
  const tasks = [...pipeline.tasks.values()].filter(({ group }) => group === parent).map(write.task);
  const groups = [...pipeline.groups.values()]
    .filter((group) => group.parent === parent)
    .flatMap((group) => {
      const [open, close] = write.group(group);
      return [open, ...nested(pipeline, write, group.id), close];
    });
  return [...tasks, ...groups].map((line) => `  ${line}`);
}
