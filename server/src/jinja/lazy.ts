// Work that is put off until it is needed, and then not done again.

const MOST_REMEMBERED = 64;
const LONGEST_REMEMBERED = 200;

/** For a pattern with `\p{…}`. V8 looks up its Unicode tables as soon as it sees it, which takes a millisecond. */
export function lazyPattern(source: string, flags = 'u'): () => RegExp {
  let pattern: RegExp | undefined;
  return () => (pattern ??= new RegExp(source, flags));
}

/** A function of a text that keeps its recent results, which nobody may change. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    if (text.length > LONGEST_REMEMBERED) return compute(text);
    let result = results.get(text);
    if (result === undefined) {
      if (results.size === MOST_REMEMBERED) results.clear();
      result = compute(text);
      results.set(text, result);
    }
    return result;
  };
}
