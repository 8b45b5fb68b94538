// Tells when a rename has taken effect, or has been undone, so that what the editor keeps by name can follow.

import { once } from '../base';
import type { Pipeline } from '../project';
import type { Renamings } from '../render';
import { declaredParams } from './context-params';
import { paramFlow } from './param-flow';

export const NO_RENAMINGS: Renamings = { tasks: [], groups: [], params: [], confKeys: [] };

/** As many as anyone undoes. */
const REMEMBERED = 20;

export function watchRenamings() {
  let watched: Renamings[] = [];
  return {
    /** An editor may show a rename and never make it, so it counts only once the pipeline has the new names. */
    expect(renamings: Renamings): void {
      if (Object.values(renamings).some(({ length }) => length))
        watched = [{ ...renamings }, ...watched].slice(0, REMEMBERED);
    },
    /** Those that have happened since the last call, if any. */
    take(pipeline: Pipeline): Renamings | undefined {
      const present = {
        tasks: () => pipeline.tasks,
        groups: () => pipeline.groups,
        params: once(() => declaredParams(pipeline)),
        confKeys: once(() => new Set(paramFlow(pipeline).keys.map(({ name }) => name))),
      };
      const happened = structuredClone(NO_RENAMINGS);
      for (const kind of ['tasks', 'groups', 'params', 'confKeys'] as const) {
        const has = (id: string): boolean => present[kind]().has(id);
        const gone = new Set<string>();
        for (const renamings of watched) {
          renamings[kind] = renamings[kind].flatMap(([from, to]): [string, string][] => {
            if (!has(to) || has(from)) return [[from, to]];
            // The latest rename of a name is the one that took it away.
            if (gone.has(from)) return [];
            gone.add(from);
            happened[kind].push([from, to]);
            return [[to, from]];
          });
        }
      }
      return Object.values(happened).some(({ length }) => length) ? happened : undefined;
    },
  };
}
