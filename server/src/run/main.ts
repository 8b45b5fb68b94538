// The runner process: the editor forks it for one job, so that the driver never loads in the extension host.
import { MissingPathError, openPipeline } from '../disk';
import type { Pipeline } from '../pipeline';
import type { Plan, PlanRequest, RunnerReply, RunnerRequest } from './events';
import { historyFolder } from './history';
import { createOutbox, rowLimiter } from './outbox';
import { type Planned, planError, planRun } from './plan';
import { createRecorder, standingsIn } from './recorder';
import { type RunJob, runPlan } from './run';
import { openSession } from './session';

const cancelled = new AbortController();
const { signal } = cancelled;
// A send fails only when the editor has gone, which cancels the job.
const outbox = createOutbox((reply: RunnerReply, sent) => process.send?.(reply, () => sent()));

for (const name of ['disconnect', 'SIGINT', 'SIGTERM']) process.on(name, () => cancelled.abort());
process.on('message', async (request: RunnerRequest) => {
  if (request.type === 'cancel') return cancelled.abort();
  if (request.type === 'test') await test(request);
  else if (request.type === 'plan') outbox.reply({ type: 'plan', plan: open(request).plan });
  else await execute(request);
  await outbox.flush();
  process.exit();
});

async function test({ connection }: Extract<RunnerRequest, { type: 'test' }>): Promise<void> {
  const opened = await openSession(connection, signal);
  if ('session' in opened) opened.session.close();
  outbox.reply({ type: 'tested', ...('failure' in opened && { failure: opened.failure }) });
}

function open(request: PlanRequest): { plan: Plan; ready?: { pipeline: Pipeline; planned: Planned; folder: string } } {
  const { context, selection, passOver } = request;
  try {
    const { root, pipeline } = openPipeline(request.path, request.openFiles);
    const folder = historyFolder(pipeline.lone ? request.path : root, request.stateFolder);
    const standings = selection.kind === 'resume' ? standingsIn(folder, pipeline, context) : undefined;
    const planned = planRun(pipeline, selection, { passOver, standings });
    return { plan: planned.plan, ready: { pipeline, planned, folder } };
  } catch (error) {
    if (!(error instanceof MissingPathError)) throw error;
    return { plan: { tasks: [], connections: [], kept: {}, errors: [planError(error.message)] } };
  }
}

async function execute(request: Extract<RunnerRequest, { type: 'execute' }>): Promise<void> {
  const { context, agreed, parallel } = request;
  const { plan, ready } = open(request);
  const ids = plan.tasks.map(({ id }) => id);
  if (agreed && plan.errors.length === 0 && ids.toSorted().join() !== agreed.toSorted().join())
    plan.errors.push(planError('The pipeline has changed since its plan was shown. Run it again.'));
  outbox.reply({ type: 'plan', plan });
  const sink = rowLimiter(outbox, request.maxRows);
  if (!ready || plan.errors.length > 0) return void sink({ event: 'run', run_id: context.runId, state: 'failed' });

  const { pipeline, planned, folder } = ready;
  const connections = new Map(Object.entries(request.connections));
  const connect: RunJob['connect'] = (connId) => {
    const connection = connections.get(connId);
    return connection ? { connection } : { error: `The connection '${connId}' is not set up.` };
  };
  const recorder = createRecorder(folder, { pipeline, planned, context, connect }, (text) =>
    outbox.reply({ type: 'warning', text }),
  );
  const job: RunJob = {
    pipeline,
    planned,
    context,
    parallel,
    recorder,
    signal,
    connect,
    onXcom: (task, value) => outbox.reply({ type: 'xcom', task, value }),
    onConnectionFailure: ({ id, settings: { connId } }, failure) =>
      outbox.reply({ type: 'connectionFailed', task: id, connId, failure }),
  };
  outbox.reply({ type: 'started', record: recorder.id });
  await runPlan(job, sink);
}
