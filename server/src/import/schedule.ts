// When a DAG runs: its start date, and the one schedule that a pipeline can have.

import { argumentsOf, parsePython } from './python-parser';
import { type Note, type Row, reporter } from './rows';
import { textOf } from './template';
import { refusalOf } from './validation';

export interface Timing {
  schedule?: string;
  start_date?: string;
  timezone?: string;
}

const DATE_PARTS = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond'];
/** Presets that Airflow takes under another name. */
const SYNONYMS = new Map([
  ['@annually', '@yearly'],
  ['@midnight', '@daily'],
]);

export function timingOf(dag: Row<'dag'>, schedules: Row<'schedule'>[], notes: Note[]): Timing {
  const report = reporter(notes, 'dag', dag.id);
  const written = dag.dag_start_date?.trim() ?? 'NULL';
  const start = startOf(written);
  const hasStart = start !== undefined && !refusalOf(start);
  if (!hasStart)
    report(`The start date ${written} is left out: it is no date such as (2025, 1, 31) that Airflow takes.`);

  let schedule: string | undefined;
  for (const { id, active, execute_at } of schedules) {
    const cron = cronOf(execute_at ?? 'NULL');
    const leaveOut = (why: string) => reporter(notes, 'schedule', id)(`'${cron}' is left out. ${why}`);
    const refusal = refusalOf({ schedule: cron, start_date: '2025-01-01' });
    if (active === false) leaveOut('It is not active.');
    else if (refusal) leaveOut(refusal);
    else if (!hasStart) leaveOut('A schedule needs a start date.');
    else if (schedule === undefined) schedule = cron;
    else if (schedule !== cron) leaveOut(`A DAG has one schedule, and '${schedule}' comes first.`);
  }
  if (schedule === undefined) report('It has no schedule, so it runs only when it is triggered.');
  return { schedule, ...(hasStart && start) };
}

function cronOf(text: string): string {
  const cron = text.trim().replace(/\s+/g, ' ');
  return cron.startsWith('@') ? (SYNONYMS.get(cron.toLowerCase()) ?? cron.toLowerCase()) : cron;
}

/** From the arguments of Python's `datetime`, or an ISO date. Whether that day exists is not checked. */
function startOf(text: string): Timing | undefined {
  if (/^\d{4}-\d\d-\d\d/.test(text)) return { start_date: text };
  const [statement] = parsePython(/^[\w.]*\s*\(/.test(text) ? `_${text}` : `_(${text})`).statements;
  if (statement?.value.kind !== 'call') return undefined;
  const named = argumentsOf(statement.value, [...DATE_PARTS, 'tzinfo']);
  const zone = named.get('tzinfo') ?? named.get('tz');
  const isUtc = zone === undefined || /^(None|([\w.]+\.)?(utc|UTC))$/.test(zone.source);
  const timezone = isUtc ? undefined : textOf(zone.kind === 'call' ? zone.args[0] : zone);
  const [year = '', month, day, hour, minute, second, microsecond] = DATE_PARTS.map((part) =>
    (named.get(part)?.source ?? '0').padStart(2, '0'),
  );
  const isKnown = (name: string) => DATE_PARTS.includes(name) || named.get(name) === zone;
  if ((!isUtc && !timezone) || ![...named.keys()].every(isKnown) || !/^\d+$/.test(microsecond ?? '')) return undefined;
  const time = ` ${hour}:${minute}:${second}`.replace(/:00$/, '').replace(/^ 00:00$/, '');
  return { start_date: `${year.padStart(4, '0')}-${month}-${day}${time}`, timezone };
}
