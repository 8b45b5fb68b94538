import { setTimeout as sleep } from 'node:timers/promises';
import { type Diagnostic, type Pipeline, prepareRun, type RunContext, type Task, templateContext } from '../pipeline';
import { type Attempt, attempt, errorEvent, MAX_TIMER } from './attempt';
import { describeServer } from './connections';
import type { Connection, ConnectionFailure, RunEvent } from './events';
import { maskedSink } from './mask';
import type { Sink } from './session';

export interface TaskJob {
  pipeline: Pipeline;
  task: Task;
  context: RunContext;
  connection: Connection;
  /** Stops the statement on the server, and any further try. */
  signal: AbortSignal;
}

export interface TaskOutcome {
  state: 'success' | 'failed';
  /** JSON text; absent when the task failed or had no result set. */
  xcom?: string;
  /** Set when the last try could not log in. */
  failure?: ConnectionFailure;
  /** It was not sent, because its template can't be previewed faithfully. */
  unfaithful?: boolean;
}

/** Airflow's default. */
const RETRY_SECONDS = 300;

/** Runs one task, retries included. Its last event is its final state. */
export async function runTask(job: TaskJob, sink: Sink<RunEvent>): Promise<TaskOutcome> {
  const { pipeline, task, context, signal } = job;
  const { database = job.connection.database, retries = 0, retryDelay = RETRY_SECONDS } = task.settings;
  const connection = { ...job.connection, database };
  const emit = maskedSink(job, sink);
  const end = (outcome: TaskOutcome): TaskOutcome => {
    emit({ event: 'task', task: task.id, state: outcome.state });
    return outcome;
  };

  const firstTry = templateContext(pipeline, task, context).tryNumber;
  for (let retry = 0; ; retry++) {
    const prepared = prepareRun(pipeline, task, { ...context, tryNumber: firstTry + retry });
    if ('errors' in prepared) {
      for (const error of prepared.errors) emit(diagnosticEvent(pipeline, task, error));
      return end({ state: 'failed', unfaithful: prepared.unfaithful });
    }
    const server = describeServer(connection);
    emit({ event: 'task', task: task.id, state: 'running', server, source: connection.source });
    const outcome = await attempt({ ...job, connection }, prepared.rendering, emit);
    if (retry === retries || signal.aborted || !isWorthRetrying(outcome)) return end(outcome);

    emit({ event: 'task', task: task.id, state: 'up_for_retry', retry_in: retryDelay });
    const waited = await sleep(Math.min(retryDelay * 1000, MAX_TIMER), true, { signal }).catch(() => false);
    if (!waited) {
      emit(errorEvent(task, 'The task was cancelled.'));
      return end({ state: 'failed' });
    }
  }
}

/** A refused password or certificate stays refused, and repeating a password can lock the login. */
function isWorthRetrying({ state, failure }: Attempt): boolean {
  return state === 'failed' && failure?.cause !== 'login' && failure?.cause !== 'certificate';
}

function diagnosticEvent(pipeline: Pipeline, task: Task, { message, file, span }: Diagnostic): RunEvent {
  const at = pipeline.position(file, span.start);
  return { ...errorEvent(task, message), file: at.file, line: at.line };
}
