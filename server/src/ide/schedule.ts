// The hover of the manifest's schedule.
import cronstrue from 'cronstrue';
import { DateTime } from 'luxon';
import { listed } from '../base';
import {
  type Anchor,
  type AssetCondition,
  assetsIn,
  type DagSettings,
  instantOf,
  intervalInWords,
  isPeriodic,
  lacksStartDate,
  MANIFEST,
  type Periodic,
  scheduledRuns,
  type TimeSchedule,
  whyNotCron,
  zoneOf,
} from '../config';
import type { Pipeline } from '../project';
import { touches } from './cursor';
import { type Hover, paragraphs, plainText, table } from './markdown';
import type { FileOffset } from './snapshot';

const RUNS_SHOWN = 5;

const COUNTED_FROM: Record<Anchor, string> = {
  start_date: 'The times count from `start_date`, in UTC.',
  midnight: 'With `catchup` off, the times count from 1970-01-01 UTC, unless the DAG has kept up since `start_date`.',
  unpausing: 'With `catchup` off, the times count from when the DAG is unpaused. These are for now.',
  unsure:
    'With `catchup` off, the day depends on the version of Airflow and on when the DAG is unpaused. A cron expression such as `0 0 1 * *` fixes it.',
};

/** `now` is in milliseconds since 1970. */
export function scheduleHover(pipeline: Pipeline, { file, offset }: FileOffset, now: number): Hover | undefined {
  const { settings } = pipeline;
  const yaml = file === MANIFEST ? pipeline.yaml(file) : undefined;
  if (!yaml || !settings.schedule) return undefined;
  const { time, assets } = settings.schedule;
  // A schedule that Airflow would refuse has its error, and no runs to promise.
  if (time?.kind === 'cron' && whyNotCron(time.cron, settings.airflow)) return undefined;
  const key = yaml.dataAt(['schedule']) == null ? 'timetable' : 'schedule';
  const span = { start: yaml.keyAt([key]).span.start, end: yaml.valueAt([key]).span.end };
  if (!touches(span, offset)) return undefined;
  const needsStart = lacksStartDate(settings, yaml);
  const markdown = paragraphs(
    time && describeTime(time, settings, needsStart, now),
    assets && describeAssets(assets, settings, time !== undefined),
  );
  return { span, markdown };
}

function describeTime(time: TimeSchedule, settings: DagSettings, needsStart: boolean, now: number): string {
  const { timezone, startDate } = settings;
  if (time.kind === 'custom') return 'Only Airflow knows when this timetable runs.';
  if (time.kind === 'reference') return 'Airflow reads this schedule as it parses the DAG, so only it knows the runs.';
  const words = `**${plainText(inWords(time))}** (${plainText(timezone)})`;
  if (needsStart) return paragraphs(words, 'It needs a `start_date` to run.');
  if (isPeriodic(time)) return paragraphs(words, describeRuns(time, settings, now));
  if (time.kind === 'continuous')
    return paragraphs(words, "A run's interval reaches from the end of the last to its start.");
  const start = startDate === undefined ? now : instantOf(startDate, timezone);
  const when = start > now ? `at ${format(start, timezone)}` : 'as soon as the DAG is unpaused';
  return paragraphs(words, `It runs ${when}, with \`ds\` ${dsOf(start)}.`);
}

function describeRuns(periodic: Periodic, settings: DagSettings, now: number): string {
  const { timezone: zone, catchup } = settings;
  const { anchor, coming, first, latest, hasMissed, hasEnded } = scheduledRuns(settings, periodic, now);
  if (anchor === 'unsure') return COUNTED_FROM.unsure;
  const { isTrigger } = periodic;
  const rows = coming(RUNS_SHOWN).map(({ start, end }) => [
    format(end, zone, 'ccc '),
    ...(isTrigger ? [] : [`${format(start, zone)} to ${format(end, zone)}`]),
    dsOf(start),
  ]);
  const [inUtc, missed] = [zone === 'UTC' ? '' : ', in UTC,', isTrigger ? 'time' : 'interval'];
  const backlog = (): string | undefined => {
    if (first === undefined) return undefined;
    if (!hasMissed)
      return rows.length ? 'The first of these is the first run: none begins before `start_date`.' : undefined;
    if (catchup)
      return `\`catchup\` is on: once unpaused, Airflow first runs every ${missed} that it has missed, from \`ds\` ${dsOf(first)}.`;
    if (hasEnded) return undefined;
    return `\`catchup\` is off: once unpaused, Airflow first runs only the latest ${missed} that it has missed, now \`ds\` ${dsOf(latest)}.`;
  };
  return paragraphs(
    rows.length > 0 && table(['Next runs', ...(isTrigger ? [] : ['Data interval']), '`ds`'], rows),
    rows.length < RUNS_SHOWN && `No ${rows.length ? 'other run' : 'run'} is to come before \`end_date\`.`,
    isTrigger
      ? `\`ds\` is the date${inUtc} on which a run starts. Its data interval is just that moment.`
      : `A run starts when its interval ends. \`ds\` is the date${inUtc} on which the interval begins.`,
    anchor && COUNTED_FROM[anchor],
    backlog(),
  );
}

function describeAssets(assets: AssetCondition, { airflow }: DagSettings, hasTime: boolean): string {
  const tables = assetsIn(assets).flatMap((one) => (one.kind === 'uri' && one.table ? [[one.table, one.uri]] : []));
  return paragraphs(
    `**${hasTime ? 'Also after' : 'After'} each update of ${plainText(conditionInWords(assets))}**`,
    tables.length > 0 &&
      table(
        ['Table', 'Asset'],
        tables.map((row) => row.map(plainText)),
      ),
    airflow.major < 3
      ? "Such a run's `ds` is the date of the update, and its data interval spans those of the runs that made the updates."
      : 'Such a run has no logical date, and so no `ds` or data interval. `dag_run.run_after` is its time.',
  );
}

function conditionInWords(condition: AssetCondition, isInner = false): string {
  if (condition.kind === 'uri') return condition.table ?? condition.name ?? condition.uri;
  if (condition.kind === 'name') return condition.name;
  if (condition.kind === 'custom') return String(condition.value instanceof Map && [...condition.value.values()][0]);
  const parts = condition.of.map((one) => conditionInWords(one, true));
  const words = listed(parts, condition.kind === 'all' ? 'and' : 'or');
  return isInner ? `(${words})` : words;
}

/** Airflow runs on a day that matches either day field, which cronstrue's one sentence leaves unclear. */
function inWords(time: Exclude<TimeSchedule, { kind: 'custom' | 'reference' }>): string {
  if (time.kind === 'once') return 'Once';
  if (time.kind === 'continuous') return 'Again as soon as each run ends';
  if (time.kind === 'interval') return `Every ${intervalInWords(time.text).replace(/^1 (?=\w+$)/, '')}`;
  const fields = time.cron.split(' ');
  const say = (cron: string[]) => cronstrue.toString(cron.join(' '), { use24HourTimeFormat: true, verbose: true });
  if (fields[2] === '*' || fields[4] === '*') return say(fields);
  const onWeekdays = say(fields.with(2, '*')).replace(', only on ', ', on every ');
  return `${say(fields.with(4, '*'))}; and also ${onWeekdays.replace(/^./, (first) => first.toLowerCase())}`;
}

function dsOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

function format(time: number, timezone: string, before = ''): string {
  const pattern = `${before}yyyy-MM-dd HH:mm${time % 60_000 ? ':ss' : ''}`;
  return DateTime.fromMillis(time, { zone: zoneOf(timezone), locale: 'en' }).toFormat(pattern);
}
