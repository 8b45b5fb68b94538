import type { Rendering } from '../../jinja';
import {
  type BatchEnd,
  type CancelEffect,
  type ConnectionFailure,
  openSession,
  type Sink,
  type SqlSession,
} from '../../sqlserver';
import { splitBatches } from '../../tsql';
import { errorEvent, type RunEvent } from '../events';
import { collect, type TaskResults } from '../results';
import { errorLocator } from './error-position';
import type { TaskJob } from './job';

/** Without `results` it failed, and its events have said why. */
export type ScriptOutcome = { results: TaskResults } | { failure?: ConnectionFailure; cancelled?: CancelEffect };

/** Node fires a longer timer at once. */
export const MAX_TIMER = 2 ** 31 - 1;

const EFFECTS: Record<CancelEffect, string> = {
  stopped: 'What it had committed stays, which may include the statement under way.',
  too_late: 'That came too late for the batch under way, which the server ran to its end. What it committed stays.',
  unconfirmed:
    'The server did not confirm it, so the connection was closed. The batch may still be running, and commit.',
};

/** Sends a script: one login, its batches in order, and a check that it left no transaction open. */
export async function sendScript(job: TaskJob, rendering: Rendering, emit: Sink<RunEvent>): Promise<ScriptOutcome> {
  const { task, connection } = job;
  const { executionTimeout, dateFormat } = task.settings;
  const timeout = new AbortController();
  const timer = executionTimeout && setTimeout(() => timeout.abort(), Math.min(executionTimeout * 1000, MAX_TIMER));
  const signal = AbortSignal.any([job.signal, timeout.signal]);
  let hasSent = false;

  function fail(text: string): ScriptOutcome {
    emit(errorEvent(task, text));
    return {};
  }

  function interrupted(ending: BatchEnd): ScriptOutcome {
    if (ending.end === 'lost') {
      return fail(`The connection was lost (${ending.cause}). Results are incomplete; what was committed stays.`);
    }
    // The server's errors have said why.
    if (ending.end !== 'cancelled') return {};
    const why = job.signal.aborted
      ? 'The task was cancelled.'
      : `The task was stopped at its execution_timeout of ${executionTimeout}s.`;
    fail(`${why} ${hasSent ? EFFECTS[ending.effect] : 'Nothing was sent.'}`);
    return job.signal.aborted ? { cancelled: ending.effect } : {};
  }

  async function runBatches(session: SqlSession): Promise<ScriptOutcome> {
    const results: TaskResults = { sets: 0, rows: 0 };
    const placeError = errorLocator(job, rendering);
    for (const batch of splitBatches(rendering.sql)) {
      for (let sent = 0; sent < batch.repeat; sent++) {
        hasSent ||= !signal.aborted;
        const ending = await session.execute(batch.text, (event) => {
          collect(results, event);
          // Spreading would cost more than all else that is done for a row.
          if (event.event === 'row') return emit({ event: 'row', task: task.id, values: event.values });
          const { event: kind, ...fields } = event.event === 'error' ? placeError(batch, event) : event;
          return emit({ event: kind, task: task.id, ...fields } as RunEvent);
        });
        if (ending.end !== 'done') return interrupted(ending);
      }
    }
    const rollback = await session.rollBack();
    if (rollback.wasOpen) return fail('The task left a transaction open, so it was rolled back. Is a COMMIT missing?');
    if (rollback.end === 'failed') return fail('The server would not say whether the task left a transaction open.');
    if (rollback.end !== 'done') return interrupted(rollback);
    return { results };
  }

  try {
    const opened = await openSession({ ...connection, dateFormat }, signal);
    if ('failure' in opened) {
      if (signal.aborted) return interrupted({ end: 'cancelled', effect: 'stopped' });
      return { ...fail(opened.failure.text), failure: opened.failure };
    }
    // After an error or a cancel, closing is what rolls back an open transaction.
    return await runBatches(opened.session).finally(opened.session.close);
  } finally {
    clearTimeout(timer);
  }
}
