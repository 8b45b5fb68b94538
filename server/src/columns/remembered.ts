// What was bound against one schema is good for the next, as long as the objects that it looked up are the same.
import { same } from '../base';
import type { Lookup, SqlObject } from '../tsql';

interface Kept<Result> {
  asked: { parts: string[]; database: string | undefined; later: boolean; found: SqlObject }[];
  result: Result;
  /** The last schema that it was found to hold for. */
  stamp: symbol | undefined;
}

/**
 * The key stands for all else that `compute` reads, and must never change. Lookups with one `stamp` give the same
 * objects, and so needn't be asked again.
 */
export function rememberedByLookups<Result>() {
  const known = new WeakMap<object, Kept<Result>>();
  return (key: object, lookup: Lookup, compute: (lookup: Lookup) => Result, stamp?: symbol): Result => {
    const kept = known.get(key);
    if (kept && stamp && kept.stamp === stamp) return kept.result;
    const holds = kept?.asked.every((one) => {
      const found = lookup(one.parts, one.database, one.later);
      if (!same(found, one.found)) return false;
      one.found = found;
      return true;
    });
    if (kept && holds) {
      kept.stamp = stamp;
      return kept.result;
    }
    const asked = new Map<string, Kept<Result>['asked'][number]>();
    const result = compute((parts, database, later) => {
      const question = `${later ? '+' : '-'}${database ?? ''}\n${parts.join('\n')}`;
      const answer = asked.get(question) ?? { parts, database, later, found: lookup(parts, database, later) };
      asked.set(question, answer);
      return answer.found;
    });
    known.set(key, { asked: [...asked.values()], result, stamp });
    return result;
  };
}
