// The occurrences on several variants of a script, where those that say the same of the same place are one.

import type { FileSpan } from '../base';
import type { BareEffect } from '../tsql';
import type { Occurrence } from './sites';

type Said = Occurrence<FileSpan> & { effect?: BareEffect };

interface Entry<Item> {
  item: Item;
  lastVariant: number;
  variantCount: number;
}

export class Union<Item extends Said> {
  private readonly entries: Entry<Item>[] = [];
  /** Most places have one occurrence, which is found without making its key. */
  private firstAt?: Map<number, Entry<Item>>;
  private byKey?: Map<string, Entry<Item>>;

  /** Gives the occurrence that stands for this one. The variants must come in order. */
  add(item: Item, variant: number): Item {
    const entry = this.entryFor(item);
    if (!entry.variantCount) this.entries.push(entry);
    if (entry.lastVariant !== variant) entry.variantCount++;
    entry.lastVariant = variant;
    return entry.item;
  }

  over(variants: number): Item[] {
    return this.entries.map(({ item, variantCount }) => {
      item.conditional ||= variantCount < variants;
      return item;
    });
  }

  private entryFor(item: Item): Entry<Item> {
    this.firstAt ??= new Map();
    const first = this.firstAt.get(item.span.start);
    if (!first) return newEntry(this.firstAt, item.span.start, item);
    const key = keyOf(item);
    if (key === keyOf(first.item)) return first;
    this.byKey ??= new Map();
    return this.byKey.get(key) ?? newEntry(this.byKey, key, item);
  }
}

function newEntry<Key, Item>(entries: Map<Key, Entry<Item>>, key: Key, item: Item): Entry<Item> {
  const entry = { item, lastVariant: -1, variantCount: 0 };
  entries.set(key, entry);
  return entry;
}

function keyOf({ effect, span, file, body }: Said): string {
  const action = effect?.kind === 'write' ? effect.verb : effect?.kind;
  return `${action},${effect?.database ?? ''},${effect?.parts}\n${span.start}\n${file}\n${body?.effect.parts ?? ''}`;
}
