// The part of a view that needs the whole graph.

import { chunked, query } from '../../base';
import { type DataObject, objectKindOf, positionOf, type Use } from '../../catalog';
import { graphOf, type Link, type Reach, reachOf } from '../../graph';
import { byTask, inWords, lineageOf, type Roles, rolesOf } from '../../lineage';
import type { Pipeline } from '../../project';
import type { EdgeView, PipelineView, TableUse, TableView } from '../protocol';

type TableUses = Pick<TableView, 'kind'> & Record<'writers' | 'readers' | 'others', Use[]> & { object: DataObject };

/** So many edges or tables are made anew when a place in one of them moves. */
const CHUNK = 250;

export function drawingOf(pipeline: Pipeline): Pick<PipelineView, 'edges' | 'tables'> {
  const { links, tables } = chunksOf(pipeline);
  return {
    edges: links.flatMap((chunk) => edgeViews(pipeline, chunk)),
    tables: tables.flatMap((chunk) => tableViews(pipeline, chunk)),
  };
}

const chunksOf = query((pipeline: Pipeline) => ({
  links: chunked(graphOf(pipeline).links, CHUNK),
  tables: chunked(tablesOf(pipeline), CHUNK),
}));

const edgeViews = query((pipeline: Pipeline, links: Link[]) =>
  links.map(
    ({ from, to, reasons }): EdgeView => ({
      from: from.tasks,
      to: to.tasks,
      fromGroup: from.group,
      toGroup: to.group,
      reasons: reasons.map(({ kind, text, at }) => ({ kind, text, ...positionOf(pipeline, at) })),
    }),
  ),
);

const tableViews = query((pipeline: Pipeline, tables: TableUses[]) =>
  tables.map(({ object, kind, writers, readers, others }): TableView => {
    const told = (uses: Use[]) =>
      uses.map((use): TableUse => ({ task: use.task, text: inWords(object, use), ...positionOf(pipeline, use.at) }));
    return { label: object.label, kind, writers: told(writers), readers: told(readers), others: told(others) };
  }),
);

function tablesOf(pipeline: Pipeline): TableUses[] {
  const reach = reachOf(graphOf(pipeline));
  const tasksOf = (uses: Use[]) => reach.graph.setOf(uses.map(({ task }) => task));
  return lineageOf(pipeline).objects.flatMap((object): TableUses[] => {
    const kind = objectKindOf(object) ?? 'table';
    if (kind !== 'table' && kind !== 'view') return [];
    const roles = rolesOf(object);
    const [creators, writers] = [[...roles.creators.values()], [...roles.writers.values()]];
    const readers = withViewsAsReaders(object, roles, reach);
    // What nothing reads is a result if one task fills it. A log that every task adds to would only hide the rest, so
    // it is there to be searched for, and is not drawn.
    if (!readers.length && writers.length !== 1)
      return [{ object, kind, writers: [], readers: [], others: [...writers, ...creators] }];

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
    return [{ object, kind, writers: sources, readers: served, others }];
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
