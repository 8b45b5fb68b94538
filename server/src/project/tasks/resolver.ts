// What a written name stands for.

import { append, type Diagnostic, diagnostic, memoized, misspelling, once } from '../../base';
import type { Mention } from '../../config';

export interface Resolver<Item> {
  /** What a name could stand for: exactly one thing, if it is a good reference. */
  matches(name: string): Item[];
  resolve(mention: Mention, diagnostics: Diagnostic[]): Item | undefined;
  /** Does in steps what the first question would do at once. */
  ahead(): Generator<unknown>;
}

/**
 * `namesOf` gives an item's names from the strongest to the weakest, such as its id and then its bare name. The first
 * of these ranks in which anything has a name decides what the name means.
 */
export function resolver<Item>(
  items: Item[],
  namesOf: (item: Item) => (string | undefined)[],
  { noun, whyMissing }: { noun: string; whyMissing?: (name: string) => string | undefined },
): Resolver<Item> {
  const ranks: Map<string, Item[]>[] = [];
  let indexed = 0;
  const ranked = (count = items.length) => {
    for (; indexed < count; indexed++) {
      const item = items[indexed] as Item;
      namesOf(item).forEach((name, rank) => {
        ranks[rank] ??= new Map();
        if (name !== undefined) append(ranks[rank], name, item);
      });
    }
    return ranks;
  };
  const allNames = once(() => ranked().flatMap((rank) => [...rank.keys()]));
  const idsOf = memoized((found: Item[]) => [...new Set(found.map((item) => namesOf(item).find(Boolean)))]);
  const matches = (name: string): Item[] => {
    const spelt = (text: string) =>
      ranked()
        .find((rank) => rank.has(text))
        ?.get(text);
    return spelt(name) ?? spelt(name.normalize('NFC')) ?? [];
  };
  return {
    matches,
    *ahead() {
      while (indexed < items.length) yield ranked(indexed + 1);
    },
    resolve(mention, diagnostics) {
      const found = matches(mention.name);
      if (found.length === 1) return found[0];
      if (found.length) {
        const ids = idsOf(found);
        // Items that share their strongest name are reported as a clash of ids.
        if (ids.length === 1) return found[0];
        const shown = `${ids.slice(0, 5).join(', ')}${ids.length > 5 ? ` and ${ids.length - 5} more` : ''}`;
        const message = `'${mention.name}' could mean ${shown}. Use the full id.`;
        diagnostics.push(diagnostic('ambiguous-task', mention, message));
        return undefined;
      }
      const why = whyMissing?.(mention.name);
      diagnostics.push(
        why
          ? diagnostic('unknown-task', mention, why)
          : misspelling('unknown-task', mention, allNames(), `No ${noun} is named '${mention.name}'.`),
      );
      return undefined;
    },
  };
}
