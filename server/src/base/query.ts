// The analysis is made of queries: functions that keep each answer until something that they read has changed.
import { Answer, type Rule, untracked } from './answer';
import { same } from './same';

/** What is kept for each value of one argument. That for an object goes when the object does. */
class Table<Entry> {
  private byObject: WeakMap<object, Entry> | undefined = undefined;
  private byValue: Map<unknown, Entry> | undefined = undefined;

  get(key: unknown): Entry | undefined {
    return typeof key === 'object' && key ? this.byObject?.get(key) : this.byValue?.get(key);
  }

  add(key: unknown, entry: Entry): Entry {
    if (typeof key === 'object' && key) this.byObject = (this.byObject ?? new WeakMap()).set(key, entry);
    else this.byValue = (this.byValue ?? new Map()).set(key, entry);
    return entry;
  }
}

/**
 * `compute` may read other queries and a pipeline's files, and must have read all that it needs when it returns.
 * Arguments are told apart by identity, and must never change. Where `reuse` gives back the earlier answer, those who
 * have read it are not asked again.
 */
export function query<Args extends [object, unknown?, unknown?], Result>(
  compute: (...args: Args) => Result,
  reuse?: (earlier: NoInfer<Result>, fresh: NoInfer<Result>) => NoInfer<Result>,
): (...args: Args) => Result {
  type Entry = Table<Entry> | Answer<Result>;
  const root = new Table<Entry>();
  const inner = (table: Table<Entry>, key: unknown) => (table.get(key) ?? table.add(key, new Table())) as Table<Entry>;
  const rule = { compute, reuse } as unknown as Rule<Result>;
  // As a callback of `map`, it gets more arguments than it takes.
  const { length } = compute;
  const ask = (first: object, second: unknown, third: unknown): Result => {
    // The second argument is the one with many values, such as a task, so it comes last and they share their tables.
    let table = length > 1 ? inner(root, first) : root;
    if (length > 2) table = inner(table, third);
    const key = length > 1 ? second : first;
    const answer = table.get(key) ?? table.add(key, new Answer(rule, first, second, third));
    return (answer as Answer<Result>).value;
  };
  return ask as unknown as (...args: Args) => Result;
}

interface Keeping<Key, Result> {
  room: number;
  sizeOf(result: Result): number;
  /** Only one answer is kept under a name, so that of a key which has been replaced takes no room. */
  nameOf?(key: Key): string;
}

/**
 * For a large answer about one task. Only the latest are kept, as many as fit in `room`, and an older one is worked out
 * again for whoever asks.
 */
export function recentQuery<Owner extends object, Key, Result>(
  compute: (owner: Owner, key: Key) => Result,
  { room, sizeOf, nameOf }: NoInfer<Keeping<Key, Result>> = { room: 64, sizeOf: () => 1 },
): (owner: Owner, key: Key) => Result {
  type Kept = { result: Result | undefined; size: number; name: unknown };
  /** By name, from the oldest. */
  const recent = new Map<unknown, Kept>();
  let taken = 0;
  const drop = (name: unknown): void => {
    const answer = recent.get(name);
    if (!answer) return;
    recent.delete(name);
    taken -= answer.size;
    answer.result = undefined;
  };
  const keep = (answer: Kept): Kept => {
    drop(answer.name);
    answer.size = sizeOf(answer.result as Result);
    taken += answer.size;
    for (const oldest of recent.keys()) {
      if (taken <= room) break;
      drop(oldest);
    }
    recent.set(answer.name, answer);
    return answer;
  };
  const answerOf = query(
    (owner: Owner, key: Key): Kept => ({ result: compute(owner, key), size: 0, name: nameOf?.(key) ?? Symbol() }),
    (earlier, fresh) => {
      drop(earlier.name);
      return keep(fresh);
    },
  );
  return (owner, key) => {
    const answer = answerOf(owner, key);
    // The query has noted all that it reads.
    answer.result ??= untracked(() => compute(owner, key));
    return (recent.get(answer.name) === answer ? answer : keep(answer)).result as Result;
  };
}

/** The `reuse` of a query whose answer is plain data. */
export function ifSame<Result>(earlier: Result, fresh: Result): Result {
  return same(earlier, fresh) ? earlier : fresh;
}
