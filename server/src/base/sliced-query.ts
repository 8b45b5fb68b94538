import { Answer, untracked } from './answer';
import { query } from './query';

interface Attempt<Result> {
  steps: Generator<void, Result>;
  /** Each is true until something that its step has read changes. */
  slices: Answer<boolean>[];
  last?: IteratorResult<void, Result>;
}

/** A query that takes long. `ahead` works on it from one `yield` to the next, and `answer` does whatever is left. */
export function slicedQuery<Key extends object, Result>(compute: (key: Key) => Generator<void, Result>) {
  const attempts = new WeakMap<Key, Attempt<Result>>();
  function* ahead(key: Key): Generator<void, Attempt<Result>> {
    for (;;) {
      const known = attempts.get(key);
      const attempt =
        known && untracked(() => known.slices.every(({ value }) => value))
          ? known
          : { steps: compute(key), slices: [] };
      attempts.set(key, attempt);
      if (attempt.last?.done) return attempt;
      takeStep(attempt);
      yield;
    }
  }
  const answer = query((key: Key) => {
    const { slices, last } = finished(ahead(key));
    for (const slice of slices) void slice.value;
    return last?.value as Result;
  });
  return { ahead, answer };
}

export function finished<Result>(steps: Generator<unknown, Result>): Result {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

function takeStep<Result>(attempt: Attempt<Result>): void {
  let runs = 0;
  const compute = (): boolean => {
    if (!runs++) attempt.last = attempt.steps.next();
    return runs === 1;
  };
  const slice = new Answer({ compute });
  attempt.slices.push(slice);
  // Reading it runs it, and a query that it throws in must be asked again once that is mended.
  void slice.value;
}
