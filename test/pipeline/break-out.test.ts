// The Airflow operators are held to the same cases.
import { expect, test } from 'vitest';
import { prepareRun } from '../../server/src/analysis/prepare';
import { dateAdvice } from '../../server/src/tsql/date-advice';
import breakOutCases from '../cases/break-outs.json';
import adviceCases from '../cases/date-advice.json';
import { pipelineOf, RUN } from '../support/fixture';

const asJson = (values: object) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, JSON.stringify(value)]));

test.each(breakOutCases)('$template with $conf $variables', ({ template, refused, sql, ...run }) => {
  const { params = {}, conf = {}, run_id: runId = RUN.runId, variables = {}, xcom = null } = run;
  const pipeline = pipelineOf({
    'a.sql': template,
    'up.sql': '',
    'sqldag.yml': JSON.stringify({ params: { p: null, ...params } }),
  });
  const context = { ...RUN, runId, variables, params: asJson(conf), xcoms: { up: asJson({ return_value: xcom }) } };
  expect(prepareRun(pipeline, pipeline.tasks.get('a'), context)).toMatchObject(
    refused
      ? { errors: [{ code: 'value-breaks-out', message: expect.stringContaining(refused) }] }
      : { rendering: { sql } },
  );
});

test.each([
  ["'{{ params.p }}'", '| sql'],
  ['[{{ params.p }}]', '| ident'],
])('%s is an error at its tag, which advises %s', (template, filter) => {
  const pipeline = pipelineOf({ 'a.sql': `{{ 1 }} ${template}`, 'sqldag.yml': `params: {p: "a']"}` });
  expect(prepareRun(pipeline, pipeline.tasks.get('a'), RUN)).toMatchObject({
    errors: [{ severity: 'error', span: { start: 9, end: 23 }, message: expect.stringContaining(filter) }],
  });
});

test.each([
  [`EXEC('SELECT ''a'', ''{{ params.p | replace("'", "''") }}'', {{ 2 }}')`, 'escaped once more'],
  ["EXEC('SELECT ''a'', 10-{{ params.n }}, {{ 2 }}')", '| sql'],
])('in dynamic SQL too, %s is an error at its tag', (template, advice) => {
  const pipeline = pipelineOf({ 'a.sql': template, 'sqldag.yml': `params: {p: "a'", n: -3}` });
  const span = { start: template.indexOf('{{'), end: template.indexOf('}}') + 2 };
  expect(prepareRun(pipeline, pipeline.tasks.get('a'), RUN)).toMatchObject({
    errors: [{ span, message: expect.stringContaining(advice) }],
  });
});

test.each(adviceCases)('advice for the error $number in $sql', ({ number, text = '', sql, advice }) => {
  expect(dateAdvice({ number, text }, sql) ?? null).toBe(advice);
});
