// In a large pipeline, long lists are cut into parts that fold as groups do.
import { groupBy } from '../../../server/src/base';
import type { GraphView } from './messages';
import { contentsOf, type OutlineEntry } from './outline';

/** More nodes than this are slow to lay out, and too small to read. */
export const MOST_NODES = 120;
/** A large pipeline starts with no more. */
export const OVERVIEW_NODES = 30;
const PART_SIZE = 20;

export function isLarge({ tasks }: GraphView): boolean {
  return tasks.length > MOST_NODES;
}

export function isPart({ id }: OutlineEntry): boolean {
  return id.includes('/');
}

export function inParts(siblings: OutlineEntry[], parent: string): OutlineEntry[] {
  const entries = siblings.length > OVERVIEW_NODES ? runsOf(siblings).map(partOf) : siblings;
  return entries.map((entry) =>
    entry.type === 'group' ? { ...entry, children: inParts(entry.children, entry.id) } : entry,
  );

  function partOf(run: OutlineEntry[], index: number): OutlineEntry {
    const [first, last] = [run[0], run.at(-1)] as [OutlineEntry, OutlineEntry];
    if (first === last) return first;
    const name = `${first.name} … ${last.name}`;
    // No real id has a slash.
    return { ...contentsOf(run), type: 'group', id: `${parent}/${index}`, name, step: first.step };
  }
}

/** Stretches of the run order, so that no edge leads back to an earlier one: a step each if there are few steps. */
function runsOf(siblings: OutlineEntry[]): OutlineEntry[][] {
  const steps = [...groupBy(siblings, ({ step }) => step).values()];
  if (steps.length > 1 && steps.length <= PART_SIZE) return steps;
  const size = PART_SIZE * Math.ceil(siblings.length / PART_SIZE ** 2);
  return Array.from({ length: Math.ceil(siblings.length / size) }, (_, at) =>
    siblings.slice(at * size, (at + 1) * size),
  );
}
