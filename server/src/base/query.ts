// The analysis is made of queries: functions that keep each answer until something that they read has changed.
import { computed, type ReadonlySignal } from '@preact/signals-core';
import { same } from './same';

const RECENT = 64;

/** The answer for some arguments, and the slots for those that go on with one more. */
interface Slot<Result> {
  answer?: ReadonlySignal<Result>;
  byObject?: WeakMap<object, Slot<Result>>;
  byValue?: Map<unknown, Slot<Result>>;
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
  const root: Slot<Result> = {};
  const answerFor = (args: Args): ReadonlySignal<Result> => {
    let last: Result | undefined;
    return computed(() => {
      const fresh = compute(...args);
      last = reuse && last !== undefined && fresh !== undefined ? reuse(last, fresh) : fresh;
      return last;
    });
  };
  // As a callback of `map`, it gets more arguments than it takes.
  const { length } = compute;
  const ask = (first: object, second: unknown, third: unknown): Result => {
    let slot = slotAfter(root, first);
    if (length > 1) slot = slotAfter(slot, second);
    if (length > 2) slot = slotAfter(slot, third);
    slot.answer ??= answerFor([first, second, third] as unknown as Args);
    return slot.answer.value;
  };
  return ask as unknown as (...args: Args) => Result;
}

/** For a large answer about one task. Only the last few are kept, and an older one is worked out again for whoever asks. */
export function recentQuery<Owner extends object, Key, Result>(
  compute: (owner: Owner, key: Key) => Result,
): (owner: Owner, key: Key) => Result {
  const recent: { result?: Result }[] = [];
  const kept = query((owner: Owner, key: Key) => {
    const answer: { result?: Result } = { result: compute(owner, key) };
    if (recent.push(answer) > RECENT) delete recent.shift()?.result;
    return answer;
  });
  return (owner, key) => kept(owner, key).result ?? compute(owner, key);
}

/** The `reuse` of a query whose answer is plain data. */
export function ifSame<Result>(earlier: Result, fresh: Result): Result {
  return same(earlier, fresh) ? earlier : fresh;
}

function slotAfter<Result>(slot: Slot<Result>, key: unknown): Slot<Result> {
  if (typeof key === 'object' && key) {
    slot.byObject ??= new WeakMap();
    return slot.byObject.get(key) ?? added(slot.byObject, key);
  }
  slot.byValue ??= new Map();
  return slot.byValue.get(key) ?? added(slot.byValue, key);
}

function added<Key, Result>(slots: { set(key: Key, slot: Slot<Result>): unknown }, key: Key): Slot<Result> {
  const slot = { answer: undefined, byObject: undefined, byValue: undefined };
  slots.set(key, slot);
  return slot;
}
