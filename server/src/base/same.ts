/** Judges the members that it knows, and gives undefined for the others. */
type MemberRule = (key: string, a: unknown, b: unknown, holder: object) => boolean | undefined;

/** Whether two values hold the same data. Functions count as equal, and cycles are fine. */
export function same(first: unknown, second: unknown, rule?: MemberRule): boolean {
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
      const verdict = key in b && rule?.(key, left, right, a);
      if (verdict === false) return false;
      if (verdict === undefined && left !== right) waiting.push([left, right]);
    }
  }
  return true;
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}
