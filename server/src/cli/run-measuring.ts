// What `--timings`, `--estimated-plan` and `--actual-plan` add to a run's output.
import fs from 'node:fs';
import path from 'node:path';
import { causeOf } from '../base';
import { writeWhole } from '../disk';
import { type Measuring, noteRetry, type PlanEvent, planFileName, type RunEvent, timelineOf } from '../run';
import { type RunOptions, UsageError } from './options';
import { shownPath } from './output';
import type { Printer } from './run-printer';
import { type TimedTask, timelineJson, timelineLines } from './timeline-text';

export function measuringOf({ timings, estimatedPlan, actualPlan }: RunOptions): Measuring {
  if (estimatedPlan !== undefined) return { plans: 'estimated' };
  return { timings, plans: actualPlan === undefined ? undefined : 'actual' };
}

/** Makes the folder for plans first, so that nothing runs in vain. */
export function measuredPrinter(printer: Printer, options: RunOptions) {
  const folder = options.estimatedPlan ?? options.actualPlan;
  const tasks = new Map<string, TimedTask>();
  let isPlanLost = false;
  try {
    if (folder !== undefined) fs.mkdirSync(folder, { recursive: true });
    if (folder !== undefined) fs.accessSync(folder, fs.constants.W_OK);
  } catch (error) {
    throw new UsageError(`Plans can't be saved in the folder '${folder}': ${causeOf(error)}.`);
  }

  function save({ task, kind, xml }: PlanEvent): undefined {
    const file = path.resolve(folder ?? '', planFileName(task, kind));
    try {
      // A plan shows values of the data.
      writeWhole(file, xml, 0o600);
      printer.report({ event: 'plan', task, kind, path: file }, [`${task}: ${kind} plan saved as ${shownPath(file)}`]);
    } catch (error) {
      isPlanLost = true;
      printer.note(`The plan of ${task} can't be saved: ${causeOf(error)}`);
    }
  }

  function time(event: RunEvent): void {
    const now = Date.now();
    if (event.event === 'ready') tasks.set(event.task, { id: event.task, after: event.after });
    const task = event.event === 'task' && tasks.get(event.task);
    if (task) {
      task.state = event.state;
      noteRetry(task, event.state, now);
      if (event.state === 'running') task.startedAt ??= now;
      else task.endedAt = now;
    }
    if (event.event !== 'run') return;
    const timeline = timelineOf({ tasks: [...tasks.values()] }, ({ id }) => id, now);
    printer.report(timelineJson(event.run_id, timeline), ['', ...timelineLines(timeline)]);
  }

  return {
    event(event: RunEvent) {
      if (event.event === 'plan') return save(event);
      if (options.timings) time(event);
      return printer.event(event);
    },
    isPlanLost: () => isPlanLost,
  };
}
