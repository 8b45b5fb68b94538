// The analysis is made of queries: functions that keep each answer until something that they read has changed.
import { computed, type ReadonlySignal } from '@preact/signals-core';
import { same } from './same';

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
export function query<Args extends [object, ...unknown[]], Result>(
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
  return (...args) => {
    let slot = root;
    // As a callback of `map`, it gets more arguments than it takes.
    for (let index = 0; index < compute.length; index++) slot = slotAfter(slot, args[index]);
    slot.answer ??= answerFor(args);
    return slot.answer.value;
  };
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
