// The name that a misspelt one most likely means.
import { distance } from 'fastest-levenshtein';
import { lastIndexAtOrBefore } from './collections';
import { weaklyMemoized } from './memo';
import { compareText } from './text';

/** Up to this many candidates are all compared. */
const FEW = 500;
/** Among more, this many on each side of the name, as sorted from the first letter and from the last. */
const NEIGHBOURS = 60;
/** Comparing takes time by the square of the length, and nothing that can be named is longer. */
const LONGEST_NAME = 1000;

/** A long list or set is indexed once, so pass the same one each time, and never change it. */
export function closestName(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const lowered = name.toLowerCase();
  const count = Array.isArray(candidates) ? candidates.length : candidates instanceof Set ? candidates.size : 0;
  let nearest: string | undefined;
  // Two swapped letters are two edits.
  let fewestEdits = (name.length < 3 ? 1 : Math.max(2, Math.floor(name.length / 3))) + 1;
  for (const candidate of count > FEW ? neighboursIn(candidates)(lowered) : candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) >= fewestEdits) continue;
    const edits = distance(lowered, candidate.toLowerCase());
    if (edits < fewestEdits) [nearest, fewestEdits] = [candidate, edits];
  }
  return nearest;
}

/** A slip leaves the start or the end of a name whole, so what was meant sorts near it from one of the two. */
const neighboursIn = weaklyMemoized((candidates: Iterable<string>) => {
  const names = [...candidates];
  const orders = [(text: string) => text, (text: string) => [...text].reverse().join('')].map((keyOf) => {
    const keyed = names.map((name, index) => ({ key: keyOf(name.toLowerCase()), index }));
    return { keyOf, sorted: keyed.sort((a, b) => compareText(a.key, b.key)) };
  });
  return (lowered: string): string[] => {
    const indexes: number[] = [];
    for (const { keyOf, sorted } of orders) {
      const key = keyOf(lowered);
      const at = lastIndexAtOrBefore(sorted, 0, (entry) => compareText(entry.key, key)) + 1;
      for (const { index } of sorted.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS)) indexes.push(index);
    }
    return indexes.sort((a, b) => a - b).map((index) => names[index] ?? '');
  };
});
