// The assets that a task updates: those that it names, and with `announce` the tables that it leaves ready.
import { append, compareText, query } from '../base';
import { type DataObject, objectKindOf } from '../catalog';
import { type Asset, tableUri } from '../config';
import { fillsTable, lineageOf, namedDatabaseOf } from '../lineage';
import type { Pipeline, Task } from '../project';
import { choicesOf } from './branches';
import { graphOf } from './task-graph';
import { failureHandlers, failurePaths } from './trigger-rules';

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
  const choices = choicesOf(graph).flat();
  /** Those of `among` that run whenever this task does, as far as branches go. */
  const sureWith = (id: string, among: string[]): string[] =>
    among.filter((other) => choices.every(({ skipped }) => skipped.has(id) || !skipped.has(other)));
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
      if (!later.isEmpty && (!choices.length || sureWith(id, graph.idsIn(later)).length)) continue;
      for (const uri of urisOf(pipeline, object)) append(uris, id, uri);
    }
  }
  return uris;
});

/** The other pipeline may not know the database, since its connection can name that, so one URI leaves it out. */
function urisOf(pipeline: Pipeline, object: DataObject): string[] {
  const { connId, schema, name } = object;
  const database = namedDatabaseOf(pipeline, object);
  const short = tableUri(connId, [schema, name]);
  return database ? [short, tableUri(connId, [database, schema, name])] : [short];
}
