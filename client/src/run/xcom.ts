import type { RunContext } from '../../../server/src/pipeline/model';

/** As in Airflow, running a task again drops the XComs of its last try, whether or not it gives a new one. */
export function withXcom(xcoms: RunContext['xcoms'], task: string, value: string | undefined): RunContext['xcoms'] {
  const { [task]: _, ...others } = xcoms;
  return value === undefined ? others : { ...others, [task]: { return_value: value } };
}
