const MOST_CACHED = 64;
const LONGEST_CACHED = 200;

/** A function of a text that keeps its recent results, which nobody may change. A template can ask for any number. */
export function cached<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    if (text.length > LONGEST_CACHED) return compute(text);
    let result = results.get(text);
    if (result === undefined) {
      if (results.size === MOST_CACHED) results.clear();
      result = compute(text);
      results.set(text, result);
    }
    return result;
  };
}
