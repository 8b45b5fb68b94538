// What is drawn: the graph with its folded groups as single nodes, and their edges merged.
import { groupBy } from '../../../server/src/base';
import type { EdgeView, TableUse, TableView } from '../../../server/src/lsp';
import type { GraphView, ReasonLocation } from '../../src/graph/messages';
import { entryKey, type GroupEntry, type OutlineEntry, type TaskEntry } from '../../src/graph/outline';

export interface Scene {
  nodes: SceneNode[];
  /** Every node by its key, each group before what is in it. */
  byKey: Map<string, SceneNode>;
  edges: SceneEdge[];
  /** The names of the tables that most tasks use, and of those that there was no room for. */
  tablesLeftOut: string[];
}

export type SceneNode = { key: string; name: string; parent?: OpenGroup } & (
  | { type: 'task'; entry: TaskEntry }
  | { type: 'folded'; entry: GroupEntry }
  | { type: 'group'; entry: GroupEntry; children: SceneNode[] }
  | { type: 'table'; table: SceneTable }
  // Stands between many tasks and the many that wait for them all.
  | { type: 'junction' }
);

/** A table, which may be open to some of its columns. The `unknown` one stands for what a task's values can't be followed to. */
export interface SceneTable extends Omit<TableView, 'kind'> {
  kind: TableView['kind'] | 'unknown';
  writers: RowUse[];
  readers: RowUse[];
  open?: OpenRows;
}

export interface OpenRows {
  id: string;
  rows: Row[];
  /** How many more columns the table has. */
  more: number;
}

export interface Row {
  name: string;
  type?: string;
  /** It is on the path that is lit, or is the column whose path that is. */
  mark?: 'lit' | 'chosen';
}

export interface RowUse extends TableUse {
  /** It is a part of the lit path, and is about this column. */
  row?: string;
  /** From 1 on, it belongs to a further copy of its task's node. */
  copy?: number;
}

/** Tables that are drawn whatever else is, each in the place of the graph's table that it `replaces`. */
export type OpenTables = (SceneTable & { replaces?: TableView })[];

export type OpenGroup = SceneNode & { type: 'group' };

/** The first that an edge has gives its style. `table` leads to or from a table's node. */
export const EDGE_KINDS = ['written', 'numbered', 'data', 'table'] as const;
export type EdgeKind = (typeof EDGE_KINDS)[number];
/** How an edge is drawn. */
export type Wire = EdgeKind | 'column';

export interface SceneEdge {
  from: SceneNode;
  to: SceneNode;
  kind: EdgeKind;
  /** The column at its table's end, if it is a part of the lit path. */
  row?: string;
  /** All that it stands for. */
  flows: Dependency[];
}

/** Tasks that come before other tasks, and why. */
export interface Dependency {
  from: string[];
  to: string[];
  reasons: (ReasonLocation & { kind: EdgeKind })[];
}

const MOST_TABLES = 150;
/** With no more users than this, a table is never too common to draw. */
const COMMON_FROM = 5;
/** From this many edges between two sets of nodes, a junction reads better. */
const JUNCTION_FROM = 6;

/** `open` has the ids of the open groups. */
export function sceneOf(
  graph: GraphView,
  tree: OutlineEntry[],
  open: Set<string>,
  showTables: boolean,
  opened: OpenTables,
): Scene {
  /** By an entry's key: its node, or that of the folded group which hides it. */
  const shownAs = new Map<string, SceneNode>();
  const nodes = tree.map((entry) => nodeOf(entry, undefined, open, shownAs));
  const nodeOfTask = (id: string) => shownAs.get(entryKey({ type: 'task', id })) as SceneNode;
  const edges = new Map<string, SceneEdge>();

  function connect(from: SceneNode, to: SceneNode, flow: Dependency, row?: string) {
    if (from === to && from.type === 'folded') return;
    const key = `${from.key} ${to.key} ${row ?? ''}`;
    const edge = edges.get(key) ?? { from, to, kind: 'table', row, flows: [] };
    edge.flows.push(flow);
    edge.kind = EDGE_KINDS.find((kind) => kind === edge.kind || flow.reasons.some((it) => it.kind === kind)) ?? 'table';
    edges.set(key, edge);
  }

  function place<Node extends SceneNode>(node: Node, near: SceneNode[]): Node {
    node.parent = commonGroup(near);
    (node.parent?.children ?? nodes).push(node);
    return node;
  }

  const copies = new Map<string, SceneNode>();
  function nodeOfUse({ task, copy }: RowUse): SceneNode {
    const original = nodeOfTask(task);
    if (!copy) return original;
    const key = `${original.key}/${copy}`;
    if (!copies.has(key)) copies.set(key, place({ ...original, key }, [original]));
    return copies.get(key) as SceneNode;
  }

  /** A table lies with the tasks that fill it, so it folds away with them. */
  const hostsOf = ({ writers, readers }: SceneTable) => [
    ...new Set((writers.length ? writers : readers).map(({ task }) => nodeOfTask(task))),
  ];
  const replaced = new Set(opened.map(({ replaces }) => replaces));
  const tables = (showTables ? graph.tables : []).filter((table) => {
    if (replaced.has(table)) return false;
    const [host, second] = hostsOf(table);
    // A model's node is its table already.
    return second || (host?.type === 'task' && host.entry.object !== table.label);
  });
  const common = tables.filter((table) => isCommon(table, graph));
  const drawable = tables.filter((table) => !isCommon(table, graph));
  const drawnTables: SceneTable[] = [...drawable.slice(0, MOST_TABLES), ...opened];
  const keys = uniqueKeys();
  for (const table of drawnTables) {
    const node = place({ type: 'table', key: keys(`table:${table.label}`), name: table.label, table }, hostsOf(table));
    const [from, to] = [table.writers.map(({ task }) => task), table.readers.map(({ task }) => task)];
    for (const use of table.writers)
      connect(nodeOfUse(use), node, { from: [use.task], to, reasons: asReason(use) }, use.row);
    for (const use of table.readers)
      connect(node, nodeOfUse(use), { from, to: [use.task], reasons: asReason(use) }, use.row);
  }

  const ends = (tasks: string[], group: string | undefined): [SceneNode, string[]][] => {
    const whole = group && shownAs.get(entryKey({ type: 'group', id: group }));
    return whole ? [[whole, tasks]] : [...groupBy(tasks, nodeOfTask)];
  };
  const isDrawnByTable = carriedBy(drawnTables);
  for (const edge of graph.edges.filter((each) => !isDrawnByTable(each))) {
    const [sources, targets] = [ends(edge.from, edge.fromGroup), ends(edge.to, edge.toGroup)];
    const all = [...sources, ...targets].map(([node]) => node);
    if (sources.length > 1 && targets.length > 1 && sources.length * targets.length >= JUNCTION_FROM) {
      const junction = place({ type: 'junction', key: keys('junction'), name: '' }, all);
      for (const [node, from] of sources) connect(node, junction, { ...edge, from });
      for (const [node, to] of targets) connect(junction, node, { ...edge, to });
      continue;
    }
    for (const [source, from] of sources)
      for (const [target, to] of targets) connect(source, target, { ...edge, from, to });
  }
  return {
    nodes,
    byKey: new Map(flatten(nodes).map((node) => [node.key, node])),
    edges: [...edges.values()],
    tablesLeftOut: [...common, ...drawable.slice(MOST_TABLES)].map(({ label }) => label),
  };
}

/** The lines of a batch table or a log would cover all the others. */
export function isCommon({ writers, readers }: TableView, { tasks }: GraphView): boolean {
  const isMost = writers.length > tasks.length / 3 || readers.length > tasks.length / 2;
  return isMost && writers.length + readers.length > COMMON_FROM;
}

/** The tasks that a node stands for. */
export function tasksOf(node: SceneNode): string[] {
  if (node.type === 'task') return [node.entry.id];
  return node.type === 'folded' || node.type === 'group' ? node.entry.tasks : [];
}

export function openRowsOf(node: SceneNode): OpenRows | undefined {
  return node.type === 'table' ? node.table.open : undefined;
}

export function wireOf({ kind, row }: SceneEdge): Wire {
  return row === undefined ? kind : 'column';
}

export function leadsToFailureHandler({ to, kind }: SceneEdge): boolean {
  return kind !== 'table' && to.type === 'task' && ['one_failed', 'all_failed'].includes(to.entry.triggerRule);
}

/** The use as a reason, which names its task. */
export function asReason({ task, text, row, copy, ...position }: RowUse): Dependency['reasons'] {
  return [{ ...position, kind: 'table', text: `${task} ${text}` }];
}

function nodeOf(
  entry: OutlineEntry,
  parent: OpenGroup | undefined,
  open: Set<string>,
  shownAs: Map<string, SceneNode>,
) {
  const common = { key: entryKey(entry), name: entry.name, parent };
  const stand = (node: SceneNode, hidden: OutlineEntry[]): SceneNode => {
    for (const each of hidden) {
      shownAs.set(entryKey(each), node);
      if (each.type === 'group' && node.type === 'folded') stand(node, each.children);
    }
    return node;
  };
  if (entry.type === 'task') return stand({ ...common, type: 'task', entry }, [entry]);
  if (!open.has(entry.id)) return stand({ ...common, type: 'folded', entry }, [entry]);
  const group: OpenGroup = { ...common, type: 'group', entry, children: [] };
  group.children = entry.children.map((child): SceneNode => nodeOf(child, group, open, shownAs));
  return stand(group, [entry]);
}

function flatten(nodes: SceneNode[]): SceneNode[] {
  return nodes.flatMap((node) => (node.type === 'group' ? [node, ...flatten(node.children)] : node));
}

function commonGroup(nodes: SceneNode[]): OpenGroup | undefined {
  const around = ({ parent }: SceneNode): OpenGroup[] => (parent ? [parent, ...around(parent)] : []);
  const chains = nodes.map(around);
  return chains[0]?.find((group) => chains.every((chain) => chain.includes(group)));
}

/** Tables of two connections can share a name. */
function uniqueKeys(): (wanted: string) => string {
  const uses = new Map<string, number>();
  return (wanted) => `${wanted}:${uses.set(wanted, (uses.get(wanted) ?? 0) + 1).get(wanted)}`;
}

/** Whether a data edge says no more than the way through one of these tables does. */
function carriedBy(tables: SceneTable[]): (edge: EdgeView) => boolean {
  const has = (uses: TableUse[], id: string) => uses.some(({ task }) => task === id);
  const joins = (from: string, to: string) =>
    tables.some(({ writers, readers }) => has(writers, from) && has(readers, to));
  return ({ from, to, reasons }) =>
    reasons.every(({ kind }) => kind === 'data') && from.every((source) => to.every((target) => joins(source, target)));
}
