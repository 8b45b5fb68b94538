import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { throttledSave } from '../../server/src/run/throttle';

let clock = 0;
beforeEach(() => {
  vi.useFakeTimers();
  vi.spyOn(performance, 'now').mockImplementation(() => clock);
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

function taking(ms: number) {
  const save = vi.fn(() => {
    clock += ms;
  });
  return { save, ...throttledSave(save) };
}

test('a quick save follows each change at once, and changes of one turn share it', () => {
  const { save, soon } = taking(0.5);
  for (const count of [1, 2]) {
    soon();
    soon();
    vi.advanceTimersByTime(0);
    expect(save).toHaveBeenCalledTimes(count);
  }
});

test('a slow save waits ten times its length, but not at the end', () => {
  const { save, soon, now } = taking(100);
  now();
  soon();
  vi.advanceTimersByTime(999);
  expect(save).toHaveBeenCalledTimes(1);
  vi.advanceTimersByTime(1);
  expect(save).toHaveBeenCalledTimes(2);
  soon();
  now();
  vi.runAllTimers();
  expect(save).toHaveBeenCalledTimes(3);
});
