// The dates and params of a local run.
import { describe, expect, test } from 'vitest';
import { newRunContext } from '../../server/src/render/context';
import { renderTask } from '../../server/src/render/task';
import { pipelineOf } from '../support/fixture';
import { setUp } from './command';

describe('a new run', () => {
  function rendered(sql, manifest = '', changes = {}) {
    const pipeline = pipelineOf({ 't.sql': sql, 'sqldag.yml': manifest });
    const context = { ...newRunContext(pipeline, new Date('2025-03-30T12:00:00Z')), ...changes };
    return renderTask(pipeline, pipeline.tasks.get('t'), context).sql;
  }
  const DAILY = 'schedule: "0 6 * * *"\nstart_date: 2025-01-01';
  const NOW = '2025-03-30T12:00:00.000001+00:00';

  test.each(['logical_date', 'data_interval_start', 'data_interval_end', 'dag_run.run_after'])(
    'with no schedule has microseconds in %s, even on a whole second',
    (name) => expect(rendered(`{{ ${name}.isoformat() }}`)).toBe(NOW),
  );

  test("with a schedule has them in its id and run_after, and none in the schedule's times", () => {
    expect(rendered('{{ run_id }} {{ dag_run.run_after.isoformat() }} {{ ts }}', DAILY)).toBe(
      `manual__${NOW} ${NOW} 2025-03-29T06:00:00+00:00`,
    );
  });

  test('a microsecond after a scheduled time is off the schedule', () => {
    const logicalDate = '2025-03-30T06:00:00.000001+00:00';
    expect(rendered('{{ data_interval_end | ts }}', DAILY, { logicalDate })).toBe('2025-03-30T06:00:00+00:00');
  });
});

test.each([
  ['2025-01-31', '2025-01-31 2025-01-31T00:00:00+00:00'],
  ['2025-01-31T06:00', '2025-01-31 2025-01-31T05:00:00+00:00'],
  ['2025-01-31T00:00:00+01:00', '2025-01-30 2025-01-30T23:00:00+00:00'],
])('--logical-date %s in Berlin gives %s', async (date, sql) => {
  const { server, call } = await setUp({ 'sqldag.yml': 'timezone: Europe/Berlin', 't.sql': '{{ ds }} {{ ts }}' });
  expect((await call(`render t.sql --logical-date ${date}`)).stdout).toBe(sql);
  await call(`run --logical-date ${date}`);
  expect(server.batches).toEqual([sql]);
});

test.each([
  ['Europe/Berlin', '2025-01-31T00:00', '2025-01-30T23:00:00+00:00'],
  ['America/New_York', '2025-01-31T22:00:00', '2025-02-01T03:00:00+00:00'],
])('in %s, --logical-date %s could mean two days, and is refused', async (timezone, date, local) => {
  const { call } = await setUp({ 'sqldag.yml': `timezone: ${timezone}`, 't.sql': '{{ ds }}' });
  const stderr = expect.stringContaining(local);
  expect(await call(`render t.sql --logical-date ${date}`)).toEqual({ status: 2, stdout: '', stderr });
});

describe('a param of an earlier call', () => {
  const files = {
    'sqldag.yml': 'params: { region: EU, days: 1 }',
    't.sql': '{{ params.region }} {{ params.days }}',
    'other.sql': 'SELECT 1',
  };

  test('is named by run and by render, which can print what run would send', async () => {
    const { server, call } = await setUp(files);
    expect((await call('run --task other --param region=US --param days=2')).stderr).not.toContain('Carried');
    expect(await call('render t.sql --param days=3')).toEqual({
      status: 0,
      stdout: 'EU 3',
      stderr: expect.stringMatching(/would send other SQL.*carries over region = "US"\. --continue/),
    });
    expect(await call('render t.sql --continue --param days=3')).toEqual({
      status: 0,
      stdout: 'US 3',
      stderr: expect.stringContaining('carries over region = "US"'),
    });
    expect((await call('run --task t')).stderr).toContain('Carried over from an earlier call: region = "US", days = 2');
    expect(server.batches.at(-1)).toBe('US 2');
  });

  test('is no news where it changes nothing', async () => {
    const { call } = await setUp(files);
    expect(await call('render t.sql --continue')).toMatchObject({ status: 2, stdout: '' });
    await call('run --task other --param region=US');
    expect((await call('render other.sql')).stderr).toBe('');
    expect((await call('render t.sql --param region=US')).stderr).toBe('');
  });
});
