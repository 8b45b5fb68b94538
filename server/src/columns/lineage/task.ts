// The column lineage of one task.
import { append, type FileSpan, once, query, recentQuery, same } from '../../base';
import { type DataObject, spanOf } from '../../catalog';
import type { Pipeline, Task } from '../../project';
import { branchesOf } from '../../render';
import { OTHERS } from './cells';
import { codeOf } from './code';
import { type Node, nodeOf, type Origin, originNode, originsOf, stepsBetween } from './graph';
import { type Names, newNames, run } from './session';
import { changesValues, tablesOf } from './tables';
import type { ColumnEdge, ColumnLineage, ColumnWrite, Step, StoredColumn, UnknownSource } from './types';

type Written = Map<StoredColumn, { node: Node; places: () => FileSpan[] }[]>;

/** Steps hold on to the task's tree and bindings, so they are kept only for the last few tasks. */
export const columnLineageOf = query((pipeline: Pipeline, task: Task): ColumnLineage => {
  const { writes, computed, ...rest } = withSteps(pipeline, task);
  const detached = (write: ColumnWrite): ColumnWrite => ({
    ...write,
    edges: write.edges.map(({ from, to }) => edgeOf(pipeline, task, from, to)),
  });
  return { ...rest, writes: writes.map(detached), computed: computed.map(detached) };
});

function edgeOf(pipeline: Pipeline, task: Task, from: ColumnEdge['from'], to: StoredColumn): ColumnEdge {
  const steps = (): Step[] => {
    const { writes, computed } = withSteps(pipeline, task);
    const edges = [...writes, ...computed].flatMap((write) => (isSame(write.column, to) ? write.edges : []));
    return edges.find((edge) => isSame(edge.from, from))?.steps() ?? [];
  };
  return { task: task.id, from, to, steps };
}

function isSame(one: ColumnEdge['from'], other: ColumnEdge['from']): boolean {
  if (one.kind === 'column' && other.kind === 'column') return one.table === other.table && one.key === other.key;
  return same(one, other);
}

const withSteps = recentQuery((pipeline: Pipeline, task: Task): ColumnLineage => {
  const names = newNames();
  const outcomes = codeOf(pipeline, task).map((code) => run(pipeline, task, code, names));
  const [written, computed]: [Written, Written] = [new Map(), new Map()];
  for (const { writes, frame } of outcomes) {
    for (const [column, node] of writes)
      append(written, column, { node, places: () => Array.from(frame.places.get(column) ?? [], (place) => place()) });
    for (const [column, { node, place }] of frame.computed) append(computed, column, { node, places: () => [place()] });
  }
  const unfollowed = new Set(outcomes.flatMap(({ frame }) => [...frame.unfollowed]));
  const { unseen } = branchesOf(pipeline, task);
  if (unseen) unfollowed.add(names.unknown(pipeline.locate(unseen), "it is past the limit on a template's branches"));
  addUnseenWrites(pipeline, task, written, names);
  const returned = nodeOf(outcomes.flatMap(({ results, unplaced }) => [...results, unplaced]));
  return {
    writes: writesOf(task, written),
    computed: writesOf(task, computed),
    rowsChanged: outcomes.flatMap(({ frame }) =>
      Array.from(frame.rowsChanged.values(), ({ id, label }) => ({ table: id, tableLabel: label })),
    ),
    reads: [...new Set(outcomes.flatMap(({ frame }) => [...frame.reads]))],
    conditions: [...sourcesOf(nodeOf(outcomes.map(({ conditions }) => conditions))).keys()],
    viewConditions: outcomes.flatMap(({ frame }) =>
      Array.from(frame.viewConditions, ([view, nodes]) => ({ view, sources: [...sourcesOf(nodeOf(nodes)).keys()] })),
    ),
    unknownResults: [...sourcesOf(returned).keys()].filter((one) => one.kind === 'unknown'),
    unfollowed: [...unfollowed],
  };
});

/**
 * The tables that it is declared to write, that the snapshot says the server's procedures and triggers write, or that a
 * table which no file defines is renamed to.
 */
function addUnseenWrites(pipeline: Pipeline, task: Task, written: Written, names: Names): void {
  const uses = tablesOf(pipeline).usesBy(task.id);
  const seen = new Set(Array.from(written.keys(), ({ table }) => table));
  const onlyOnServer = (object: DataObject | undefined, kind: string): DataObject | undefined =>
    !object?.kind && object?.onServer?.kind === kind ? object : undefined;
  const triggers = uses.filter(({ object }) => onlyOnServer(object, 'trigger'));
  for (const { id, object, use, isGuess } of uses) {
    const fired = use.through && !seen.has(id) ? triggers.find((one) => one.use.through === use.through) : undefined;
    const routine = onlyOnServer(use.through, 'procedure') ?? fired?.object;
    const isDeclared = 'span' in use.at && !seen.has(id);
    const isMoved = use.verb === 'switch' && !seen.has(id);
    if (isGuess || !changesValues(use) || !(routine || isDeclared || isMoved)) continue;
    const at = spanOf(pipeline, use.at);
    const cause = isDeclared
      ? "the task's 'writes' names no columns"
      : 'no file defines the table that takes its place';
    const why = routine ? `no file defines ${routine.label}` : cause;
    const column = names.column({ kind: 'stored', id, label: object.label, parts: object.parts }, OTHERS);
    const node = nodeOf([originNode(names.unknown(at, why))], () => ({ label: `${object.label}.*`, ...at }));
    append(written, column, { node, places: () => [at] });
  }
}

function writesOf({ id }: Task, written: Written): ColumnWrite[] {
  return Array.from(written, ([column, parts]): ColumnWrite => {
    const end = nodeOf(parts.map(({ node }) => node));
    const edges = Array.from(
      sourcesOf(end),
      ([from, origin]): ColumnEdge => ({ task: id, from, to: column, steps: once(() => stepsBetween(origin, end)) }),
    );
    const places = parts.flatMap((part) => part.places()).map((at) => [`${at.file}\n${at.span.start}`, at] as const);
    return { column, places: [...new Map(places).values()], edges };
  });
}

/** Nobody calls a task, so what it is given is a temporary table that another session has made. */
function sourcesOf(end: Node) {
  const sources = new Map<StoredColumn | UnknownSource, Origin>();
  for (const origin of originsOf(end)) {
    const source = origin.kind === 'given' ? origin.unset?.() : origin;
    if (source && !sources.has(source)) sources.set(source, origin);
  }
  return sources;
}
