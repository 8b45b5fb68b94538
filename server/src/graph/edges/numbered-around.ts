// Numbers in folders that a sequence runs through. What the sequence says stands, and the numbers order the rest.

import { append, memoized } from '../../base';
import { commonFolder, type Entry, type Folder, type PlacedTask, placedIn, type Sequence } from '../../project';
import type { Arms } from '../branches';
import type { Reason } from '../link';
import { type Edge, endOf } from './edge';
import type { Sequenced } from './sequenced';

/** A numbered name of a folder, and what it stands for: its entry, or all the tasks of a runner. */
export interface Numbered {
  name: string;
  entries: Entry[];
}

const FEW_PARTS = 16;

/** The folders that hold a task of a sequence, at any depth. */
export function foldersAround({ edges, runners }: Sequenced): Set<Entry> {
  const found = new Set<Entry>();
  for (const task of [...edges.flatMap(({ from, to }) => [from, to].flat()), ...[...runners.values()].flat()])
    for (let at: Entry | undefined = task; at && !found.has(at); at = at.parent) found.add(at);
  return found;
}

/**
 * `series` are the steps of each folder, the innermost first. An edge that would close a cycle is left out, and a
 * runner's own SQL comes last to the choice, since the folder that a runner is kept in says little about when it runs.
 */
export function edgesAround(
  series: Numbered[][][],
  sequenced: Sequenced,
  reasonFor: (before: string, after: string, to: Entry) => Reason,
  arms?: Arms,
): Edge[] {
  const mixed = foldersAround(sequenced);
  const partsOf = memoized((entry: Entry): Entry[] =>
    'task' in entry || !mixed.has(entry) ? [entry] : entry.entries.flatMap(partsOf),
  );
  const { chainOf } = sequenced;
  const [before, after] = [new Map<Entry, Entry[]>(), new Map<Entry, Entry[]>()];
  const note = (from: Entry, to: Entry): void => {
    append(after, from, to);
    append(before, to, from);
  };
  for (const { from, to } of sequenced.edges) for (const a of [from].flat()) for (const b of [to].flat()) note(a, b);

  const edges: Edge[] = [];
  /** Whether all of the one runs before all of the other, as it doesn't across the arms of a branch. */
  const join = (from: Entry, to: Entry, reason: Reason): boolean => {
    const pairs = arms ? placedIn(from).flatMap((a) => placedIn(to).map((b) => [a, b] as const)) : [];
    const joined = pairs.filter(([a, b]) => !arms?.apart(a.task.id, b.task.id));
    for (const [a, b] of joined.length < pairs.length ? joined : [[from, to] as const])
      edges.push({ from: endOf(a), to: endOf(b), scope: commonFolder(a, b) as Folder, reason });
    if (joined.length === pairs.length) note(from, to);
    return joined.length === pairs.length;
  };
  /** For a part in no chain, those that are known to be in order with it. It spares most of the searches. */
  const relatives = new Map<Entry, Set<Entry>>();
  const relate = (part: Entry): void => {
    if (!chainOf.has(part)) relatives.set(part, new Set([...reached(before, part), ...reached(after, part)]));
  };
  const follow = (steps: Numbered[][], takes: (part: Entry, name: Numbered) => boolean): void => {
    /** The parts of the earlier steps, by their chains. */
    const earlier = new Map<Sequence<PlacedTask> | undefined, { part: Entry; name: string; step: number }[]>();
    steps.forEach((names, step) => {
      const own = names.flatMap((numbered) =>
        numbered.entries
          .flatMap(partsOf)
          .flatMap((part) => (takes(part, numbered) ? { part, name: numbered.name, step } : [])),
      );
      for (const { part: to, name } of own) {
        const others = [...earlier].flatMap(([chain, parts]) => (chain && chain === chainOf.get(to) ? [] : parts));
        const open = others.filter(({ part }) => !relatives.get(part)?.has(to));
        if (!open.length) continue;
        const [above, below] = [reached(before, to), reached(after, to)];
        for (const { part: from, name: first } of open.sort((a, b) => b.step - a.step)) {
          if (!above.has(from) && !below.has(from) && join(from, to, reasonFor(first, name, to)))
            reached(before, from, above);
          if (open.length <= FEW_PARTS && chainOf.has(to)) relate(from);
        }
      }
      for (const one of own) append(earlier, chainOf.get(one.part), one);
    });
  };
  const isScript = (part: Entry, { entries }: Numbered): boolean =>
    entries.length === 1 && !('task' in part && part.isSection);
  for (const steps of series) follow(steps, isScript);
  for (const steps of series) follow(steps, () => true);
  return edges;
}

/** Adds `start` to `found`, with all that it leads to. */
function reached(next: Map<Entry, Entry[]>, start: Entry, found = new Set<Entry>()): Set<Entry> {
  const pending = [start];
  for (let entry = pending.pop(); entry; entry = pending.pop()) {
    if (found.has(entry)) continue;
    found.add(entry);
    for (const other of next.get(entry) ?? []) pending.push(other);
  }
  return found;
}
