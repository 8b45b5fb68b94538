/** Milliseconds between redraws of a run. Each passes over every task, so a longer run is redrawn less often. */
export function redrawInterval(tasks: number): number {
  return Math.max(50, tasks / 10);
}

/** Gives a function that does each work after those before it have ended, however they did. */
export function createQueue() {
  let last: Promise<unknown> = Promise.resolve();
  return <Result>(work: () => Promise<Result>): Promise<Result> => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
