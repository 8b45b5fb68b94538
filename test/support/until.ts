import { setTimeout as sleep } from 'node:timers/promises';

export const PATIENCE = 60_000;

/** Polls until `probe` gives something truthy. A probe that throws is tried again. */
export async function until<T>(what: string, probe: () => T | Promise<T>, timeout = PATIENCE): Promise<NonNullable<T>> {
  let cause: unknown;
  for (const end = Date.now() + timeout; Date.now() < end; await sleep(100)) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`Timed out waiting for ${what}`, { cause });
}
