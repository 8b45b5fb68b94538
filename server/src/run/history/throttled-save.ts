export interface ThrottledSave {
  /** Asks for a save. Several requests may share one. */
  soon(): void;
  now(): void;
}

/** Below this, a save is not worth putting off. */
const SLOW_MS = 1;
const REST_PER_WORK = 10;

/** For a file that is written whole after each change: however large it grows, saving takes a tenth of the time. */
export function throttledSave(save: () => void): ThrottledSave {
  let cancel: (() => void) | undefined;
  let restUntil = 0;

  function now(): void {
    cancel?.();
    cancel = undefined;
    const start = performance.now();
    save();
    const took = performance.now() - start;
    restUntil = took < SLOW_MS ? 0 : performance.now() + took * REST_PER_WORK;
  }

  function soon(): void {
    if (cancel) return;
    const rest = restUntil - performance.now();
    const [timeout, immediate] = rest > 0 ? [setTimeout(now, rest)] : [undefined, setImmediate(now)];
    cancel = () => {
      clearTimeout(timeout);
      clearImmediate(immediate);
    };
  }

  return { soon, now };
}
