import type { ConnectionFailure, RunEvent, RunnerRequest, TaskState } from '../../../server/src/run/events';
import type { TaskRun } from './history';
import type { Entry } from './messages';
import { type Job, startJob } from './runner';
import { LIMITS } from './transcript';

export interface Outcome {
  state: TaskState | 'cancelled';
  /** JSON text. */
  xcom?: string;
  failure?: ConnectionFailure;
}

export interface Execution extends Pick<Job, 'cancel' | 'kill'> {
  outcome: Promise<Outcome>;
}

/** Runs one task in the runner process and writes what comes back into `run`. */
export function execute(
  script: string,
  request: Omit<Extract<RunnerRequest, { type: 'run' }>, 'type' | 'maxRows'>,
  run: TaskRun,
  onChange: () => void,
): Execution {
  const outcome: Outcome = { state: 'running' };
  let cancelled = false;

  function record(event: RunEvent): void {
    if (event.event === 'run') {
      if (!isFinal(outcome.state)) outcome.state = event.state;
    } else if (event.event === 'task') {
      outcome.state = event.state;
      run.server = event.server ?? run.server;
      if (!cancelled && !isFinal(event.state)) run.state = event.state;
    } else {
      const { event: kind, task: _, ...fields } = event;
      run.transcript.add({ kind, ...fields } as Entry);
    }
  }

  const job = startJob(script, { type: 'run', maxRows: LIMITS.rowsPerResult, ...request }, (reply) => {
    if (reply.type === 'events') reply.events.forEach(record);
    else if (reply.type === 'rowsOmitted') run.transcript.add({ kind: 'rowsOmitted', rows: reply.rows });
    else if (reply.type === 'connectionFailed') outcome.failure = reply.failure;
    else if (reply.type === 'xcom') outcome.xcom = reply.value;
    onChange();
  });

  function conclude(ending: string): Outcome {
    if (!isFinal(outcome.state)) {
      const text = cancelled ? 'The cancel got no answer, so the connection was closed.' : ending;
      run.transcript.add({ kind: 'error', text, number: null, file: null, line: null });
      outcome.state = 'failed';
    }
    run.transcript.end();
    // A task that finished before the cancel reached it did succeed.
    return cancelled && outcome.state === 'failed' ? { state: 'cancelled' } : outcome;
  }

  return {
    outcome: job.ended.then(conclude),
    kill: job.kill,
    cancel() {
      cancelled = true;
      run.state = 'cancelling';
      job.cancel();
      onChange();
    },
  };
}

function isFinal(state: Outcome['state']): boolean {
  return state !== 'running' && state !== 'up_for_retry';
}
