// Checks each pipeline once typing pauses, in slices between which requests are answered, and tells the editor.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CodeLensRefreshRequest, type Connection } from 'vscode-languageserver';
import { FEW_TASKS, type Report } from '../analysis';
import { messageOf } from '../base';
import { pathFrom } from '../disk';
import { converterFor } from './convert';
import type { OpenEditor } from './editor';
import { createProblems } from './problems';
import { type ShownProgress, showProgress } from './progress';
import type { Project } from './project';
import type { ServerNotifications } from './protocol';
import { type ViewKeeper, viewKeeper } from './view';
import type { Listener } from './workspace';

/** These are in milliseconds. */
const PAUSE = 120;
const SLICE = 12;
/** Before work that can't be sliced, so that the requests which follow a keystroke come first. */
const REST = 50;
const PATIENCE = 500;

export interface Publisher extends Listener {
  /** Doesn't wait for a pause, and settles once the editor has the pipeline's diagnostics and view. */
  flush(project: Project): Promise<void>;
  setPause(milliseconds: number): void;
  stop(): void;
}

interface Job {
  project: Project;
  view: ViewKeeper;
  /** The files of which the editor may have other diagnostics than the last report. */
  unsent: Set<string>;
  /** Counts the changes. A run ends as soon as there is another. */
  turn: number;
  timer?: NodeJS.Timeout;
  progress?: ShownProgress;
  hasEverEnded: boolean;
  /** Set while it holds for the pipeline as it is. */
  checked?: { report?: Report; isPublished: boolean };
  onChecked: ((report?: Report) => void)[];
  onPublished: (() => void)[];
}

export function createPublisher(connection: Connection, editor: OpenEditor): Publisher {
  const jobs = new Map<Project, Job>();
  const problems = createProblems(editor, (params) => quietly(() => connection.sendDiagnostics(params)));
  let pause = PAUSE;
  let isStopped = false;

  /** An editor that is closing refuses anything. */
  async function quietly(send: () => Promise<unknown>): Promise<void> {
    try {
      if (!isStopped) await send();
    } catch {}
  }

  function notify<Method extends keyof ServerNotifications>(method: Method, params: ServerNotifications[Method]) {
    return quietly(() => connection.sendNotification(method, params));
  }

  /** Asks the editor for new hints and lenses. */
  function refresh(): void {
    const { inlayHint, codeLens } = editor.capabilities().workspace ?? {};
    if (inlayHint?.refreshSupport) void quietly(() => connection.languages.inlayHint.refresh());
    if (codeLens?.refreshSupport) void quietly(() => connection.sendRequest(CodeLensRefreshRequest.type));
  }

  function rendersChanged({ path }: Project): void {
    void notify('sqldag/rendersChanged', { path });
    refresh();
  }

  /** Gives how long to wait at each step: nothing, where it may go on while its slice lasts. */
  function* steps(job: Job): Generator<number | Promise<void> | undefined> {
    const { project, view, unsent, hasEverEnded } = job;
    const started = performance.now();
    if (hasEverEnded) rendersChanged(project);
    const check = project.check();
    let step = check.next();
    for (; !step.done; step = check.next()) {
      if (hasEverEnded ? performance.now() - started > PATIENCE : step.value === 'long')
        job.progress ??= showProgress(connection, `Reading ${path.basename(project.path)}`);
      if (step.value === 'long') foretell(job);
      else job.progress?.report(step.value);
      yield step.value === 'long' ? REST : undefined;
    }

    const report = step.value;
    const renamings = project.renamings.take(report.pipeline);
    if (renamings) void notify('sqldag/renamed', { path: project.path, renamings });
    view.follow(report);
    settle(job, { report, isPublished: false });
    for (const file of report.changed) unsent.add(file);
    const convert = converterFor(project);
    const send = (file: string) =>
      unsent.delete(file)
        ? problems.show(project, file, report.diagnostics.get(file)?.map(convert.diagnostic) ?? [])
        : undefined;
    for (const file of openFiles(project)) void send(file);
    for (const file of unsent) yield send(file);
    if (view.isStale() && report.pipeline.tasks.size > FEW_TASKS) yield REST;
    const changed = view.take();
    if (changed) void notify('sqldag/pipelineChanged', changed);
    if (!hasEverEnded) rendersChanged(project);
  }

  function openFiles({ root }: Project): string[] {
    return editor.openPaths().flatMap((absolute) => pathFrom(root, absolute) ?? []);
  }

  function foretell({ project, unsent }: Job): void {
    const convert = converterFor(project);
    for (const file of openFiles(project)) {
      const found = project.foretell(file);
      if (!found) continue;
      void problems.show(project, file, found.map(convert.diagnostic));
      unsent.add(file);
    }
  }

  async function run(job: Job): Promise<void> {
    clearTimeout(job.timer);
    job.timer = undefined;
    const { turn } = job;
    try {
      let sliceEnd = performance.now() + SLICE;
      for (const wait of steps(job)) {
        // Waiting for each message to be written keeps answers from queueing behind thousands.
        if (wait instanceof Promise) await wait;
        if (typeof wait === 'number' || performance.now() > sliceEnd) {
          await sleep(typeof wait === 'number' && !job.onPublished.length ? wait : 0);
          sliceEnd = performance.now() + SLICE;
        }
        if (job.turn !== turn) return;
      }
      job.hasEverEnded = true;
    } catch (error) {
      // One pipeline must not take the others down.
      connection.console.error(`Can't check ${job.project.path}: ${messageOf(error)}`);
    }
    settle(job, { report: job.checked?.report, isPublished: true });
  }

  function settle(job: Job, checked: NonNullable<Job['checked']>): void {
    job.checked = checked;
    for (const resolve of job.onChecked.splice(0)) resolve(checked.report);
    if (!checked.isPublished) return;
    job.progress?.done();
    job.progress = undefined;
    for (const resolve of job.onPublished.splice(0)) resolve();
  }

  function interrupt(job: Job): void {
    job.turn++;
    job.checked = undefined;
    clearTimeout(job.timer);
  }

  function end(job: Job): void {
    interrupt(job);
    settle(job, { isPublished: true });
    jobs.delete(job.project);
  }

  return {
    changed(project, editedFile) {
      if (isStopped) return;
      const job = jobs.get(project) ?? newJob(project);
      jobs.set(project, job);
      if (editedFile !== undefined) {
        problems.edited(project, editedFile);
        job.unsent.add(editedFile);
      }
      interrupt(job);
      job.timer = setTimeout(run, pause, job);
    },
    removed(project) {
      const job = jobs.get(project);
      if (job) end(job);
      problems.clear(project);
      void notify('sqldag/pipelineRemoved', { path: project.path });
      refresh();
    },
    async checked(project) {
      const job = jobs.get(project);
      return !job || job.checked ? job?.checked?.report : new Promise((resolve) => job.onChecked.push(resolve));
    },
    async flush(project) {
      const job = jobs.get(project);
      if (!job || job.checked?.isPublished) return;
      const published = new Promise<void>((resolve) => job.onPublished.push(resolve));
      if (job.timer) void run(job);
      await published;
    },
    setPause(milliseconds) {
      pause = milliseconds;
    },
    stop() {
      for (const job of jobs.values()) end(job);
      isStopped = true;
    },
  };
}

function newJob(project: Project): Job {
  return {
    project,
    view: viewKeeper(project),
    unsent: new Set(),
    turn: 0,
    hasEverEnded: false,
    onChecked: [],
    onPublished: [],
  };
}
