import type { RunContext } from '../pipeline/model';

/** Each task's new XCom as JSON, or undefined if it gave none. */
export type NewXcoms = Map<string, string | undefined>;

/** As in Airflow, running a task drops its earlier XComs, whether or not it gives a new one. */
export function withXcoms(xcoms: RunContext['xcoms'], replaced: NewXcoms): RunContext['xcoms'] {
  const kept = Object.entries(xcoms).filter(([task]) => !replaced.has(task));
  const added = [...replaced].flatMap(([task, json]) => (json === undefined ? [] : [[task, { return_value: json }]]));
  return Object.fromEntries([...kept, ...added]);
}
