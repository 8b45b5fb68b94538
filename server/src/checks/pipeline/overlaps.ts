// Tasks that can run at the same time and get in each other's way on one table.

import { type Diagnostic, groupBy, listed, memoized, once, reporter } from '../../base';
import { type DataObject, type Use, withSpan } from '../../catalog';
import { type Concurrent, type Graph, type Link, TaskSet } from '../../graph';
import { byTask, inWords, lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';
import type { Check } from '../check';
import { type Timing, withTiming } from './timing';

const { codes, diagnostic } = reporter({
  'table-conflict': { severity: 'error' },
  'overlapping-writes': { severity: 'warning' },
});

export const overlappingWrites: Check = { codes, pipeline: withTiming(overlaps) };

const empties = ({ verb }: Use): boolean => verb === 'truncate' || verb === 'drop';
const rewrites = ({ role, verb }: Use): boolean => role === 'write' && verb !== 'insert' && verb !== 'into';

const writes = ({ role }: Use): boolean => role === 'write';
const makesOrWrites = ({ role }: Use): boolean => role === 'write' || role === 'create';
const reads = ({ role }: Use): boolean => role === 'read' || role === 'call';
const firstTarget = ({ to }: Link): string | undefined => to.tasks[0];

interface Overlap {
  object: DataObject;
  use: Use;
  others: TaskSet;
  /** What the others may be doing to it. */
  doing: 'write' | 'use';
}

/** One diagnostic for all the tables that a task shares with the same other tasks, since one edge mends them all. */
function overlaps(pipeline: Pipeline, { awaited: { graph }, concurrent, missing }: Timing): Diagnostic[] {
  const waiting = groupBy(missing, ({ object }) => object);
  const told = memoized((object: DataObject) => {
    const needs = waiting.get(object) ?? [];
    return {
      tasks: graph.setOf(needs.map(({ use }) => use.task)),
      sources: new Map(needs.map(({ use, sources }) => [use.task, sources])),
    };
  });
  // A missing edge between the same tasks says what a warning would.
  const isNews = ({ object, use, others, doing }: Overlap): boolean => {
    const { tasks, sources } = told(object);
    return (
      (empties(use) && doing === 'write') ||
      !others.without(tasks).without(sources.get(use.task) ?? TaskSet.EMPTY).isEmpty
    );
  };
  const interned = TaskSet.interner();
  const numbers = new Map<TaskSet, number>();
  const keyOf = ({ use, doing, others }: Overlap): string => {
    const set = interned(others);
    if (!numbers.has(set)) numbers.set(set, numbers.size);
    return `${use.task} ${empties(use)} ${doing} ${numbers.get(set)}`;
  };
  const found: Overlap[] = [];
  const nextAfter = memoized((id: string) => new Set(graph.outgoing().get(id)?.map(firstTarget)));
  for (const object of lineageOf(pipeline).objects) {
    const writer = object.uses.find(rewrites)?.task;
    // Dropping a database has an error of its own.
    if (!object.name || writer === undefined) continue;
    // Most tables have one writer, which their readers follow directly. Then no path has to be worked out.
    if (object.uses.every((use) => use.task === writer || (reads(use) && nextAfter(writer).has(use.task)))) continue;
    for (const one of overlapsOn(object, graph, concurrent)) if (isNews(one)) found.push(one);
  }
  return [...groupBy(found, keyOf).values()].map(([{ object, use, others, doing }, ...more]) => {
    const also = more.length ? ` The same goes for ${listed(more.map((one) => one.object.label))}.` : '';
    const message =
      `${use.task} ${inWords(object, use)} while ${graph.listed(others)} may ${doing} it, since neither waits for the other.${also} ` +
      "Say which runs first, with 'depends_on' or 'flow'.";
    return diagnostic(
      empties(use) && doing === 'write' ? 'table-conflict' : 'overlapping-writes',
      withSpan(pipeline, use),
      message,
    );
  });
}

function overlapsOn(object: DataObject, graph: Graph, concurrent: Concurrent): Overlap[] {
  const { uses } = object;
  const isDropped = uses.some(({ verb }) => verb === 'drop');
  const writers = tasksThat(graph, uses, isDropped ? makesOrWrites : writes);
  const readers = once(() => tasksThat(graph, uses, reads));
  const found: Overlap[] = [];
  let unreported = writers;
  for (const use of byTask(uses.filter(empties).concat(uses), rewrites).values()) {
    const own = TaskSet.of([graph.indexOf(use.task)]);
    unreported = unreported.without(own);
    // A pair is reported once, but each task that empties the table is an error.
    const rivals = concurrent(use.task, empties(use) ? writers.without(own) : unreported);
    const others = rivals.isEmpty && empties(use) ? concurrent(use.task, readers().without(own)) : rivals;
    if (!others.isEmpty) found.push({ object, use, others, doing: rivals.isEmpty ? 'use' : 'write' });
  }
  return found;
}

function tasksThat(graph: Graph, uses: Use[], counts: (use: Use) => boolean): TaskSet {
  return TaskSet.of(uses.filter(counts).map(({ task }) => graph.indexOf(task)));
}
