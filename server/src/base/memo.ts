// Results that are worked out once. What reads a pipeline, which changes, belongs in a query instead.

export function once<Result>(compute: () => Result): () => Result {
  let result: Result | undefined;
  return () => (result ??= compute());
}

/** Computes once for each key. */
export function memoized<Key, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  return remembering(new Map(), compute);
}

/** The same for as long as the key lives, so that it can stand at the top of a module. Keys must never change. */
export function weaklyMemoized<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  return remembering(new WeakMap(), compute);
}

/** The same for a result that refers to its key. In a WeakMap the two would outlive every quick collection. */
export function attached<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const slot = Symbol();
  return (key: Key & { [slot]?: Result }) => (key[slot] ??= compute(key));
}

function remembering<Key, Result>(
  known: { get(key: Key): Result | undefined; has(key: Key): boolean; set(key: Key, result: Result): unknown },
  compute: (key: Key) => Result,
): (key: Key) => Result {
  return (key) => {
    const found = known.get(key);
    if (found !== undefined || known.has(key)) return found as Result;
    const result = compute(key);
    known.set(key, result);
    return result;
  };
}
