// The hover of the manifest's schedule.
import cronstrue from 'cronstrue';
import { DateTime } from 'luxon';
import { comingIntervals, type DagSettings, MANIFEST, type Timetable, timetable, whyNotCron } from '../config';
import type { Pipeline } from '../project';
import { touches } from './cursor';
import { type Hover, paragraphs, plainText, table } from './markdown';
import type { FileOffset } from './snapshot';

const RUNS_SHOWN = 5;

/** `now` is in milliseconds since 1970. */
export function scheduleHover(pipeline: Pipeline, { file, offset }: FileOffset, now: number): Hover | undefined {
  const { settings } = pipeline;
  const yaml = file === MANIFEST ? pipeline.yaml(file) : undefined;
  // A schedule that Airflow would refuse has its error, and no runs to promise.
  if (!yaml || !settings.schedule || whyNotCron(settings.schedule, settings.airflow)) return undefined;
  const span = { start: yaml.keyAt(['schedule']).span.start, end: yaml.valueAt(['schedule']).span.end };
  return touches(span, offset) ? { span, markdown: describe(settings.schedule, settings, now) } : undefined;
}

function describe(schedule: string, { timezone: zone, startDate, catchup }: DagSettings, now: number): string {
  const words = `**${plainText(inWords(schedule))}** (${plainText(zone)})`;
  if (!startDate) return paragraphs(words, 'It needs a `start_date` to run.');

  const times = timetable(schedule, zone);
  const start = DateTime.fromISO(startDate, { zone }).toMillis();
  const rows = comingIntervals(times, start, now, RUNS_SHOWN).map(({ start, end }) => [
    format(end, zone, 'ccc yyyy-MM-dd HH:mm'),
    `${format(start, zone)} to ${format(end, zone)}`,
    dsOf(start),
  ]);
  return paragraphs(
    words,
    table(['Next runs', 'Data interval', '`ds`'], rows),
    `A run starts when its interval ends. \`ds\` is the date${zone === 'UTC' ? '' : ', in UTC,'} on which the interval begins.`,
    backlog(times, start, now, catchup),
  );
}

/** Airflow runs on a day that matches either day field, which cronstrue's one sentence leaves unclear. */
function inWords(schedule: string): string {
  const fields = schedule.split(' ');
  const say = (cron: string[]) => cronstrue.toString(cron.join(' '), { use24HourTimeFormat: true, verbose: true });
  if (fields[2] === '*' || fields[4] === '*') return say(fields);
  const onWeekdays = say(fields.with(2, '*')).replace(', only on ', ', on every ');
  return `${say(fields.with(4, '*'))}; and also ${onWeekdays.replace(/^./, (first) => first.toLowerCase())}`;
}

/** What Airflow does about the intervals that have ended already. */
function backlog({ atOrAfter, atOrBefore, next, previous }: Timetable, start: number, now: number, catchup: boolean) {
  const first = atOrAfter(start);
  if (next(first) > now) return 'The first of these is the first run: no interval begins before `start_date`.';
  return catchup
    ? `\`catchup\` is on: once unpaused, Airflow first runs every interval that it has missed, from \`ds\` ${dsOf(first)}.`
    : `\`catchup\` is off: once unpaused, Airflow first runs only the latest interval that it has missed, now \`ds\` ${dsOf(previous(atOrBefore(now)))}.`;
}

function dsOf(time: number): string {
  return format(time, 'utc', 'yyyy-MM-dd');
}

function format(time: number, zone: string, pattern = 'yyyy-MM-dd HH:mm'): string {
  return DateTime.fromMillis(time, { zone, locale: 'en' }).toFormat(pattern);
}
