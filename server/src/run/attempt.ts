import type { Rendering } from '../jinja';
import type { Task } from '../pipeline';
import { pulledTasks } from '../pipeline/pulled';
import { splitBatches } from '../tsql/batches';
import { placeError } from './error-place';
import type { RunEvent } from './events';
import { type BatchEnd, openSession, type Session, type Sink } from './session';
import type { TaskJob, TaskOutcome } from './task';
import { XCOM_ROWS, xcomCollector } from './xcom';

export type Attempt = Omit<TaskOutcome, 'unfaithful'>;

/** Node fires a longer timer at once. */
export const MAX_TIMER = 2 ** 31 - 1;

/** One try of a task: one login, its batches in order, and a check that it left no transaction open. */
export async function attempt(job: TaskJob, rendering: Rendering, emit: Sink<RunEvent>): Promise<Attempt> {
  const { pipeline, task, connection } = job;
  const { executionTimeout } = task.settings;
  const timeout = new AbortController();
  const timer = executionTimeout && setTimeout(() => timeout.abort(), Math.min(executionTimeout * 1000, MAX_TIMER));
  const signal = AbortSignal.any([job.signal, timeout.signal]);

  function fail(text: string): Attempt {
    emit(errorEvent(task, text));
    return { state: 'failed' };
  }

  function interrupted(ending: BatchEnd): Attempt {
    if (ending.end === 'lost') {
      return fail(`The connection was lost (${ending.cause}). Results are incomplete; what was committed stays.`);
    }
    // The server's errors have said why.
    if (ending.end !== 'cancelled') return { state: 'failed' };
    const why = job.signal.aborted
      ? 'The task was cancelled.'
      : `The task was stopped at its execution_timeout of ${executionTimeout}s.`;
    const doubt = 'The server did not confirm it, so the connection was closed. The statement may still be running.';
    return fail(ending.confirmed ? why : `${why} ${doubt}`);
  }

  async function runBatches(session: Session): Promise<Attempt> {
    const xcom = xcomCollector();
    for (const batch of splitBatches(rendering.sql)) {
      for (let sent = 0; sent < batch.repeat; sent++) {
        const ending = await session.execute(batch.text, (event) => {
          xcom.see(event);
          const { event: kind, ...fields } =
            event.event === 'error' ? placeError(pipeline, rendering, batch, event) : event;
          return emit({ event: kind, task: task.id, ...fields } as RunEvent);
        });
        if (ending.end !== 'done') return interrupted(ending);
      }
    }
    const rollback = await session.rollBack();
    if (rollback.wasOpen) return fail('The task left a transaction open, so it was rolled back. Is a COMMIT missing?');
    if (rollback.end === 'failed') return fail('The server would not say whether the task left a transaction open.');
    if (rollback.end !== 'done') return interrupted(rollback);
    if (xcom.rowCount() > XCOM_ROWS && pulledTasks(pipeline).has(task.id)) {
      return fail(
        `Another task pulls this task's XCom, which holds up to ${XCOM_ROWS} rows, but its last result set has ${xcom.rowCount()}.`,
      );
    }
    return { state: 'success', xcom: xcom.json() };
  }

  try {
    const opened = await openSession(connection, signal);
    if ('failure' in opened) {
      if (signal.aborted) return interrupted({ end: 'cancelled', confirmed: true });
      return { ...fail(opened.failure.text), failure: opened.failure };
    }
    // After an error or a cancel, closing is what rolls back an open transaction.
    return await runBatches(opened.session).finally(opened.session.close);
  } finally {
    clearTimeout(timer);
  }
}

/** An error that is ours, not the server's, and has no place in a file. */
export function errorEvent(task: Pick<Task, 'id'>, text: string): Extract<RunEvent, { event: 'error' }> {
  return { event: 'error', task: task.id, text, number: null, file: null, line: null };
}
