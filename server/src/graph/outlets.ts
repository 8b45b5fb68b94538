// The assets that a task updates: those that it names, and with `announce` the tables that it leaves ready.
import { append, compareText, query } from '../base';
import { type DataObject, objectKindOf } from '../catalog';
import { type Asset, tableUri } from '../config';
import { fillsTable, lineageOf, namedDatabaseOf } from '../lineage';
import type { Pipeline, Task } from '../project';
import { type Choice, choicesOf } from './branches';
import { graphOf } from './task-graph';
import { failureHandlers, failurePaths } from './trigger-rules';

const MOST_OUTCOMES = 256;

export function outletsOf(pipeline: Pipeline, task: Task): Asset[] {
  const own = task.assets?.outlets.map(({ asset }) => asset) ?? [];
  if (!task.assets?.announce) return own;
  const named = new Set(own.map((asset) => asset.kind === 'uri' && asset.uri));
  const announced = [...new Set(announcedUris(pipeline).get(task.id))].filter((uri) => !named.has(uri));
  return [...own, ...announced.sort(compareText).map((uri): Asset => ({ kind: 'uri', uri }))];
}

/** By task. Only a table's last writers announce it, or a run would start between a TRUNCATE and its INSERT. */
const announcedUris = query((pipeline: Pipeline): Map<string, string[]> => {
  const graph = graphOf(pipeline);
  const handlers = failureHandlers(graph);
  const paths = failurePaths(graph);
  const branches = choicesOf(graph);
  const announces = (id: string): boolean => !!pipeline.tasks.get(id)?.assets?.announce && !handlers.has(id);

  const uris = new Map<string, string[]>();
  for (const object of lineageOf(pipeline).objects) {
    const kind = objectKindOf(object) ?? 'table';
    if (object.server || !object.name || (kind !== 'table' && kind !== 'view')) continue;
    const filling = object.uses.filter((use) => fillsTable(pipeline, use));
    const writers = [...new Set(filling.map(({ task }) => task))].filter(announces);
    const all = graph.setOf(writers);
    for (const id of writers) {
      const later = paths.after(id, all);
      if (!later.isEmpty && (!branches.length || !maySkipAll(branches, id, graph.idsIn(later)))) continue;
      for (const uri of urisOf(pipeline, object)) append(uris, id, uri);
    }
  }
  return uris;
});

/** Whether the branches can choose so that this task runs, and none of the others. Past a limit, they may. */
function maySkipAll(branches: Choice[][], id: string, others: string[]): boolean {
  let outcomes = [others];
  for (const choices of branches) {
    const skips = choices.map(({ skipped }) => skipped).filter((skipped) => !skipped.has(id));
    if (!skips.length) continue;
    const left = outcomes.flatMap((ids) => skips.map((skipped) => ids.filter((other) => !skipped.has(other))));
    outcomes = [...new Map(left.map((ids) => [ids.join(' '), ids])).values()];
    if (outcomes.length > MOST_OUTCOMES || outcomes.some((ids) => !ids.length)) return true;
  }
  return false;
}

/** The other pipeline may not know the database, since its connection can name that, so one URI leaves it out. */
function urisOf(pipeline: Pipeline, object: DataObject): string[] {
  const { connId, schema, name } = object;
  const database = namedDatabaseOf(pipeline, object);
  const short = tableUri(connId, [schema, name]);
  return database ? [short, tableUri(connId, [database, schema, name])] : [short];
}
