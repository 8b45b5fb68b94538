// The order that foreign keys ask for: parents are filled first, and children are emptied first.

import type { DataObject, Use } from '../../catalog';
import { changesOf, type Lineage } from '../../lineage';
import type { Reach } from '../reach';
import type { Need } from './needs';

export function* keyNeeds({ parents }: Lineage, { graph }: Reach): Iterable<Need[]> {
  const needs = (object: DataObject, waiting: Map<string, Use>, first: Map<string, Use>, words: string): Need[] => {
    const sources = graph.setOf(first.keys());
    // A task that does both keeps its own order.
    return [...waiting.values()]
      .filter(({ task }) => !first.has(task))
      .map((use) => ({ object, use, sources, doneBy: () => words, ofRows: false }));
  };
  for (const parent of parents) {
    for (const child of new Set(parent.children)) {
      const [ofChild, ofParent] = [changesOf(child), changesOf(parent)];
      yield needs(child, ofChild.referring, ofParent.filling, `whose foreign key refers to ${parent.label}, filled by`);
      yield needs(
        parent,
        ofParent.removing,
        ofChild.onlyRemoving,
        `which a foreign key of ${child.label} refers to, emptied by`,
      );
    }
  }
}
