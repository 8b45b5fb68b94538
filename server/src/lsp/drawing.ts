// The part of a view that needs the whole graph.
import type { FilePosition, Pipeline, Report } from '../pipeline';
import { groupBy, memoized } from '../pipeline/collections';
import type { DataObject, Use } from '../pipeline/data/model';
import { byTask, inWords, type Parties, partiesOf } from '../pipeline/data/parties';
import { type Precedes, reachability } from '../pipeline/reach';
import type { EdgeView, PipelineView, TableView } from './protocol';

export interface Drawing extends Pick<PipelineView, 'edges' | 'tables'> {
  withUnknownTables: Set<string>;
}

export function drawingOf(pipeline: Pipeline): Drawing {
  const withUnknownTables = new Set(pipeline.lineage.unknowns.map(({ task }) => task));
  return { edges: edgesOf(pipeline), tables: tablesOf(pipeline), withUnknownTables };
}

/** True if any place in it was moved. */
export function move({ edges, tables }: Drawing, moves: Report['moves']): boolean {
  if (!moves.length) return false;
  const byFile = groupBy(moves, ({ from }) => from.file);
  const movesIn = memoized((file: string) => new Map(byFile.get(file)?.map(({ from, to }) => [placeOf(from), to])));
  let hasMoved = false;
  const update = (at: FilePosition): void => {
    const to = byFile.has(at.file) && movesIn(at.file).get(placeOf(at));
    if (!to) return;
    [at.line, at.column, hasMoved] = [to.line, to.column, true];
  };
  for (const { reasons } of edges) reasons.forEach(update);
  for (const { writers, readers, others } of tables)
    for (const uses of [writers, readers, others]) uses.forEach(update);
  return hasMoved;
}

function placeOf({ line, column }: FilePosition): string {
  return `${line}:${column}`;
}

function edgesOf(pipeline: Pipeline): EdgeView[] {
  return pipeline.links.map(({ from, to, reasons }) => ({
    from: from.tasks,
    to: to.tasks,
    fromGroup: from.group,
    toGroup: to.group,
    reasons: reasons.map(({ kind, text, file, span }) => ({ kind, text, ...pipeline.position(file, span.start) })),
  }));
}

function tablesOf(pipeline: Pipeline): TableView[] {
  const precedes = reachability([...pipeline.tasks.keys()], pipeline.links);
  return pipeline.lineage.objects.flatMap((object): TableView[] => {
    const { label, kind = 'table' } = object;
    if (kind !== 'table' && kind !== 'view') return [];
    const parties = partiesOf(object);
    const [creators, writers] = [[...parties.creators.values()], [...parties.writers.values()]];
    const readers = withViewsAsReaders(object, parties, precedes);
    // What nothing reads is a result if one task fills it. A log that every task adds to would only hide the rest.
    if (!readers.length && writers.length !== 1) return [];

    // An edge is left out if it would lead back to an earlier task.
    const isBack = (read: Use, write: Use) => precedes(read.task, write.task);
    const useful = writers.filter((write) => !readers.length || readers.some((read) => !isBack(read, write)));
    const fillers = useful.length ? useful : creators;
    const served = readers.filter((read) => !fillers.length || fillers.some((write) => !isBack(read, write)));
    const sources = fillers.filter((write) => !served.some((read) => isBack(read, write)));
    const drawn = new Set([...sources, ...served]);
    const others = [...readers, ...writers].filter((use) => !drawn.has(use));
    const told = (uses: Use[]) =>
      uses.map((use) => ({
        task: use.task,
        text: inWords(object, use),
        ...pipeline.position(use.file, use.span.start),
      }));
    return [{ label, kind, writers: told(sources), readers: told(served), others: told(others) }];
  });
}

/** Rows go through a view, so the task that defines it stands for its readers, unless it runs before the rows are there. */
function withViewsAsReaders(
  { mentions }: DataObject,
  { creators, writers, readers }: Parties,
  precedes: Precedes,
): Use[] {
  const inViews = mentions.filter(
    ({ role, within, task }) =>
      role === 'read' && within?.kind === 'view' && ![...writers.keys()].some((writer) => precedes(task, writer)),
  );
  const direct = [...readers.values()].filter(({ through }) => !inViews.some(({ within }) => within === through));
  const definers = inViews
    .filter(({ task }) => !creators.has(task) && !writers.has(task))
    .map(({ within, ...mention }): Use => ({ ...mention, conditional: false, through: within }));
  return [...byTask([...direct, ...definers]).values()];
}
