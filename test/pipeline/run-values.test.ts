// Values that Airflow refuses too: test/airflow/refusals.test.ts.
import { expect, test } from 'vitest';
import { prepareRun } from '../../server/src/analysis/prepare';
import { parseParamValue, rulesOf } from '../../server/src/config/params';
import { dataToJson } from '../../server/src/jinja';
import { pulledTasks } from '../../server/src/render/pulled';
import { xcomJson } from '../../server/src/run/xcom';
import { pipelineOf, RUN } from '../support/fixture';

const paramOf = (declared: string) =>
  pipelineOf({ 'sqldag.yml': `params: {p: ${declared}}`, 'a.sql': '' }).params.get('p');

test.each([
  ['90', { type: 'number' }],
  ['false', { type: 'boolean' }],
  ['EU', { type: 'string' }],
  ['""', { type: ['string', 'null'] }],
  ['[1, 2.5]', { type: 'array', items: { type: 'number' } }],
  ['[1, a]', { type: 'array' }],
  ['{a: 1}', { type: 'object', properties: { a: { type: 'number' } } }],
  ['null', {}],
  ['{default: 90, minimum: 1}', { type: 'number', minimum: 1 }],
  ['{default: 1, enum: [1, all]}', { enum: [1, 'all'] }],
  ['{default: 1, type: [integer, string]}', { type: ['integer', 'string'] }],
])('the param %s is checked by %j', (declared, rules) => {
  expect(JSON.parse(dataToJson(rulesOf(paramOf(declared))))).toEqual(rules);
});

test('a list of numbers takes no text', () => {
  expect(parseParamValue(paramOf('[1]'), '["1) OR (1=1"]')).toEqual({
    problem: "'p' has an item that must be of type number.",
  });
});

test.each([
  '{{ ti.xcom_pull(params.source) | length }}',
  "{% for id in ['up'] %}{{ ti.xcom_pull(task_ids=id) | length }}{% endfor %}",
  "{% set pull = ti.xcom_pull %}{{ pull('up') | length }}",
  '{% macro count(id) %}{{ ti.xcom_pull([id])[0] | length }}{% endmacro %}{{ count(params.source) }}',
])('%s gets every row or fails', (sql) => {
  const pipeline = pipelineOf({ 'sqldag.yml': 'params: {source: up}', 'up.sql': '', 'a.sql': sql });
  const pullFrom = (count: number) => {
    const result = { columns: [{ name: 'n', type: 'int' }], rows: Array(50).fill(['1']), count };
    return prepareRun(pipeline, pipeline.tasks.get('a'), { ...RUN, xcoms: { up: { return_value: xcomJson(result) } } });
  };
  expect(pullFrom(50)).toMatchObject({ rendering: { sql: '50' } });
  expect(pullFrom(80)).toMatchObject({
    errors: [{ message: expect.stringContaining("The XCom of 'up' is not its whole result, which has 80 rows.") }],
  });
});

test("a pull in another operator's args counts", () => {
  const tasks = { send: { operator: 'a.B', args: { env: { ROWS: "{{ ti.xcom_pull(task_ids='up') }}" } } } };
  const pipeline = pipelineOf({ 'sqldag.yml': JSON.stringify({ tasks }), 'up.sql': '', 'other.sql': '' });
  expect([...pulledTasks(pipeline)]).toEqual(['up']);
});
