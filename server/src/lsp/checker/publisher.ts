// Checks each pipeline once typing pauses, in slices between which changes are taken in, and tells the editor.
import { setTimeout as sleep } from 'node:timers/promises';
import { LogMessageNotification, MessageType, PublishDiagnosticsNotification } from 'vscode-languageserver';
import { checkSteps } from '../../analysis';
import { messageOf } from '../../base';
import { pathBetween } from '../../disk';
import { taskCount } from '../../project';
import type { Editor } from '../editor';
import type { Project } from '../project';
import type { PipelineView, ServerNotifications } from '../protocol';
import { FEW_TASKS, type FromChecker, type Send, SLICE, takeMessages } from '../threads';
import { inParts } from '../view-parts';
import { type FileReports, fileReports } from './file-reports';
import { createProblems } from './problems';
import { viewOf } from './view';

/** These are in milliseconds. */
const PAUSE = 120;
/** Before the passes over a large pipeline, which can't be sliced, in case typing goes on. */
const REST = 50;
const PATIENCE = 500;

interface Job {
  project: Project;
  reports: FileReports;
  view?: PipelineView;
  /** Counts the changes. A run ends as soon as there is another. */
  turn: number;
  timer?: NodeJS.Timeout;
  /** The percentage that the editor shows, if it shows one. */
  progress?: number;
  /** Set while it holds for the pipeline as it is. */
  outcome?: { hasPassed: boolean; isPublished: boolean };
  onChecked: ((hasPassed: boolean) => void)[];
  onPublished: (() => void)[];
}

export function createPublisher(tell: Send<FromChecker>, editor: Editor, onChecked: (project: Project) => void) {
  const jobs = new Map<Project, Job>();
  const problems = createProblems(editor, (params) =>
    tell('notify', { method: PublishDiagnosticsNotification.method, params }),
  );
  let pause = PAUSE;
  let isStopped = false;
  let sendingViews = Promise.resolve();

  function notify<Method extends keyof ServerNotifications>(method: Method, params: ServerNotifications[Method]) {
    return tell('notify', { method, params });
  }

  function rendersChanged({ path }: Project): void {
    void notify('sqldag/rendersChanged', { path });
    void tell('refresh', {});
  }

  /** Gives what to wait for at each step: nothing, where it may go on while its slice lasts. */
  function* steps(job: Job): Generator<Promise<unknown> | undefined> {
    const { project, reports } = job;
    const { pipeline, context, path, root } = project;
    const [isFirst, started] = [!job.view, performance.now()];
    const open = editor.openPaths().map((absolute) => pathBetween(root, absolute));
    const isLarge = taskCount(pipeline) > FEW_TASKS;
    if (isLarge) for (const file of open) reports.sendEarly(file);
    if (!isFirst) rendersChanged(project);
    if (isLarge) yield sleep(job.onPublished.length ? 0 : REST);
    for (const share of checkSteps(pipeline, context)) {
      const percentage = Math.floor(share * 100);
      if (percentage > (job.progress ?? -1) && ((isFirst && isLarge) || performance.now() - started > PATIENCE)) {
        job.progress = percentage;
        void tell('progress', { path, percentage });
      }
      yield;
    }

    onChecked(project);
    const renamings = project.renamings.take(pipeline);
    if (renamings) void notify('sqldag/renamed', { path, renamings });
    settle(job, { hasPassed: true, isPublished: false });
    // Waiting for each message to be written keeps answers from queueing behind thousands.
    yield* reports.sendAll(open);
    const view = viewOf(project, context);
    if (view !== job.view) sendView(view, job.view);
    job.view = view;
    if (isFirst) rendersChanged(project);
    yield sendingViews;
  }

  /** One after another, since the parts of two views must not mix. */
  function sendView(view: PipelineView, earlier: PipelineView | undefined): void {
    for (const part of inParts(view, earlier)) {
      sendingViews = sendingViews.then(() =>
        'dagId' in part ? notify('sqldag/pipelineChanged', part) : notify('sqldag/pipelinePart', part),
      );
    }
  }

  async function run(job: Job): Promise<void> {
    clearTimeout(job.timer);
    job.timer = undefined;
    const { turn } = job;
    try {
      let sliceEnd = performance.now() + SLICE;
      for (const wait of steps(job)) {
        if (!wait && performance.now() < sliceEnd) continue;
        await (wait ?? takeMessages());
        if (job.turn !== turn) return;
        sliceEnd = performance.now() + SLICE;
      }
    } catch (error) {
      // One pipeline must not take the others down.
      const params = { type: MessageType.Error, message: `Can't check ${job.project.path}: ${messageOf(error)}` };
      void tell('notify', { method: LogMessageNotification.method, params });
    }
    settle(job, { hasPassed: job.outcome?.hasPassed ?? false, isPublished: true });
  }

  function settle(job: Job, outcome: NonNullable<Job['outcome']>): void {
    job.outcome = outcome;
    for (const resolve of job.onChecked.splice(0)) resolve(outcome.hasPassed);
    if (!outcome.isPublished) return;
    if (job.progress !== undefined) void tell('progress', { path: job.project.path });
    job.progress = undefined;
    for (const resolve of job.onPublished.splice(0)) resolve();
  }

  function interrupt(job: Job): void {
    job.turn++;
    job.outcome = undefined;
    clearTimeout(job.timer);
  }

  function end(job: Job): void {
    interrupt(job);
    settle(job, { hasPassed: false, isPublished: true });
    jobs.delete(job.project);
  }

  return {
    changed(project: Project, editedFile?: string): void {
      if (isStopped) return;
      const job = jobs.get(project) ?? {
        project,
        reports: fileReports(project, problems),
        turn: 0,
        onChecked: [],
        onPublished: [],
      };
      jobs.set(project, job);
      if (editedFile !== undefined) job.reports.edited(editedFile);
      interrupt(job);
      job.timer = setTimeout(run, pause, job);
    },
    removed(project: Project): void {
      const job = jobs.get(project);
      if (job) end(job);
      problems.clear(project);
      sendingViews = sendingViews.then(() => notify('sqldag/pipelineRemoved', { path: project.path }));
      void tell('refresh', {});
    },
    /** Settles once the pipeline as it then is has been checked; with false if it can't be, or is gone. */
    async checked(project: Project): Promise<boolean> {
      const job = jobs.get(project);
      return !job || job.outcome
        ? (job?.outcome?.hasPassed ?? false)
        : new Promise((resolve) => job.onChecked.push(resolve));
    },
    /** Doesn't wait for a pause, and settles once the editor has the pipeline's diagnostics and view. */
    async flush(project: Project): Promise<void> {
      const job = jobs.get(project);
      if (!job || job.outcome?.isPublished) return;
      const published = new Promise<void>((resolve) => job.onPublished.push(resolve));
      if (job.timer) void run(job);
      await published;
    },
    setPause(milliseconds: number): void {
      pause = milliseconds;
    },
    stop(): void {
      for (const job of jobs.values()) end(job);
      isStopped = true;
    },
  };
}
