/**
 * Whether two values hold the same data, in the same order. Cycles are fine. Functions count as equal, so what they
 * give must follow from the data beside them.
 */
export function same(first: unknown, second: unknown): boolean {
  if (first === second) return true;
  const paired = new Map<object, object>();
  const waiting: [unknown, unknown][] = [[first, second]];
  for (const [a, b] of waiting) {
    if (Object.is(a, b) || (typeof a === 'function' && typeof b === 'function')) continue;
    if (!isObject(a) || !isObject(b) || a.constructor !== b.constructor) return false;
    if (paired.get(a) === b) continue;
    paired.set(a, b);
    if (a instanceof Map || a instanceof Set) {
      waiting.push([[...a], [...(b as typeof a)]]);
      continue;
    }
    const keys = Object.keys(a);
    if (keys.length !== Object.keys(b).length) return false;
    for (const key of keys) {
      const [left, right] = [Reflect.get(a, key), Reflect.get(b, key)];
      if (!(key in b)) return false;
      if (left !== right) waiting.push([left, right]);
    }
  }
  return true;
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}
