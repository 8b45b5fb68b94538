import type { Graph } from '../../src/graph/messages';

/**
 * The tasks that have every word of the query, the likeliest first: by their whole name, by their id or file, and then
 * by a table that they write or read.
 */
export function search({ tasks, tables }: Graph, query: string): string[] {
  const wanted = query.trim().toLowerCase();
  if (!wanted) return [];
  const words = wanted.split(/\s+/);
  const matches = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const found = tables.filter(({ label }) => matches(label));
  return [
    ...new Set([
      ...tasks.filter(({ id, name }) => [id, name].some((it) => it.toLowerCase() === wanted)).map(({ id }) => id),
      ...tasks
        .filter(({ id, location, object = '' }) => matches(`${id} ${location.file} ${object}`))
        .map(({ id }) => id),
      ...found.flatMap(({ writers, others, readers }) => [...writers, ...others, ...readers]).map(({ task }) => task),
    ]),
  ];
}
