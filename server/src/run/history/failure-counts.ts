// Failures in a row by task, for `failure_threshold`. They outlast a run id, but not an environment.
import path from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../base';
import { throttledSave } from '../throttle';
import { HISTORY_VERSION, readJson, writeJson } from './records';

export type FailureCounts = ReturnType<typeof failureCounts>;

const countsFile = z.object({
  version: z.literal(HISTORY_VERSION),
  counts: z.array(z.object({ environment: z.string().optional(), task: z.string(), inARow: z.number() })),
});

export function failureCounts(folder: string, environment: string | undefined, onTrouble: (text: string) => void) {
  const file = path.join(folder, 'failures.json');
  const counts = () => readJson(file, countsFile)?.counts ?? [];
  const unsaved = new Map<string, number>();
  const save = throttledSave(() => {
    if (unsaved.size === 0) return;
    // The file is read again, since another run may have changed it.
    const others = counts().filter((one) => one.environment !== environment || !unsaved.has(one.task));
    const own = [...unsaved].flatMap(([task, inARow]) => (inARow > 0 ? { environment, task, inARow } : []));
    unsaved.clear();
    try {
      writeJson(file, { version: HISTORY_VERSION, counts: [...others, ...own] });
    } catch (error) {
      onTrouble(`The counts of failure_threshold can't be saved: ${messageOf(error)}`);
    }
  });
  return {
    read: () =>
      new Map<string, number>(
        counts().flatMap((one) => (one.environment === environment ? [[one.task, one.inARow]] : [])),
      ),
    set(task: string, inARow: number): void {
      unsaved.set(task, inARow);
      save.soon();
    },
    /** Saves the counts that still wait for it. */
    flush: save.now,
  };
}
