import { CONTEXT_JSON, contextOf, outcomeIn } from '../../jinja/context-support';
import type { Case } from './generate';

export interface Setting {
  name: string;
  /** The text of a context file. */
  context: string;
  schedule: string;
  timezone: string;
  previousLogicalDate?: string;
  /** The share of the templates that are rendered in it. */
  share: number;
}

export interface Outcome {
  expected?: string;
  error?: string;
  message?: string;
}

const DAILY = { schedule: '30 0 * * *', timezone: 'UTC' };
const NO_SUCCESS = { data_interval_start: null, data_interval_end: null, start_date: null, end_date: null };

export const SETTINGS: Setting[] = [
  {
    name: 'half an hour before Europe skips an hour',
    context: CONTEXT_JSON,
    ...DAILY,
    previousLogicalDate: '2024-03-30T00:30:00+00:00',
    share: 0.35,
  },
  {
    name: 'in the hour that New York repeats',
    context: changed({
      run_id: 'scheduled__2024-11-03T06:00:00+00:00',
      logical_date: '2024-11-03T06:00:00+00:00',
      data_interval_start: '2024-11-03T06:00:00+00:00',
      data_interval_end: '2024-11-04T06:00:00+00:00',
      start_date: '2024-11-04T06:00:01+00:00',
      try_number: 3,
    }),
    schedule: '0 7 * * *',
    timezone: 'Europe/Berlin',
    previousLogicalDate: '2024-11-02T06:00:00+00:00',
    share: 0.3,
  },
  {
    name: "a first, manual run on New Year's Eve",
    context: changed({
      run_id: 'manual__2024-12-31T23:59:58.000125+00:00',
      run_type: 'manual',
      logical_date: '2024-12-31T23:59:58.000125+00:00',
      data_interval_start: '2024-11-01T04:00:00+00:00',
      data_interval_end: '2024-12-01T05:00:00+00:00',
      start_date: '2025-01-01T00:00:00.500000+00:00',
      prev_success: NO_SUCCESS,
      conf: { table: 'Lines', lookback: 31, full_load: true, region: "Côte d'Azur" },
    }),
    schedule: '0 0 1 * *',
    timezone: 'America/New_York',
    share: 0.3,
  },
  {
    name: 'with no logical date',
    context: changed({
      run_id: 'manual__2024-04-01T00:30:00+00:00',
      run_type: 'manual',
      logical_date: null,
      data_interval_start: null,
      data_interval_end: null,
      conf: {},
    }),
    ...DAILY,
    share: 0.05,
  },
];

/** Every run of Airflow 2 has a logical date. */
export function settingsOf(release: string): Setting[] {
  return release.startsWith('2.') ? SETTINGS.slice(0, -1) : SETTINGS;
}

export function compare(release: string, setting: Setting, cases: Case[], results: Outcome[]) {
  const { timezone, previousLogicalDate } = setting;
  const context = contextOf(release, { timezone, previousLogicalDate }, setting.context);
  return cases.map((item, at) => {
    const ours: Outcome = outcomeIn(context, item.template, item.files);
    const airflow = results[at];
    return { verdict: verdictOf(ours, airflow), setting: setting.name, ...item, ours, airflow };
  });
}

function verdictOf(ours: Outcome, airflow: Outcome) {
  if (ours.error === 'unfaithful' || ours.error === 'limit') return airflow.error ? 'both fail' : 'refused';
  if (ours.error && airflow.error) return 'both fail';
  return ours.expected === airflow.expected ? 'same' : 'different';
}

/** Keys that come later win, so the text of the others, with its `1.0` and large integers, can stay as it is. */
function changed(changes: object): string {
  return `${CONTEXT_JSON.trimEnd().slice(0, -1)}, ${JSON.stringify(changes).slice(1)}`;
}
