import { describe, expect, test } from 'vitest';
import { contextNames } from '../../server/src/jinja';
import { contextOf, outcomeIn, versionOf } from './context-support';

describe('a context that is not complete', () => {
  const context = contextOf('3.1', { complete: false, prevSuccess: undefined, startDate: undefined });

  test.each([
    ['var.value.nope', "The variable 'nope'"],
    ["var.json.get('nope', 1)", "The variable 'nope'"],
    ["ti.xcom_pull('nope')", "The XCom of 'nope'"],
    ["ti.xcom_pull(['stats', 'watermark'], key='max')", "The XCom 'max' of 'stats'"],
    ["prev_start_date_success or 'never'", "'prev_start_date_success'"],
    ['dag_run.start_date', 'dag_run.start_date'],
  ])("can't preview %s", (expression, subject) => {
    expect(outcomeIn(context, `{{ ${expression} }}`)).toEqual({
      error: 'unfaithful',
      message: expect.stringContaining(`${subject} cannot be previewed`),
    });
  });

  test('previews what it has', () => {
    const template = "{{ var.value.get('dw_db', 'x') }} {{ ti.xcom_pull('stats').max_id }}";
    expect(outcomeIn(context, template)).toEqual({ expected: 'Warehouse 812' });
  });
});

test('a run with no logical date has run_after, and no ds', () => {
  const context = contextOf('3.1', { logicalDate: undefined, runId: 'manual__2025-02-03T04:05:06+00:00' });
  const template =
    '{{ ds is defined }} {{ dag_run.logical_date | ds }} {{ dag_run.run_after | ds }} {{ task_instance_key_str }}';
  expect(outcomeIn(context, template)).toEqual({
    expected: 'False None 2025-02-03 sales_daily__load_orders__manual__2025-02-03T04:05:06+00:00',
  });
});

test("Airflow 2's prev_ds follows the schedule, and is the run's own date in a manual run", () => {
  const dates = (changes: object) => outcomeIn(contextOf('2.10', changes), '{{ prev_ds }} {{ next_ds }}');
  expect(dates({ previousLogicalDate: '2024-03-29T00:30:00+00:00' })).toEqual({ expected: '2024-03-29 2024-04-01' });
  expect(dates({ runType: 'manual' })).toEqual({ expected: '2024-03-31 2024-03-31' });
  expect(dates({}).error).toBe('unfaithful');
});

test("a template's changes to params don't reach the next render", () => {
  const context = contextOf('3.1');
  const template = '{% do params.stores.append(1) %}{{ params.stores }}';
  expect([outcomeIn(context, template), outcomeIn(context, template)]).toEqual(
    Array(2).fill({ expected: '[11, 12, 1]' }),
  );
});

test.each(['2.7', '2.10', '3.1', '3.3'])('every name offered for Airflow %s is defined there', (release) => {
  const missing = contextNames(versionOf(release)).filter(
    ({ name }) => outcomeIn(contextOf(release), `{{ ${name} is defined }}`).expected === 'False',
  );
  expect(missing).toEqual([]);
});
