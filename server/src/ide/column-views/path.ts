// A column's trace as links to show: the nearest, each with its steps and their text.
import { type FileSpan, groupBy } from '../../base';
import {
  type ColumnEdge,
  columnLineageOf,
  type StoredColumn,
  tablesOf,
  traceColumn,
  type UnknownSource,
  unreadTasksOf,
} from '../../columns';
import type { Pipeline } from '../../project';
import { secretMasker } from '../../render';
import type { Snapshot } from '../snapshot';
import { tableColumns } from './tables';
import type { ColumnLink, ColumnPath, Excerpt, PathColumn, PathSide, Unknown } from './types';

const LONGEST_EXCERPT = 120;

export function columnPath({ pipeline, context }: Snapshot, start: StoredColumn, limit: number): ColumnPath {
  const mask = secretMasker(pipeline, context);
  /** Tasks may spell a column differently. */
  const met = new Map([[keyOf(start), start]]);
  const unknown = (source: Omit<UnknownSource, 'kind'>): Unknown => ({
    why: mask(source.why),
    at: excerptOf(pipeline, source),
  });

  function onPath(column: StoredColumn): PathColumn {
    const first = met.get(keyOf(column)) ?? column;
    met.set(keyOf(first), first);
    return { table: first.table, name: first.name };
  }

  function linkOf({ task, from, to, steps }: ColumnEdge): ColumnLink {
    return {
      task,
      from: [from.kind === 'unknown' ? unknown(from) : onPath(from)],
      to: onPath(to),
      steps: steps().map((step) => ({ label: mask(step.label), at: excerptOf(pipeline, step) })),
    };
  }

  /** No edge tells of a task that stores only constants in a column. */
  function constantsIn(column: StoredColumn): (() => ColumnLink)[] {
    const uses = tablesOf(pipeline).objects.get(column.table)?.uses ?? [];
    const tasks = new Set(uses.filter(({ role }) => role === 'write' || role === 'create').map(({ task }) => task));
    return [...tasks].flatMap((task) =>
      (lineageOfTask(pipeline, task)?.writes ?? [])
        .filter((write) => keyOf(write.column) === keyOf(column) && !write.edges.length && write.places.length)
        .map(({ places }) => () => {
          const steps = places.map((place) => ({ label: column.name, at: excerptOf(pipeline, place) }));
          return { task, from: [], to: onPath(column), steps };
        }),
    );
  }

  function sideOf(edges: ColumnEdge[], constants: (() => ColumnLink)[]): PathSide {
    const [near, far] = [edges.slice(0, limit), edges.slice(limit)];
    const alike = groupBy(near.map(linkOf), ({ task, to, steps }) => JSON.stringify([task, to, steps]));
    const links = [...alike.values()].map((all) => ({
      ...(all[0] as ColumnLink),
      from: all.flatMap(({ from }) => from),
    }));
    return {
      links: [...links, ...constants.slice(0, limit).map((make) => make())],
      more: far.length + Math.max(0, constants.length - limit),
      moreUnknown: far.filter(({ from }) => from.kind === 'unknown').length,
    };
  }

  const trace = traceColumn(pipeline, start);
  const sources = trace.upstream.slice(0, limit).flatMap(({ from }) => (from.kind === 'column' ? from : []));
  const distinct = new Map([start, ...sources].map((column) => [keyOf(column), column]));
  const upstream = sideOf(trace.upstream, [...distinct.values()].flatMap(constantsIn));
  // An edge that leads back to it, as in `SET n = n + 1`, is upstream already.
  const onward = trace.downstream.filter(({ to }) => keyOf(to) !== keyOf(start));
  const downstream = sideOf(onward, []);
  const unread = [...unreadTasksOf(pipeline)].flatMap(([task, { why, at, hasColumns }]) => {
    if (hasColumns) return [];
    const places = lineageOfTask(pipeline, task)?.unfollowed ?? [];
    return (places.length ? places : [{ ...at, why }]).map((source) => ({ task, source }));
  });
  return {
    column: start.name,
    tables: [...groupBy(met.values(), ({ table }) => table)].map(([id, columns]) =>
      tableColumns(pipeline, { id, label: columns[0]?.tableLabel ?? '' }, columns),
    ),
    upstream,
    downstream,
    unfollowed: {
      shown: unread.slice(0, limit).map(({ task, source }) => ({ task, ...unknown(source) })),
      more: Math.max(0, unread.length - limit),
    },
  };
}

export function lineageOfTask(pipeline: Pipeline, id: string) {
  const task = pipeline.tasks.get(id);
  return task && columnLineageOf(pipeline, task);
}

function keyOf({ table, key }: StoredColumn): string {
  return `${table}\n${key}`;
}

function excerptOf(pipeline: Pipeline, { file, span }: FileSpan): Excerpt {
  const { line, column } = pipeline.position(file, span.end);
  const written = pipeline.text(file)?.slice(span.start, Math.min(span.end, span.start + 20 * LONGEST_EXCERPT)) ?? '';
  const letters = [...written.replace(/\s+/g, ' ').trim()];
  const text = letters.length > LONGEST_EXCERPT ? [...letters.slice(0, LONGEST_EXCERPT), '…'] : letters;
  return { ...pipeline.position(file, span.start), end: { line, column }, text: text.join('') };
}
