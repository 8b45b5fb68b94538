import type { GraphView } from '../../src/graph/messages';

/**
 * The tasks that have every word of the query, the likeliest first: by their whole name, by their id or file, and then
 * by a table that they write or read.
 */
export function search({ tasks, tables }: GraphView, query: string): string[] {
  const wanted = plain(query).replace(/[;,]$/, '');
  if (!wanted) return [];
  const words = wanted.split(/\s+/);
  const matches = (text: string) => words.every((word) => plain(text).includes(word));
  // The pipeline may name a table without the database that the query has.
  const isNamed = (label: string) => label !== '' && (matches(label) || wanted.endsWith(`.${plain(label)}`));
  const found = tables.filter(({ label }) => isNamed(label));
  return [
    ...new Set([
      ...tasks.filter(({ id, name }) => [id, name].some((it) => it.toLowerCase() === wanted)).map(({ id }) => id),
      ...tasks
        .filter(({ id, location, object = '' }) => matches(`${id} ${location.file} ${object}`) || isNamed(object))
        .map(({ id }) => id),
      ...found.flatMap(({ writers, others, readers }) => [...writers, ...others, ...readers]).map(({ task }) => task),
    ]),
  ];
}

/** `[dw].[DimProduct]` and `"dw"."DimProduct"` are `dw.dimproduct`, be they half typed. */
function plain(text: string): string {
  return text
    .replace(/[[\]"]/g, '')
    .trim()
    .toLowerCase();
}
