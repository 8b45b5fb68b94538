import type { RunContext } from '../../../server/src/pipeline/model';

/** Each task's new XCom, or undefined if it gave none. */
export type NewXcoms = Map<string, string | undefined>;

/** As in Airflow, running a task again drops the XComs of its last try, whether or not it gives a new one. */
export function withXcoms(xcoms: RunContext['xcoms'], values: NewXcoms): RunContext['xcoms'] {
  const kept = Object.entries(xcoms).filter(([task]) => !values.has(task));
  const added = [...values].flatMap(([task, value]) => (value === undefined ? [] : [[task, { return_value: value }]]));
  return Object.fromEntries([...kept, ...added]);
}
