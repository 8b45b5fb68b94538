// The data intervals of a generated DAG in each Airflow, against those of the preview.
import path from 'node:path';
import { expect, test } from 'vitest';
import { exactRendering } from '../../server/src/analysis/prepare';
import { isoSeconds } from '../../server/src/config/schedule/dates';
import type { Pipeline } from '../../server/src/project/pipeline';
import { folderWith, sqldag } from '../support/cli';
import { pipelineOf, RUN } from '../support/fixture';
import { describeEachAirflow, generateEach, useProbe } from './probe';

const TEMPLATE = '{{ logical_date | ts }} {{ data_interval_start | ts }} {{ data_interval_end | ts }}';
const MINUTE = 60_000;

type Start = [timezone: string, day: string];
/** The day before a change of the clocks: forward and back, and at midnight. */
const CHANGES: Start[] = [
  ['Europe/Berlin', '2024-03-30'],
  ['Europe/Berlin', '2024-10-26'],
  ['America/Havana', '2025-03-08'],
  ['America/Havana', '2025-11-01'],
];
/** Airflow's own hourly schedule gets stuck at such a change. */
const BY_HALF_AN_HOUR: Start = ['Australia/Lord_Howe', '2024-04-06'];
const STEADY: Start = ['Asia/Kolkata', '2024-02-28'];

function filesOf(schedule: string, timezone: string, start_date: string, dag_id = 'demo') {
  return { 'sqldag.yml': JSON.stringify({ dag_id, schedule, timezone, start_date }), 'a.sql': TEMPLATE };
}

function preview(pipeline: Pipeline, logicalDate: string): string {
  return exactRendering(pipeline, pipeline.tasks.get('a'), { ...RUN, logicalDate }).rendering.sql;
}

await describeEachAirflow((airflow) => {
  const probe = useProbe(airflow, 'dag_probe');

  async function load(all: Pipeline[]) {
    const folder = folderWith({});
    generateEach(all, { out: folder });
    expect((await probe.ask('load', { folder })).errors).toEqual([]);
  }

  /** Of the first `count` scheduled runs, and of manual ones over two days, those whose interval isn't the preview's. */
  async function differences(schedules: string[], starts: Start[], count: number) {
    const all = schedules
      .flatMap((schedule) => starts.map((start) => [schedule, ...start] as const))
      .map((settings, at) => pipelineOf(filesOf(...settings, `dag_${at}`)));
    await load(all);
    const found = [];
    for (const pipeline of all) {
      const { dagId: dag_id, settings } = pipeline;
      // Seven minutes past is on no schedule.
      const times = [12, 22, 23, 24, 25, 26, 28, 29, 30, 48].map((hours) =>
        isoSeconds(new Date(Date.parse(`${settings.startDate}Z`) + (hours * 60 + 7) * MINUTE)),
      );
      const scheduled = await probe.ask('scheduled_intervals', { dag_id, count, catchup: true });
      const manual = await probe.ask('manual_intervals', { dag_id, times });
      for (const run of [...scheduled.map((it) => [it[0], ...it]), ...manual.map((it, at) => [times[at], ...it])]) {
        const [theirs, ours] = [run.join(' '), preview(pipeline, run[0])];
        if (ours !== theirs) found.push({ schedule: settings.schedule, timezone: settings.timezone, theirs, ours });
      }
    }
    return found;
  }

  test('a schedule for once a day, or less, has the intervals of the preview', async () => {
    const schedules = ['0 6 * * *', '30 2 * * *', '@daily', '15 0 * * 0', '0 6 L * *'];
    expect(await differences(schedules, [...CHANGES, BY_HALF_AN_HOUR, STEADY], 3)).toEqual([]);
  });

  test('so has one for every hour', async () => {
    expect(await differences(['@hourly', '10,40 * * * *'], [...CHANGES, STEADY], 56)).toEqual([]);
  });

  test('and one for some hours, but on Airflow 2.7 not where the clocks change', async () => {
    const schedules = ['0 6,18 * * *', '0 */2 * * *', '0,30 1-3 * * *'];
    const isOld = airflow.version.startsWith('2.7.');
    expect(await differences(schedules, isOld ? [STEADY] : [...CHANGES, STEADY], 16)).toEqual([]);
    if (!isOld) return;
    // It keeps the twelve hours, and so runs at 7:00.
    expect((await differences(['0 6,18 * * *'], CHANGES.slice(0, 1), 2))[0]).toMatchObject({
      theirs: expect.stringMatching(/ 2024-03-30T17:00:00\S+ 2024-03-31T05:00:00/),
      ours: expect.stringMatching(/ 2024-03-30T17:00:00\S+ 2024-03-31T04:00:00/),
    });
  });

  test('`sqldag render` has the interval of the latest run, or of --logical-date', async () => {
    const files = filesOf('30 6 * * *', 'Europe/Berlin', '2024-03-30');
    await load([pipelineOf(files)]);
    const render = async (...args: string[]) =>
      (await sqldag(['render', path.join(folderWith(files), 'a.sql'), ...args])).stdout;
    const runs = async (catchup: boolean) =>
      (await probe.ask('scheduled_intervals', { dag_id: 'demo', count: 1, catchup })).map(
        ([start, end]) => `${start} ${start} ${end}`,
      );

    // The latest run may change meanwhile.
    const [before, latest, after] = [await runs(false), await render(), await runs(false)];
    expect([...before, ...after]).toContain(latest);
    const first = '2024-03-30T05:30:00+00:00 2024-03-30T05:30:00+00:00 2024-03-31T04:30:00+00:00';
    expect([await render('--logical-date', '2024-03-30T06:30'), ...(await runs(true))]).toEqual([first, first]);
  });
});
