import type { Command } from 'commander';
import { isFolder } from '../disk';
import { historyFolder, readLiveRun, readRuns, timelineOf } from '../run';
import { openFile, openFolder } from './open';
import { UsageError } from './options';
import { printable, printLines } from './output';
import { timelineJson, timelineLines } from './timeline-text';

interface TimelineOptions {
  runId?: string;
  env?: string;
  json?: boolean;
}

export function registerTimeline(program: Command): void {
  program
    .command('timeline')
    .description('show when each task of the last run ran, and its critical path')
    .argument('[path]', "the pipeline's folder", '.')
    .option('--run-id <id>', 'show each call under this run id instead, oldest first')
    .option('--env <name>', 'look only at the runs in this environment')
    .option('--json', 'print JSON Lines')
    .action(showTimelines);
}

async function showTimelines(target: string, { runId, env, json }: TimelineOptions): Promise<void> {
  const { root, pipeline } = isFolder(target) ? openFolder(target) : openFile(target, undefined);
  const folder = historyFolder(pipeline.lone ? target : root);
  const runs = readRuns(folder).filter(
    ({ context }) => (runId ?? context.runId) === context.runId && (env ?? context.environment) === context.environment,
  );
  if (runs.length === 0)
    throw new UsageError(
      `The history of ${pipeline.dagId} has no run${runId ? ` ${runId}` : ''}${env ? ` in ${env}` : ''}.`,
    );
  for (const [index, found] of (runId === undefined ? runs.slice(0, 1) : runs.reverse()).entries()) {
    const { record = found, isLive } = await readLiveRun(folder, found.id);
    const { context, startedAt, state, tasks } = record;
    // A process that was killed leaves no end.
    const lastSign = tasks.reduce((last, task) => Math.max(last, task.endedAt ?? task.startedAt ?? 0), startedAt);
    const timeline = timelineOf(record, ({ id }) => id, isLive ? Date.now() : lastSign);
    const place = context.environment === undefined ? '' : ` in ${context.environment}`;
    const outcome = state === 'running' && !isLive ? 'unfinished' : state;
    const title = printable(`Run ${context.runId}${place}, started ${new Date(startedAt).toISOString()}: ${outcome}`);
    if (json) printLines([JSON.stringify(timelineJson(context.runId, timeline))]);
    else printLines([...(index > 0 ? [''] : []), title, '', ...timelineLines(timeline)]);
  }
}
