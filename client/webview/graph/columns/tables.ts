// The open table, or a column's path, as tables of the scene.
import { groupBy } from '../../../../server/src/base';
import type { ColumnLink, ColumnPath, ColumnsView, Excerpt, TableColumns, TableRef } from '../../../../server/src/ide';
import type { TableView } from '../../../../server/src/lsp';
import type { GraphView } from '../../../src/graph/messages';
import {
  isCommon,
  type OpenTables,
  openRowsOf,
  type Row,
  type RowUse,
  type Scene,
  type SceneEdge,
  type SceneNode,
  type SceneTable,
} from '../scene';

/** The pane has all of a table's columns, and its card no more than these. */
const MOST_ROWS = 12;

type Uses = Pick<SceneTable, 'writers' | 'readers'>;

/** What is drawn beside a path. With `tables`, those on the path keep their other edges. */
type Beside = 'nothing' | 'tasks' | 'tables';

type Link = ColumnLink & Pick<RowUse, 'copy'>;

export function openTables(graph: GraphView, { table, path }: ColumnsView, beside: Beside): OpenTables {
  const byLabel = groupBy(graph.tables, ({ label }) => label);

  function opened({ id, label, kind, task }: TableColumns, rows: Row[], own: Uses, keepsEdges: boolean) {
    const namesakes = byLabel.get(label) ?? [];
    const replaces = namesakes.length > 1 ? namesakes.find((it) => usersOf(it).includes(task ?? '')) : namesakes[0];
    const usual = keepsEdges && replaces && !isCommon(replaces, graph) ? replaces : undefined;
    const all = (side: keyof Uses) => [
      ...own[side],
      ...(usual?.[side] ?? []).filter((use) => !own[side].some((it) => it.task === use.task)),
    ];
    const open = { id, rows, more: id === table.id ? table.columns.length - rows.length : 0 };
    return {
      label,
      kind,
      writers: all('writers'),
      readers: all('readers'),
      others: usual?.others ?? [],
      open,
      replaces,
    };
  }

  if (!path) return [opened(table, table.columns.slice(0, MOST_ROWS), { writers: [], readers: [] }, true)];
  // The graph and the path come apart, so after an edit one may have a task that the other lacks.
  const drawn = new Set(graph.tasks.map(({ id }) => id));
  const known = linksOf(path).filter(({ task }) => drawn.has(task));
  const links = beside === 'nothing' ? withCopies(known) : known;
  const uses = usesByTable(path, links);
  const tables = path.tables.map((each) => {
    const isChosen = (name: string) => each.id === table.id && name === path.column;
    const rows = each.columns.map((column): Row => ({ ...column, mark: isChosen(column.name) ? 'chosen' : 'lit' }));
    return opened(each, rows, uses.get(each.id) as Uses, beside === 'tables');
  });
  return [...tables, ...unknownSources(links)];
}

export function tasksOn(path: ColumnPath): string[] {
  return [...new Set(linksOf(path).map(({ task }) => task))];
}

/** The path's tables and edges, and the nodes at their ends. */
export function litOnPath({ byKey, edges }: Scene): Set<SceneNode | SceneEdge> {
  return new Set([
    ...[...byKey.values()].filter(openRowsOf),
    ...edges.flatMap((edge) => (edge.row === undefined ? [] : [edge, edge.from, edge.to])),
  ]);
}

export function refOf(table: SceneTable): TableRef {
  return { label: table.label, id: table.open?.id, task: usersOf(table)[0] };
}

function usersOf({ writers, readers, others }: Omit<TableView, 'kind'>): string[] {
  return [...writers, ...readers, ...others].map(({ task }) => task);
}

function linksOf({ upstream, downstream }: ColumnPath): ColumnLink[] {
  return [...upstream.links, ...downstream.links];
}

/** A task that fills one table from another that it has filled is drawn once for each, so that the path doesn't loop. */
function withCopies(links: ColumnLink[]): Link[] {
  return [...groupBy(links, ({ task }) => task).values()].flatMap((own) => {
    const filled = [...new Set(own.map(({ to }) => to.table))];
    const readsItsOwn = own.some(({ from, to }) =>
      from.some((source) => 'table' in source && source.table !== to.table && filled.includes(source.table)),
    );
    return readsItsOwn ? own.map((link) => ({ ...link, copy: filled.indexOf(link.to.table) })) : own;
  });
}

/** A link reads its sources at its first step, and writes its target at its last. */
function usesByTable({ tables }: ColumnPath, links: Link[]): Map<string, Uses> {
  const uses = new Map(tables.map(({ id }): [string, Uses] => [id, { writers: [], readers: [] }]));
  for (const link of links) {
    const { from, to, steps } = link;
    const [first, last] = [steps[0], steps.at(-1)];
    if (!first || !last) continue;
    uses.get(to.table)?.writers.push(useAt(last.at, link, to.name, `sets ${to.name} to ${last.at.text}`));
    for (const { table, name } of from.filter((source) => 'table' in source))
      uses.get(table)?.readers.push(useAt(first.at, link, name, `reads ${name} for ${first.label}`));
  }
  return uses;
}

/** One node before each task that has any. */
function unknownSources(links: Link[]): SceneTable[] {
  const uses = links.flatMap((link) =>
    link.from
      .filter((source) => 'why' in source)
      .map(({ why, at }) => useAt(at, link, '', `can't be followed: ${why}`)),
  );
  return [...groupBy(uses, ({ task, copy }) => `${task}/${copy}`).values()].map((readers) => ({
    label: 'unknown source',
    kind: 'unknown',
    writers: [],
    readers,
    others: [],
  }));
}

function useAt(at: Excerpt, { task, copy }: Link, row: string, text: string): RowUse {
  return { ...at, task, copy, row, text };
}
