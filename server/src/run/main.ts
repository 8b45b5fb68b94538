// The runner process: the editor forks it for one job, so that the driver never loads in the extension host.
import { openPipeline } from '../disk';
import { errorEvent } from './attempt';
import type { RunnerReply, RunnerRequest } from './events';
import { createOutbox, rowLimiter } from './outbox';
import { openSession } from './session';
import { runTask, type TaskOutcome } from './task';

const cancelled = new AbortController();
const { signal } = cancelled;
// A send fails only when the editor has gone, which cancels the job.
const outbox = createOutbox((reply: RunnerReply, sent) => process.send?.(reply, () => sent()));

for (const name of ['disconnect', 'SIGINT', 'SIGTERM']) process.on(name, () => cancelled.abort());
process.on('message', async (request: RunnerRequest) => {
  if (request.type === 'cancel') return cancelled.abort();
  if (request.type === 'test') await test(request);
  if (request.type === 'run') await run(request);
  await outbox.flush();
  process.exit();
});

async function test({ connection }: Extract<RunnerRequest, { type: 'test' }>): Promise<void> {
  const opened = await openSession(connection, signal);
  if ('session' in opened) opened.session.close();
  outbox.reply({ type: 'tested', ...('failure' in opened && { failure: opened.failure }) });
}

async function run(request: Extract<RunnerRequest, { type: 'run' }>): Promise<void> {
  const { context, connection } = request;
  const { pipeline } = openPipeline(request.path, request.openFiles);
  const task = pipeline.tasks.get(request.task);
  const sink = rowLimiter(outbox, request.maxRows);
  const missing = (): TaskOutcome => {
    sink(errorEvent({ id: request.task }, `The pipeline no longer has the task '${request.task}'.`));
    sink({ event: 'task', task: request.task, state: 'failed' });
    return { state: 'failed' };
  };
  const { state, xcom, failure } = task
    ? await runTask({ pipeline, task, context, connection, signal }, sink)
    : missing();
  if (failure)
    outbox.reply({ type: 'connectionFailed', task: request.task, connId: task?.settings.connId ?? '', failure });
  if (xcom !== undefined) outbox.reply({ type: 'xcom', task: request.task, value: xcom });
  sink({ event: 'run', run_id: context.runId, state });
}
