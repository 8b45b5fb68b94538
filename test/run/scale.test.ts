// A run's work must grow with its tasks and no faster. These count the work; the benchmark times it.
import { afterEach, expect, test, vi } from 'vitest';
import * as jinja from '../../server/src/jinja';
import * as history from '../../server/src/run/history/records';
import { planRun } from '../../server/src/run/plan/plan';
import { createScheduler } from '../../server/src/run/scheduler/scheduler';
import * as rules from '../../server/src/run/scheduler/trigger-rules';
import { folderWith } from '../support/cli';
import { pipelineOf } from '../support/fixture';
import { numbers, runFolder, scripted } from './support';

afterEach(() => vi.restoreAllMocks());

const each = (count: number, file: (at: number) => string[]) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => file(at)));

const TASKS = 2000;

test.each([
  ['a chain', (at) => [`${at}_t.sql`, '']],
  ['independent tasks', (at) => [`t${at}.sql`, '']],
  ['two stages', (at) => [`${at % 2 ? '1_a' : '2_b'}/t${at}.sql`, '']],
])('%s: the plan holds each task a few times, and the scheduler judges it a few times', (_, file) => {
  const { nodes } = planRun(pipelineOf(each(TASKS, file)), { kind: 'all' });
  expect([...new Set(nodes.flatMap(({ upstream }) => upstream))].flat().length).toBeLessThan(TASKS);

  const judged = vi.spyOn(rules, 'evaluateTriggerRule');
  const scheduler = createScheduler(nodes, { parallel: 4, whole: true });
  const steps = scheduler.begin();
  for (const { step, task } of steps) if (step === 'start') steps.push(...scheduler.tried(task, { state: 'success' }));
  expect(steps).toHaveLength(2 * TASKS + 1);
  expect(judged.mock.calls.length).toBeGreaterThanOrEqual(TASKS);
  expect(judged.mock.calls.length).toBeLessThanOrEqual(3 * TASKS);
});

test('a try reads only the XComs that it pulls', async () => {
  const server = await scripted();
  server.on('SELECT', numbers(1));
  const pull = (at: number) => `{{ (ti.xcom_pull(task_ids='t${at}')[0].n ~ 'x') | sql }}`;
  const folder = folderWith(each(40, (at) => [`t${at}.sql`, at ? `SELECT ${pull(at - 1)}` : 'SELECT 0']));
  const parsed = vi.spyOn(jinja, 'parseData');
  expect(await runFolder(folder, server.connection)).toMatchObject({ state: 'success' });
  expect(parsed.mock.calls.filter(([json]) => json === '[{"n": 0}]')).toHaveLength(39);
});

test('failures of one turn share one write of their counts', async () => {
  const branch = '/* sqldag\nfailure_threshold: 1\nbranch: { param: p, cases: { known: [] } }\n*/';
  const folder = folderWith({ ...each(40, (at) => [`t${at}.sql`, branch]), 'sqldag.yml': 'params: { p: unknown }' });
  const written = vi.spyOn(history, 'writeJson');
  expect(await runFolder(folder, undefined)).toMatchObject({ state: 'success' });
  const writes = written.mock.calls.filter(([file]) => file.endsWith('failures.json'));
  expect(writes.map(([, { counts }]) => counts.length)).toEqual([40]);
});
