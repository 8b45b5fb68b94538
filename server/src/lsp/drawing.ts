// The part of a view that needs the whole graph.

import type { Report } from '../analysis';
import { type FilePosition, groupBy, memoized } from '../base';
import type { DataObject, Use } from '../catalog';
import { graphOf, type Reach, reachOf } from '../graph';
import { byTask, inWords, type Roles, rolesOf } from '../lineage';
import type { Pipeline } from '../project';
import type { EdgeView, PipelineView, TableUse, TableView } from './protocol';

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
    reasons: reasons.map(({ kind, text, file: path, span }) => {
      const { file, line, column } = pipeline.position(path, span.start);
      return { kind, text, file, line, column };
    }),
  }));
}

function tablesOf(pipeline: Pipeline): TableView[] {
  const reach = reachOf(graphOf(pipeline));
  const tasksOf = (uses: Use[]) => reach.graph.setOf(uses.map(({ task }) => task));
  return pipeline.lineage.objects.flatMap((object): TableView[] => {
    const { label, kind = 'table' } = object;
    if (kind !== 'table' && kind !== 'view') return [];
    const told = (uses: Use[]) =>
      uses.map((use): TableUse => {
        const { file, line, column } = pipeline.position(use.file, use.span.start);
        return { task: use.task, text: inWords(object, use), file, line, column };
      });
    const roles = rolesOf(object);
    const [creators, writers] = [[...roles.creators.values()], [...roles.writers.values()]];
    const readers = withViewsAsReaders(object, roles, reach);
    // What nothing reads is a result if one task fills it. A log that every task adds to would only hide the rest, so
    // it is there to be searched for, and is not drawn.
    if (!readers.length && writers.length !== 1)
      return [{ label, kind, writers: [], readers: [], others: told([...writers, ...creators]) }];

    // An edge is left out if it would lead back to an earlier task.
    const reading = tasksOf(readers);
    const useful = writers.filter(({ task }) => !readers.length || !reading.without(reach.before(task)).isEmpty);
    const fillers = useful.length ? useful : creators;
    const filling = tasksOf(fillers);
    const served = readers.filter(
      ({ task }) => !fillers.length || !filling.without(reach.after(task, filling)).isEmpty,
    );
    const serving = tasksOf(served);
    const sources = fillers.filter(({ task }) => serving.within(reach.before(task)).isEmpty);
    const drawn = new Set([...sources, ...served]);
    const others = [...readers, ...writers].filter((use) => !drawn.has(use));
    return [{ label, kind, writers: told(sources), readers: told(served), others: told(others) }];
  });
}

/** Rows go through a view, so the task that defines it stands for its readers, unless it runs before the rows are there. */
function withViewsAsReaders({ mentions }: DataObject, { creators, writers, readers }: Roles, reach: Reach): Use[] {
  const viewReads = mentions.filter(({ role, within }) => role === 'read' && within?.kind === 'view');
  if (!viewReads.length) return [...readers.values()];
  const writing = reach.graph.setOf([...writers.keys()]);
  const inViews = viewReads.filter(({ task }) => reach.after(task, writing).isEmpty);
  const views = new Set(inViews.map(({ within }) => within));
  const direct = [...readers.values()].filter(({ through }) => !views.has(through));
  const definers = inViews
    .filter(({ task }) => !creators.has(task) && !writers.has(task))
    .map(({ within, ...mention }): Use => ({ ...mention, conditional: false, through: within }));
  return [...byTask([...direct, ...definers]).values()];
}
