// Tasks that can run at the same time and get in each other's way on one table.
import { choicesOf } from '../branches';
import { diagnostic } from '../diagnostic';
import { linksAt } from '../graph';
import type { Diagnostic, Pipeline } from '../model';
import { listed } from '../names';
import { type Precedes, reachability } from '../reach';
import { failureHandlers, stopsAtFailure } from '../rules';
import type { DataObject, Use } from './model';
import { byTask, inWords } from './parties';

const empties = ({ verb }: Use): boolean => verb === 'truncate' || verb === 'drop';
const rewrites = ({ role, verb }: Use): boolean => role === 'write' && verb !== 'insert' && verb !== 'into';

interface Overlap {
  object: DataObject;
  use: Use;
  others: string[];
  /** What the others may be doing to it. */
  doing: 'write' | 'use';
}

/** One diagnostic for all the tables that a task shares with the same other tasks, since one edge mends them all. */
export function overlaps(pipeline: Pipeline, precedes: Precedes): Diagnostic[] {
  const excludes = exclusion(pipeline);
  const branches = choicesOf(pipeline.tasks, pipeline.links);
  const areAlternatives = (a: string, b: string): boolean =>
    branches.some((choices) => choices.every(({ skipped }) => skipped.has(a) || skipped.has(b)));
  const isModel = (id: string): boolean => pipeline.tasks.get(id)?.model !== undefined;
  const canOverlap = (a: string, b: string): boolean =>
    a !== b &&
    !(isModel(a) && isModel(b)) &&
    !precedes(a, b) &&
    !precedes(b, a) &&
    !excludes(a, b) &&
    !excludes(b, a) &&
    !areAlternatives(a, b);
  const alike = new Map<string, [Overlap, ...Overlap[]]>();
  for (const found of pipeline.lineage.objects.flatMap((object) => overlapsOn(object, canOverlap))) {
    const key = [found.use.task, empties(found.use), found.doing, ...found.others].join();
    if (!alike.get(key)?.push(found)) alike.set(key, [found]);
  }
  return [...alike.values()].map(([{ object, use, others, doing }, ...more]) => {
    const also = more.length ? ` The same goes for ${listed(more.map((one) => one.object.label))}.` : '';
    const message =
      `${use.task} ${inWords(object, use)} while ${listed(others)} may ${doing} it, since neither waits for the other.${also} ` +
      "Say which runs first, with 'depends_on' or 'flow'.";
    return diagnostic(empties(use) && doing === 'write' ? 'table-conflict' : 'overlapping-writes', use, message);
  });
}

function overlapsOn(object: DataObject, canOverlap: (a: string, b: string) => boolean): Overlap[] {
  const { name, uses } = object;
  // Dropping a database has an error of its own.
  if (!name || !uses.some(rewrites)) return [];
  const isDropped = uses.some(({ verb }) => verb === 'drop');
  const writers = [...byTask(uses.filter(({ role }) => role === 'write' || (role === 'create' && isDropped))).keys()];
  const readers = [...byTask(uses.filter(({ role }) => role === 'read' || role === 'call')).keys()];
  const reported = new Set<string>();
  return [...byTask([...uses.filter(empties), ...uses.filter(rewrites)])].flatMap(([task, use]): Overlap[] => {
    // A pair is reported once, but each task that empties the table is an error.
    const rivals = writers.filter((other) => (empties(use) || !reported.has(other)) && canOverlap(task, other));
    reported.add(task);
    if (rivals.length) return [{ object, use, others: rivals, doing: 'write' }];
    const victims = empties(use) ? readers.filter((other) => canOverlap(task, other)) : [];
    return victims.length ? [{ object, use, others: victims, doing: 'use' }] : [];
  });
}

/** Whether `handler` runs only after a failure that keeps `other` from running. */
function exclusion({ tasks, links }: Pipeline): (handler: string, other: string) => boolean {
  const handlers = failureHandlers(tasks, links);
  if (!handlers.size) return () => false;
  const incoming = linksAt(links, 'to');
  const stops = reachability([...tasks.keys()], links, (id) => stopsAtFailure(tasks.get(id)?.settings.triggerRule));
  return (handler, other) => {
    const waiting = handlers.get(handler) ?? '';
    const causes = incoming.get(waiting)?.flatMap(({ from }) => from.tasks) ?? [];
    const needsAll = tasks.get(waiting)?.settings.triggerRule === 'all_failed';
    return causes.length > 0 && causes[needsAll ? 'some' : 'every']((cause) => stops(cause, other));
  };
}
