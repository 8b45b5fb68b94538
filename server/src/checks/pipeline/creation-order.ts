// A task that uses an object before any task is sure to have created it.
import { type Diagnostic, memoized, reporter } from '../../base';
import { withSpan } from '../../catalog';
import { TaskSet } from '../../graph';
import { inWords, lineageOf, rolesOf } from '../../lineage';
import type { Pipeline } from '../../project';
import type { Check } from '../check';
import { type Timing, withTiming } from './timing';

const { codes, diagnostic } = reporter({
  'used-before-created': { severity: 'warning' },
});

export const creationOrder: Check = { codes, pipeline: withTiming(usedBeforeCreated) };

/** Once for each task and creator, since one edge mends them all. */
function usedBeforeCreated(pipeline: Pipeline, { awaited, hasCycle }: Timing): Diagnostic[] {
  const { graph } = awaited;
  const interned = TaskSet.interner();
  const toldAbout = memoized((_: TaskSet) => new Set<string>());
  const found: Diagnostic[] = [];
  for (const object of lineageOf(pipeline).objects) {
    if (!object.kind) continue;
    const { creators, dependants } = rolesOf(object);
    const makers = interned(graph.setOf(creators.keys()));
    for (const [task, use] of dependants) {
      if (use.conditional || !makers.within(awaited.before(task)).isEmpty || toldAbout(makers).has(task)) continue;
      const isLater = awaited.after(task, makers).equals(makers);
      if (!isLater && hasCycle) continue;
      const order = isLater ? 'runs later' : "isn't ordered before it";
      const message = `${task} ${inWords(object, use)}, but ${graph.listed(makers)}, which creates it, ${order}. A first run fails here.`;
      found.push(diagnostic('used-before-created', withSpan(pipeline, use), message));
      toldAbout(makers).add(task);
    }
  }
  return found;
}
