/** Does `work` once for all the calls of `soon` in an interval. */
export function coalesced(work: () => void, interval: () => number) {
  let timer: NodeJS.Timeout | undefined;
  function cancel(): void {
    clearTimeout(timer);
    timer = undefined;
  }
  function now(): void {
    cancel();
    work();
  }
  function soon(): void {
    timer ??= setTimeout(now, interval());
  }
  return { soon, now, cancel };
}

/** Below this, a save is not worth putting off. */
const SLOW_MS = 1;
const REST_PER_WORK = 10;

/** For a file that is written whole after each change: however large it grows, saving takes a tenth of the time. */
export function throttledSave(save: () => void) {
  let restUntil = 0;
  function timed(): void {
    const start = performance.now();
    save();
    const took = performance.now() - start;
    restUntil = took < SLOW_MS ? 0 : performance.now() + took * REST_PER_WORK;
  }
  return coalesced(timed, () => Math.max(0, restUntil - performance.now()));
}
