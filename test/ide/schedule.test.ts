// The times here are those that Airflow 3.3's CronDataIntervalTimetable gives.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { dataInterval } from '../../server/src/config/schedule/runs';
import { scheduleHover } from '../../server/src/ide/schedule';
import { fixture } from '../support/fixture';
import { ROOT } from '../support/prerequisites';

function hover(schedule: string, rest = 'start_date: 2025-01-01', now = '2025-03-05T12:00:00Z') {
  const { pipeline, cursor } = fixture({ 'sqldag.yml': `schedule: "$0${schedule}"\n${rest}\n`, 'a.sql': 'SELECT 1' });
  return scheduleHover(pipeline, cursor, Date.parse(now))?.markdown.replace(/\\|&emsp;/g, '');
}
const runs = (markdown: string) => markdown.match(/(?<=^\| )\w{3} \d[^|]*\d/gm);

test('the schedule is said in words, with the next runs and their intervals', () => {
  const text = hover('0 6 * * *');
  expect(text).toContain('**At 06:00, every day** (UTC)');
  expect(text).toContain('| Thu 2025-03-06 06:00 | 2025-03-05 06:00 to 2025-03-06 06:00 | 2025-03-05 |');
  expect(runs(text)).toHaveLength(5);
  expect(text).toMatch(/`catchup` is off.*`ds` 2025-03-04/);
  expect(hover('@weekly')).toContain('At 00:00, only on Sunday');
});

test('runs are in the time zone, and ds is in UTC', () => {
  const text = hover('0 6 * * *', 'start_date: 2025-01-01\ntimezone: Asia/Tokyo');
  expect(text).toContain('| Thu 2025-03-06 06:00 | 2025-03-05 06:00 to 2025-03-06 06:00 | 2025-03-04 |');
});

test('a day of the month and a weekday add up', () => {
  const text = hover('0 6 12 * 1');
  expect(text).toContain('At 06:00, on day 12 of the month; and also at 06:00, on every Monday');
  expect(runs(text).slice(0, 3)).toEqual(['Mon 2025-03-10 06:00', 'Wed 2025-03-12 06:00', 'Mon 2025-03-17 06:00']);
});

test('the first run ends the first whole interval after start_date', () => {
  const text = hover('0 6 * * *', 'start_date: 2025-06-01 07:00');
  expect(runs(text)[0]).toBe('Tue 2025-06-03 06:00');
  expect(text).toContain('is the first run');
  expect(runs(hover('0 6 * * *', 'start_date: 2025-06-01 06:00'))[0]).toBe('Mon 2025-06-02 06:00');
  expect(hover('0 6 * * *', '')).toContain('needs a `start_date`');
});

test('catchup goes back to start_date', () => {
  expect(hover('0 6 * * 1', 'start_date: 2025-01-01\ncatchup: true')).toMatch(/`catchup` is on.*`ds` 2025-01-06/);
});

test('only the schedule has this hover, and only a valid one', () => {
  expect(hover('every day')).toBeUndefined();
  const { pipeline, cursor } = fixture({ 'sqldag.yml': 'schedule: "@daily"\nstart_date: $02025-01-01' });
  expect(scheduleHover(pipeline, cursor, 0)).toBeUndefined();
});

test.each(['0 6 1-31 * 1', '0 6-6 * * *', '0 6 * * 1/2', '0 6 * * 5L', '0 6 1 * 1#2', '0 6 30 2 1'])(
  'no runs are promised for %s, which is an error',
  (schedule) => expect(hover(schedule)).toBeUndefined(),
);

test.each(['0 6 L * 1', '0 6 * * 1#2', '0 6 29 2 *', '0 6 * JUL MON-FRI'])('%s is a schedule', (schedule) => {
  expect(hover(schedule)).toContain('Next runs');
});

test.each([
  ['a skipped time comes an hour later', '30 2 * * *', '2025-03-08T07:30', '2025-03-09T07:30'],
  ['a repeated time is the second', '30 1 * * *', '2025-11-01T05:30', '2025-11-02T06:30'],
  ['every hour is every hour', '0 * * * *', '2025-11-02T05:00', '2025-11-02T06:00'],
])('when the clocks change, %s', (_, schedule, start, end) => {
  const { settings } = fixture({ 'sqldag.yml': `schedule: "${schedule}"\ntimezone: America/New_York` }).pipeline;
  expect(dataInterval(settings, `${start}:00+00:00`)).toEqual([`${start}:00+00:00`, `${end}:00+00:00`]);
});

test("the words' library is in the language server, and not in the command", () => {
  const dist = path.join(ROOT, 'dist');
  const files = fs.readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.js'));
  const hasIt = (file: string) => fs.readFileSync(path.join(dist, file), 'utf8').includes('minutes past the hour');
  expect(files.filter(hasIt)).toEqual([expect.stringMatching(/^(server\.js$|chunks)/)]);
});

test.each([
  ['6h', '', /\*\*Every 6 hours\*\*.*\| Wed 2025-03-05 18:00 \| 2025-03-05 12:00 to 2025-03-05 18:00 .*from 1970/s],
  ['1d', 'airflow: "2.7"', /\*\*Every day\*\*.*Thu 2025-03-06 12:00.*when the DAG is unpaused/s],
  ['1mo', '', /depends on the version of Airflow/],
  ['1mo', 'catchup: true', /\| Tue 2025-04-01 00:00 \| 2025-03-01 00:00 to .*from `ds` 2025-01-01/s],
  [
    '0 6 * * *',
    'timetable: trigger',
    /\| Thu 2025-03-06 06:00 \| 2025-03-06 \|.*on which a run starts.*now `ds` 2025-03-05/s,
  ],
  ['@daily', 'end_date: 2025-03-05', /\| 2025-03-05 \|\n\nNo other run is to come before `end_date`/],
  ['@daily', 'end_date: 2025-02-01', /\(UTC\)\n\nNo run is to come/],
  ['@once', '', /as soon as the DAG is unpaused, with `ds` 2025-01-01/],
  ['@continuous', '', /as soon as each run ends/],
])('the hover of %s with %j', (schedule, rest, expected) => {
  expect(hover(schedule, `start_date: 2025-01-01\n${rest}`)).toMatch(expected);
});

test('assets are said in words, with the URI of each table', () => {
  const manifest = 'sche$0dule: { any: [a, { tables: [dw.Orders, dw.Items] }], time: 6h }\nstart_date: 2025-01-01';
  const { pipeline, cursor } = fixture({ 'sqldag.yml': manifest });
  expect(scheduleHover(pipeline, cursor, 0).markdown.replace(/\\|&emsp;/g, '')).toMatch(
    /Every 6 hours.*Also after each update of a or \(dw.Orders and dw.Items\).*x-mssql:\/\/mssql_default\/dw\/items.*no `ds`/s,
  );
});
