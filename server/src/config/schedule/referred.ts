// A schedule that Airflow reads as it parses the DAG, as a preview or a local run has it.
import { memoized, weaklyMemoized } from '../../base';
import { resolveReference } from '../references';
import type { DagSettings } from '../settings';
import { cronFields, isCron } from './cron';
import type { TimeSchedule } from './types';

/** The same settings unless these variables give the schedule. runtime/schedules.py has Airflow's side. */
export function withScheduleRead(settings: DagSettings, variables: Map<string, string>): DagSettings {
  const time = settings.schedule?.time;
  if (time?.kind !== 'reference') return settings;
  const read = resolveReference(time.value, Object.fromEntries(variables));
  const text = 'value' in read ? (read.value ?? '') : undefined;
  return typeof text === 'string' ? withText(settings)(text) : settings;
}

const withText = weaklyMemoized((settings: DagSettings) =>
  memoized((text: string): DagSettings => {
    const { time, assets } = settings.schedule ?? {};
    const withTime = (time?: TimeSchedule) => ({ ...settings, schedule: { time, assets } });
    if (!text) return withTime();
    if (text === '@once' || text === '@continuous') return withTime({ kind: text === '@once' ? 'once' : 'continuous' });
    const isTrigger = time?.kind === 'reference' && time.isTrigger;
    return isCron(text) ? withTime({ kind: 'cron', cron: cronFields(text), isTrigger }) : settings;
  }),
);
