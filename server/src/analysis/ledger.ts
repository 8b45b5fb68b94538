// Files' diagnostics, gathered from many lists of which few change at a time.

import { type Diagnostic, groupBy } from '../base';
import { tidied } from './diagnostics';

export interface Ledger {
  /** A list that is the same object as the last one at its index isn't looked at. */
  update(lists: Diagnostic[][]): { diagnostics: Map<string, Diagnostic[]>; changed: Set<string> };
}

export function createLedger(): Ledger {
  let known: Diagnostic[][] = [];
  /** For each file, its part of each list, by the list's index. */
  const parts = new Map<string, Map<number, Diagnostic[]>>();
  let diagnostics = new Map<string, Diagnostic[]>();

  function replace(index: number, list: Diagnostic[], changed: Set<string>): void {
    const byFile = groupBy(list, ({ file }) => file);
    for (const { file } of known[index] ?? [])
      if (!byFile.has(file) && parts.get(file)?.delete(index)) changed.add(file);
    for (const [file, found] of byFile) {
      const own = parts.get(file) ?? new Map<number, Diagnostic[]>();
      const before = own.get(index);
      if (before?.length === found.length && before.every((one, at) => one === found[at])) continue;
      parts.set(file, own.set(index, found));
      changed.add(file);
    }
  }

  return {
    update(lists) {
      const changed = new Set<string>();
      for (let index = 0; index < Math.max(known.length, lists.length); index++)
        if (lists[index] !== known[index]) replace(index, lists[index] ?? [], changed);
      known = lists;
      diagnostics = new Map(diagnostics);
      for (const file of changed) {
        const own = [...(parts.get(file) ?? [])].sort(([a], [b]) => a - b).flatMap(([, found]) => found);
        if (own.length) diagnostics.set(file, tidied(own));
        else for (const map of [parts, diagnostics]) map.delete(file);
      }
      return { diagnostics, changed };
    },
  };
}
