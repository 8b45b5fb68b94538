// What `sqldag lineage --columns` adds.
import path from 'node:path';
import { append, compareText, type FileSpan } from '../base';
import type { ColumnEdge, ColumnLineage, StoredColumn, UnknownSource } from '../columns';
import type { Opened } from '../disk';
import type { Pipeline } from '../project';
import { printable, shownPath } from './output';

export function columnsJson(pipeline: Pipeline, lineage: ColumnLineage) {
  const nameOf = (source: StoredColumn | UnknownSource): string => labelOf(source).toLowerCase();
  const sources = new Map<string, Set<string>>();
  for (const { column, edges } of lineage.writes) {
    const known = sources.get(nameOf(column)) ?? [];
    sources.set(nameOf(column), new Set([...known, ...edges.map(({ from }) => nameOf(from))]));
  }
  const columns = [...sources].sort(([a], [b]) => compareText(a, b)).map(([name, from]) => [name, [...from].sort()]);
  const unknown = Array.from(unknownsIn(lineage), ([{ why, file, span }, reached]) => ({
    text: why,
    ...pipeline.position(file, span.start),
    columns: reached.map(nameOf).sort(),
  }));
  return { columns: Object.fromEntries(columns) as Record<string, string[]>, unknown };
}

export function columnsText({ root, pipeline }: Opened, lineage: ColumnLineage): string[] {
  const placeOf = ({ file, span }: FileSpan): string => {
    const at = pipeline.position(file, span.start);
    return `${shownPath(path.join(root, at.file))}:${at.line}:${at.column}`;
  };
  const lineOf = (edge: ColumnEdge): string => {
    const { from, to } = edge;
    const passed = [...new Set(edge.steps().map(({ label }) => label))].filter((label) => label !== labelOf(to));
    const source = from.kind === 'column' ? labelOf(from) : `? ${from.why} (${placeOf(from)})`;
    return `  ← ${source}${passed.length ? `, through ${passed.join(', ')}` : ''}`;
  };
  const writes = lineage.writes.flatMap(({ column, edges }) => [
    labelOf(column),
    ...(edges.length ? edges.map(lineOf).sort() : ['  ← no column']),
  ]);
  const unfollowed = lineage.unfollowed.map((unknown) => `  ${placeOf(unknown)}: ${unknown.why}`);
  return [
    '',
    ...(writes.length ? writes : [`It writes no column${unfollowed.length ? ' that can be seen' : ''}.`]),
    ...(unfollowed.length ? ['', 'Not followed, so it may write more:', ...unfollowed] : []),
  ].map(printable);
}

function labelOf(source: StoredColumn | UnknownSource): string {
  return source.kind === 'column' ? `${source.tableLabel}.${source.name}` : '?';
}

/** Each with the columns that it flows into. */
function unknownsIn({ writes, unfollowed }: ColumnLineage): Map<UnknownSource, StoredColumn[]> {
  const found = new Map(unfollowed.map((unknown): [UnknownSource, StoredColumn[]] => [unknown, []]));
  for (const { edges } of writes)
    for (const { from, to } of edges) if (from.kind === 'unknown') append(found, from, to);
  return found;
}
