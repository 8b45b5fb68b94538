import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { prepareRun } from '../../server/src/analysis/prepare';
import { upstreamIds } from '../../server/src/graph/task-graph';
import { kindOf } from '../../server/src/project/tasks/task';
import { renderTask } from '../../server/src/render/task';
import { type Files, pipelineOf, problems, RUN } from '../support/fixture';

const header = (keys: string, sql = 'SELECT 1') => `/* sqldag\n${keys}\n*/ ${sql}`;
const DAILY = 'schedule: "@daily"\nstart_date: 2025-01-01\n';
const entry = (keys: string, more: Files = {}) => ({ 'sqldag.yml': `${DAILY}tasks:\n  t: { ${keys} }\n`, ...more });

function task(files: Files, id = 't') {
  expect(problems(files)).toEqual([]);
  const pipeline = pipelineOf(files);
  const found = pipeline.tasks.get(id);
  return { ...found, sql: renderTask(pipeline, found, RUN).sql, upstream: upstreamIds(pipeline).get(id) };
}

describe('checks', () => {
  test('numbers keep every digit, and add no SQL', () => {
    const keys = 'check: { type: threshold, min_threshold: 0.10, max_threshold: 9007199254740993.5 }';
    const { check, sql } = task({ 't.sql': header(keys) });
    expect(check).toEqual({ type: 'threshold', min_threshold: '0.10', max_threshold: '9007199254740993.5' });
    expect(sql.trim()).toBe('SELECT 1');
  });

  test("a bound that is a query comes before the task's SQL, and gives edges", () => {
    const keys = `check:
  type: threshold
  min_threshold: SELECT MIN(n) FROM limits -- the floor
  max_threshold: SELECT MAX(id) FROM {{ top }}; -- the roof`;
    const { check, sql, upstream } = task({
      't.sql': header(keys),
      'fill.sql': 'INSERT limits VALUES (1)',
      'top.sql': header('materialize: view', 'SELECT 1 AS id'),
    });
    expect(check).toMatchObject({ min_threshold: { column: 0 }, max_threshold: { column: 1 } });
    expect(sql.replace(/\s+/g, ' ')).toBe(
      'SELECT (SELECT MIN(n) FROM limits -- the floor ) AS min_threshold, ' +
        '(SELECT MAX(id) FROM [dbo].[top]) AS max_threshold; GO SELECT 1',
    );
    expect(sql).toContain('floor\n)');
    expect(upstream).toEqual(['fill', 'top']);
  });

  test('a templated pass_value stays text', () => {
    const { check, sql } = task({
      'sqldag.yml': `params: { who: "O'Neil" }`,
      't.sql': header('check: { type: value, pass_value: "Mr {{ params.who }}" }'),
    });
    expect(check).toMatchObject({ pass_value: { column: 0 } });
    expect(sql).toContain("SELECT N'Mr O''Neil' AS pass_value;\nGO\n");
  });

  test('an interval needs no file, and measures two whole days', () => {
    const keys = 'type: interval, table: dw.Sales, date_filter_column: At, metrics_thresholds: { "COUNT(*)": 1.5 }';
    const { check, sql, upstream } = task(entry(`check: { ${keys} }`, { 'load.sql': 'INSERT dw.Sales VALUES (1)' }));
    expect(check).toMatchObject({ metrics_thresholds: [['COUNT(*)', '1.5']], ignore_zero: true });
    const day = (from: string, to: string) =>
      `SELECT COUNT(*) AS [COUNT(*)]\nFROM dw.Sales\nWHERE At >= CAST('${from}' AS date) AND At < CAST('${to}' AS date);`;
    expect(sql).toBe(`${day('20250222', '20250223')}\n\n${day('20250301', '20250302')}`);
    expect(upstream).toEqual(['load']);
  });

  test("a task's own kind replaces its folder's", () => {
    const { tasks } = pipelineOf({
      'sqldag.yml': 'defaults: { materialize: table }\nfolders: { q: { check: { type: no_rows } } }',
      'a.sql': 'SELECT 1 AS id',
      'q/b.sql': 'SELECT 1',
      'q/c.sql': header('operator: a.B', ''),
    });
    expect([...tasks.values()].map((one) => [kindOf(one), one.model?.kind, one.check?.type])).toEqual([
      ['model', 'table', undefined],
      ['check', undefined, 'no_rows'],
      ['operator', undefined, undefined],
    ]);
  });
});

test('args add up by name, and use params', () => {
  const manifest = `params: { dir: tmp }
defaults: { args: { pool: etl, queue: a } }
tasks:
  t: { operator: a.B, failure_threshold: 2, args: { queue: b, command: "rm {{ params.dir }}" } }`;
  const { args, settings } = task({ 'sqldag.yml': manifest });
  expect(Object.fromEntries(args)).toEqual({ pool: 'etl', queue: 'b', command: 'rm {{ params.dir }}' });
  expect(settings.failureThreshold).toBe(2);
});

test.each([
  ['check: {}', 'check', "needs a 'type'"],
  ['check: { type: treshold }', 'treshold', "Did you mean 'threshold'?"],
  ['check: { type: threshold }', 'check', "'min_threshold', 'max_threshold' or both"],
  ['check: { type: threshold, min_threshold: 5, max_threshold: 1 }', '5', 'Nothing can pass'],
  ['check: { type: threshold, min_threshold: 10k }', '10k', 'must be a number'],
  ['check: { type: threshold, min_threshold: WITH a AS (SELECT 1) SELECT 1 }', 'WITH a AS (SELECT 1) SELECT 1', 'subq'],
  ['check: { type: threshold, min_threshold: "{{ params.none }}" }', 'none', 'param'],
  ['check: { type: value }', 'check', "needs a 'pass_value'"],
  ['check: { type: value, pass_value: 5, tolerance: 10% }', '10%', '0.1, for 10%'],
  ['check: { type: value, pass_value: ok, tolerance: 0.1 }', '0.1', 'needs a number'],
  ['check: { type: truthy, pass_value: 1 }', 'pass_value', 'is for value checks'],
  ['check: { type: interval, table: t, metrics_thresholds: { a: 2 } }', 'check', 'would never run'],
  ['check: { type: truthy }\nmaterialize: view', 'check', 'not both'],
  ['branch: {}', 'branch', "either 'if_true'"],
  ['operator: a.B', 'operator', 'would never run'],
  ['operator: BashOperator', 'BashOperator', 'a module and a name'],
  ['failure_threshold: -1', '-1', 'negative'],
  ['args: { pol: a }', 'pol', "Did you mean 'pool'?"],
  ['args: { retries: 1 }', 'retries', 'is a task key'],
  ['args: { sla: { $duration: soon } }', 'soon', 'must be a duration'],
  ['args: { sla: { $durations: 5m } }', '$durations', "Did you mean '$duration'?"],
  ['args: { sla: { $duration: 5m, x: 1 } }', 'x', "can't stand beside"],
  ['args: { inlets: [{ $object: "a.b(); exit" }] }', 'a.b(); exit', 'a module and a name'],
  ['args: { inlets: [{ $object: a.class }] }', 'a.class', 'a module and a name'],
  ['args: { pool: { $variable: p } }', '$variable', 'too late'],
])('%j is one error, and the task is not run', (keys, underlined, words) => {
  const text = header(keys, 'SELECT 1 AS id');
  const pipeline = pipelineOf({ 'sqldag.yml': DAILY, 't.sql': text });
  const found = checkPipeline(pipeline);
  expect(found.map(({ span, severity }) => [severity, text.slice(span.start, span.end)])).toEqual([
    ['error', underlined],
  ]);
  expect(found[0].message).toContain(words);
  expect(prepareRun(pipeline, pipeline.tasks.get('t'), RUN)).toHaveProperty('errors');
});

test.each([
  [entry('operator: a.B, conn_id: x'), 'invalid-value: conn_id'],
  [entry('operator: B'), 'invalid-value: B'],
  [entry('branch: { cases: { a: [] } }'), 'invalid-value: branch'],
  [entry('check: { type: interval, table: t }'), 'invalid-value: check'],
  [{ 'sqldag.yml': 'defaults: { branch: { if_true: [] } }', 'a.sql': '' }, 'invalid-value: branch'],
])('%j is refused', (files, expected) => expect(problems(files)).toEqual([`sqldag.yml: ${expected}`]));

test.for([
  ['max_over_min', '0.9', true],
  ['max_over_min', '1', true],
  ['max_over_min', '1.01', false],
  ['relative_diff', '0', true],
  ['relative_diff', '0.9', false],
])('an interval check by %s with the limit %s can never pass: %s', ([formula, limit, isHopeless]) => {
  const check = `{ type: interval, table: t, ratio_formula: ${formula}, metrics_thresholds: { "COUNT(*)": ${limit} } }`;
  const found = checkPipeline(pipelineOf({ 'sqldag.yml': DAILY, 't.sql': `/* sqldag\ncheck: ${check}\n*/` }));
  expect(found.map(({ message }) => message.split(':')[0])).toEqual(
    isHopeless ? [`Nothing can pass a limit of ${limit}`] : [],
  );
});
