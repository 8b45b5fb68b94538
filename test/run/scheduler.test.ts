import { describe, expect, test } from 'vitest';
import { TRIGGER_RULES } from '../../server/src/config/settings';
import { createScheduler } from '../../server/src/run/scheduler/scheduler';
import { evaluateTriggerRule } from '../../server/src/run/scheduler/trigger-rules';

// Two upstream tasks, each a Success, sKipped, Failed, Upstream_failed or unfinished (?).
// The task then Runs, is sKipped, is Upstream_failed or waits (.).
const TABLE = `
  upstream                     SS SK SF SU KK KF KU FF FU UU S? K? F? U? ??
  all_success                  R  K  U  U  K  U  U  U  U  U  .  K  U  U  .
  all_failed                   K  K  K  K  K  K  K  R  R  R  K  K  .  .  .
  all_done                     R  R  R  R  R  R  R  R  R  R  .  .  .  .  .
  all_done_min_one_success     R  K  R  R  K  K  K  U  U  U  .  K  .  .  .
  all_done_setup_success       R  R  R  R  R  R  R  R  R  R  .  .  .  .  .
  all_skipped                  K  K  K  K  R  K  K  K  K  K  K  .  K  K  .
  always                       R  R  R  R  R  R  R  R  R  R  R  R  R  R  R
  none_failed                  R  R  U  U  R  U  U  U  U  U  .  .  U  U  .
  none_failed_min_one_success  R  R  U  U  K  U  U  U  U  U  .  .  U  U  .
  none_skipped                 R  K  R  R  K  K  K  R  R  R  .  K  .  .  .
  one_done                     R  R  R  R  K  R  K  R  R  K  R  .  R  .  .
  one_failed                   K  K  R  R  K  R  R  R  R  R  .  .  R  R  .
  one_success                  R  R  R  R  K  U  U  U  U  U  R  .  .  .  .`;
const [[, ...PAIRS], ...ROWS] = TABLE.trim()
  .split('\n')
  .map((line) => line.trim().split(/ +/));

test.each(TRIGGER_RULES)('%s', (rule) => {
  const letters = { run: 'R', skipped: 'K', upstream_failed: 'U', wait: '.' };
  const verdicts = PAIRS.map((pair) => {
    const [success, skipped, failed, upstream_failed] = [...'SKFU'].map((state) => pair.split(state).length - 1);
    return letters[evaluateTriggerRule(rule, { all: 2, success, skipped, failed, upstream_failed })];
  });
  expect([rule, ...verdicts]).toEqual(ROWS.find(([name]) => name === rule));
  expect(evaluateTriggerRule(rule, { all: 0, success: 0, skipped: 0, failed: 0, upstream_failed: 0 })).toBe('run');
});

const FAILED = { state: 'failed', retry: true, counts: true };
const SUCCESS = { state: 'success' };

/** `graph` is by id: upstream ids, then other fields. */
function schedulerOf(graph, rules = {}) {
  const nodes = Object.entries(graph).map(([id, [upstream = '', fields]]) => {
    return { id, upstream: [upstream.split(' ').filter(Boolean)], rule: 'all_success', action: 'run', ...fields };
  });
  return createScheduler(nodes, { parallel: 4, whole: true, ...rules });
}

function said(step) {
  if (step.step === 'end') return `${step.task} ${step.state}`;
  if (step.step === 'over') return [`run ${step.state}`, ...step.notRun].join(' -');
  return step.step === 'failures' ? `${step.task} count ${step.inARow}` : `${step.step} ${step.task}`;
}

/** Tries end in the order that they start, as each node's `tries` say, or else as a success. */
function play(graph, rules = {}) {
  const scheduler = schedulerOf(graph, rules);
  const steps = scheduler.begin();
  for (const { step, task, retry } of steps) {
    if (step === 'start') steps.push(...scheduler.tried(task, graph[task][1]?.tries?.[retry] ?? SUCCESS));
    if (step === 'sleep') steps.push(...scheduler.wake(task));
  }
  return steps
    .filter(({ step }) => step !== 'start')
    .map(said)
    .join(', ');
}

const fails = (times = 1, fields = {}) => ({ tries: Array(times).fill(FAILED), ...fields });
const skips = (...ids) => ({ tries: [{ state: 'success', skips: ids }] });
const audited = (first) => ({ a: ['', first], b: ['a'], end: ['b'], fail: ['b', { rule: 'one_failed' }] });
const counted = (inARow) => ({ failures: new Map([['a', inARow]]) });

test.each([
  ['all succeed', audited(), {}, 'a success, b success, fail skipped, end success, run success'],
  [
    'a failure spreads',
    audited(fails()),
    {},
    'a failed, b upstream_failed, end upstream_failed, fail success, run failed',
  ],
  [
    'a tolerated failure spreads as a skip',
    audited(fails(1, { failureThreshold: 1, retries: 3 })),
    {},
    'a count 1, a skipped, b skipped, end skipped, fail skipped, run success',
  ],
  [
    'only the last tasks decide',
    { a: ['', fails()], b: ['a', { rule: 'all_done' }] },
    {},
    'a failed, b success, run success',
  ],
  [
    'in a part of a pipeline, every task decides',
    { a: ['', fails()], b: ['a', { rule: 'all_done' }] },
    { whole: false },
    'a failed, b success, run failed',
  ],
  [
    'others go on after a failure',
    { a: ['', fails()], b: [], c: ['b'] },
    { parallel: 1 },
    'a failed, b success, c success, run failed',
  ],
  [
    'a skip that is seen before a failure stands',
    { a: ['', fails(1, { failureThreshold: 1 })], b: ['', fails()], c: ['a b'] },
    {},
    'a count 1, a skipped, c skipped, b failed, run success',
  ],
  [
    'a task that will retry has not failed',
    { a: ['', fails(2, { retries: 2 })], b: ['a', { rule: 'one_failed' }] },
    {},
    'sleep a, sleep a, a success, b skipped, run success',
  ],
  ['retries run out', { a: ['', fails(2, { retries: 1 })] }, {}, 'sleep a, a failed, run failed'],
  [
    'an unsent try is neither retried nor tolerated',
    { a: ['', { retries: 1, failureThreshold: 1, tries: [{ state: 'failed', retry: false, counts: false }] }] },
    {},
    'a failed, run failed',
  ],
  [
    'the last tolerated failure',
    { a: ['', fails(1, { failureThreshold: 2 })] },
    counted(1),
    'a count 2, a skipped, run success',
  ],
  [
    'past the threshold, each try counts',
    { a: ['', fails(2, { failureThreshold: 2, retries: 1 })] },
    counted(2),
    'a count 3, sleep a, a count 4, a failed, run failed',
  ],
  ['a threshold of 0', { a: ['', fails(1, { failureThreshold: 0 })] }, {}, 'a count 1, a failed, run failed'],
  ['a success resets the count', { a: ['', { failureThreshold: 2 }] }, counted(5), 'a count 0, a success, run success'],
  [
    'a branch skips its children whatever their rule, and deeper tasks follow their own',
    { a: ['', skips('b')], b: ['a', { rule: 'all_done' }], c: ['b', { rule: 'all_done' }], d: ['b'] },
    {},
    'a success, b skipped, d skipped, c success, run success',
  ],
  [
    'a branch also skips a child that a failure has reached, and what still waits sees the skip',
    {
      a: ['', fails()],
      b: ['a', { rule: 'all_done', ...skips('c') }],
      c: ['a b'],
      d: ['c', { rule: 'one_failed' }],
      e: ['c d', { rule: 'none_skipped' }],
    },
    {},
    'a failed, c upstream_failed, b success, c skipped, e skipped, d success, run success',
  ],
  [
    'of a skip and a failure with one cause, the nearer arrives first',
    { a: ['', fails()], b: ['a'], c: ['b'], near: ['a', { rule: 'all_skipped' }], z: ['c near'] },
    {},
    'a failed, b upstream_failed, near skipped, c upstream_failed, z skipped, run success',
  ],
  [
    'a task for another operator holds back what waits for it',
    { a: ['', { action: 'hold' }], b: ['a', { rule: 'all_done' }], c: [], d: ['a c', { rule: 'one_success' }] },
    {},
    'c success, d success, run failed -a -b',
  ],
  [
    'but not when its rule skips it',
    { a: [], b: ['a', { action: 'hold', rule: 'one_failed' }], c: ['b'] },
    {},
    'a success, b skipped, c skipped, run success',
  ],
  [
    'passed over, it counts as a success',
    { a: ['', { action: 'pass_over' }], b: ['a'] },
    {},
    'a skipped, b success, run success',
  ],
  [
    'a bridge carries a failure',
    { a: ['', fails()], b: ['a', { action: 'bridge' }], c: ['b'] },
    {},
    'a failed, c upstream_failed, run failed',
  ],
  [
    'a kept branch skips again',
    { a: ['', { kept: { state: 'success', skips: ['b'] } }], b: ['a'], c: ['a'] },
    {},
    'b skipped, c success, run success',
  ],
])('%s', (_, graph, rules, expected) => {
  expect(play(graph, rules)).toBe(expected);
});

describe('step by step', () => {
  test('no more than the limit run at once, and a wait for a retry takes no place', () => {
    const scheduler = schedulerOf({ a: ['', { retries: 1 }], b: [], c: [], d: [] }, { parallel: 2 });
    expect(scheduler.begin().map(said)).toEqual(['start a', 'start b']);
    expect(scheduler.tried('a', FAILED).map(said)).toEqual(['sleep a', 'start c']);
    expect(scheduler.wake('a')).toEqual([]);
    expect(scheduler.tried('c', SUCCESS).slice(1)).toEqual([{ step: 'start', task: 'a', retry: 1 }]);
  });

  test('a handler starts while a sibling of the failed task still runs', () => {
    const scheduler = schedulerOf({ a: [], b: [], c: ['a b'], d: ['c', { rule: 'one_failed' }] });
    scheduler.begin();
    expect(scheduler.tried('a', FAILED)).toMatchObject([
      { task: 'a' },
      { task: 'c', state: 'upstream_failed', reason: 'a failed' },
      { step: 'start', task: 'd' },
    ]);
  });

  test('a branch lets a child that has started end its try, but not try again', () => {
    const eager = ['a', { rule: 'always', retries: 1 }];
    const scheduler = schedulerOf({ a: [], b: eager, c: eager, d: eager });
    scheduler.begin();
    scheduler.tried('b', FAILED);
    expect(scheduler.tried('a', { state: 'success', skips: ['b', 'c', 'd'] }).map(said)).toEqual([
      'a success',
      'b skipped',
    ]);
    expect(scheduler.tried('c', FAILED).map(said)).toEqual(['c skipped']);
    expect(scheduler.tried('d', SUCCESS).map(said)).toEqual(['d success', 'run success']);
  });

  test('before Airflow 3.2, a branch also skips a child that has run, or is running', () => {
    const eager = ['a', { rule: 'always' }];
    const scheduler = schedulerOf({ a: [], b: eager, c: eager, d: ['c'] }, { skipsStarted: true });
    scheduler.begin();
    scheduler.tried('b', FAILED);
    expect(scheduler.tried('a', { state: 'success', skips: ['b', 'c'] }).map(said)).toEqual(['a success', 'b skipped']);
    expect(scheduler.tried('c', SUCCESS).map(said)).toEqual(['c success', 'c skipped', 'd skipped', 'run success']);
  });

  test('a cancel starts nothing, counts no failure and waits for what runs', () => {
    const retried = { retries: 1 };
    const scheduler = schedulerOf({
      a: ['', retried],
      b: ['', { ...retried, failureThreshold: 1 }],
      c: [],
      d: ['b', { rule: 'one_failed' }],
    });
    scheduler.begin();
    scheduler.tried('a', FAILED);
    expect(scheduler.cancel().map(said)).toEqual(['a failed']);
    expect(scheduler.tried('b', FAILED).map(said)).toEqual(['b failed']);
    expect(scheduler.tried('c', SUCCESS).map(said)).toEqual(['c success', 'run failed -d']);
    expect([...scheduler.wake('a'), ...scheduler.cancel()]).toEqual([]);
  });
});
