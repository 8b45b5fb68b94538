import { expect, test } from 'vitest';
import { prepareRun } from '../../server/src/analysis/prepare';
import { secretMasker } from '../../server/src/render';
import type { RunContext } from '../../server/src/render/run-context';
import { fixture, RUN } from '../support/fixture';

function prepare(sql: string, context: Partial<RunContext>, manifest = 'params: {p: x}') {
  const { pipeline, snapshot } = fixture({ 'a.sql': sql, 'sqldag.yml': manifest, 'up.sql': '' }, context);
  const prepared = prepareRun(pipeline, pipeline.tasks.get('a'), snapshot.context);
  return 'rendering' in prepared ? prepared.rendering.sql : prepared;
}

const param = (value: unknown) => ({ params: { p: JSON.stringify(value) } });

test('a run needs a valid value for every param, as in Airflow', () => {
  const manifest = 'params: {p: {type: integer, minimum: 1}}';
  expect(prepare('SELECT 1', {}, manifest)).toMatchObject({
    errors: [{ message: expect.stringContaining('needs a value') }],
  });
  expect(prepare('SELECT 1', param(0), manifest)).toMatchObject({
    errors: [{ message: expect.stringContaining('at least 1') }],
  });
  expect(prepare('SELECT {{ params.p }}', param(2), manifest)).toBe('SELECT 2');
});

test('a setting that is in doubt stops the run, and a broken flow does not', () => {
  expect(prepare('SELECT 1', {}, 'defaults: {con_id: prod}')).toMatchObject({ errors: [{ code: 'unknown-key' }] });
  expect(prepare('SELECT 1', {}, 'flow: [a >> nothing]')).toBe('SELECT 1');
});

test('what cannot be previewed is told from what would fail', () => {
  expect(prepare('{{ var.value.unset }}', {})).toMatchObject({ unfaithful: true });
  expect(prepare('{{ 1 / 0 }}', {})).toMatchObject({ unfaithful: false });
});

test('secrets are masked as they are, escaped, and inside JSON', () => {
  const variables = { api_key: "k'ey-1", pin_password: '7', config: '{"token": "abcd", "host": "db17"}', region: 'EU' };
  const mask = secretMasker(fixture({ 'a.sql': '' }).pipeline, { ...RUN, variables });
  expect(["k'ey-1 N'k''ey-1'", '7', "N'7'", 'abcd db17 EU'].map(mask)).toEqual([
    "*** N'***'",
    '***',
    "N'***'",
    '*** db17 EU',
  ]);
});
