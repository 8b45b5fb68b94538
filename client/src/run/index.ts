import * as vscode from 'vscode';
import type { PipelineView } from '../../../server/src/lsp/protocol';
import type { RunContext } from '../../../server/src/pipeline/model';
import type { RunnerReply } from '../../../server/src/run/events';
import { type NewXcoms, withXcoms } from '../../../server/src/run/new-xcoms';
import { createConnectionStore, remedyFor, type Services, setUpConnection } from '../connections';
import { withoutLinks } from '../connections/words';
import { isInside } from '../paths';
import type { Pipelines } from '../pipelines';
import { registerRowCommand } from '../row-command';
import { selectedEnvironment } from '../run-context/environment';
import type { RunContexts } from '../run-contexts';
import { type Execution, execute } from './execute';
import { nextId, type Run, titleOf, waitingTasks } from './history';
import { gathered, redrawInterval } from './pace';
import { registerPanel } from './panel';
import { type Prepared, prepare, reportMissing } from './prepare';
import { storedRuns } from './restore';
import { testConnection } from './runner';
import { TARGETS, type Target } from './targets';
import { createTaskStates, type TaskStates } from './task-states';

/** Registers the commands that run, Cancel Run, Set Up Connection and the run panel. */
export function registerRun(
  extension: vscode.ExtensionContext,
  pipelines: Pipelines,
  runContexts: RunContexts,
): { states: TaskStates; showRuns(view: vscode.WebviewView): void } {
  const script = extension.asAbsolutePath('dist/runner.js');
  const states = createTaskStates();
  const panel = registerPanel(extension, pipelines, states, (target) => start(async () => target));
  const services: Services = {
    store: createConnectionStore(extension),
    test: (connection, signal) => testConnection(script, connection, signal),
  };
  const restored = new Set<string>();
  let active: { run: Run; execution: Execution } | undefined;
  let carriedOut: Promise<void> | undefined;

  function setActive(next: typeof active): void {
    active = next;
    void vscode.commands.executeCommand('setContext', 'sqldag.running', next !== undefined);
  }

  function show(run: Run): void {
    states.note(run);
    panel.refresh();
  }

  function cancel(): void {
    active?.execution.cancel();
    if (active) show(active.run);
  }

  function isIdle(): boolean {
    if (!active) return true;
    const { run } = active;
    void vscode.window
      .showWarningMessage(
        withoutLinks(`${run.title} is still running. Wait for it to end, or cancel it.`),
        'Cancel Run',
      )
      .then((choice) => choice && active?.run === run && cancel());
    return false;
  }

  async function start(pick: () => Promise<Target | undefined>): Promise<void> {
    // The last task shows its end a moment before the run has saved its history and XComs.
    if (active?.run.tasks.every(({ endedAt }) => endedAt !== undefined)) await Promise.allSettled([carriedOut]);
    const target = isTrusted() && isIdle() && (await pick());
    if (!target) return;
    const { pipeline, selection } = target;
    const files = openFiles(pipeline);
    const current = await runContexts.get(pipeline);
    const isUsed = states.of(pipeline.path).size > 0;
    const context = selection.kind === 'all' && isUsed ? await nextRun(pipeline, current) : current;
    const prepared = await prepare(script, services, pipeline, {
      path: pipeline.path,
      openFiles: files,
      context,
      selection,
    });
    // Another run may have started while the user was answering.
    if (!prepared || !isIdle()) return;
    carriedOut = carryOut(pipeline, prepared, context !== current);
    await carriedOut;
  }

  /** Tasks find their batch by its run id, so a whole run doesn't reuse one. A date that the user chose stays. */
  async function nextRun({ path }: PipelineView, current: RunContext): Promise<RunContext> {
    const fresh = await pipelines.request('sqldag/newRunContext', { path });
    const at = Date.parse(current.runId.replace(/^manual__/, ''));
    const untouched = at ? await pipelines.request('sqldag/newRunContext', { path, at }) : undefined;
    const { logicalDate } = untouched?.logicalDate === current.logicalDate ? fresh : current;
    return { ...current, runId: fresh.runId, logicalDate, xcoms: {} };
  }

  async function carryOut(pipeline: PipelineView, prepared: Prepared, isNew: boolean): Promise<void> {
    const { context } = prepared.request;
    const run = runOf(pipeline, prepared);
    const saving: Promise<unknown>[] = isNew ? [runContexts.update(pipeline, () => context)] : [];
    const tasks = new Map(run.tasks.map((task) => [task.task, task]));
    const redraw = gathered(
      () => show(run),
      () => redrawInterval(tasks.size),
    );
    let xcoms: NewXcoms = new Map();
    // Each change of the context is stored whole, and has the server check the pipeline again.
    const saveXcoms = gathered(
      () => {
        if (xcoms.size) saving.push(keepXcoms(pipeline, context, xcoms));
        xcoms = new Map();
      },
      () => 10 * redrawInterval(pipeline.tasks.length),
    );

    function onReply(reply: RunnerReply): void {
      if (reply.type === 'xcom') {
        xcoms.set(reply.task, reply.value);
        saveXcoms.soon();
      }
      if (reply.type === 'warning') void vscode.window.showWarningMessage(withoutLinks(reply.text));
      if (reply.type === 'connectionFailed') {
        const [task, login] = [tasks.get(reply.task), prepared.logins.get(reply.connId)];
        if (task && login) task.remedy = remedyFor(services, login.slot, login.found, reply.failure);
      }
      redraw.soon();
    }

    const execution = execute(script, prepared.request, run, onReply);
    setActive({ run, execution });
    panel.add(run);
    show(run);
    const state = await execution.outcome;
    run.endedAt = Date.now();
    saveXcoms.now();
    try {
      await Promise.all(saving);
    } finally {
      run.state = state;
      setActive(undefined);
      redraw.now();
    }
  }

  function keepXcoms(pipeline: PipelineView, ranWith: RunContext, values: NewXcoms) {
    return runContexts.update(pipeline, (context) => {
      // The user may have moved on to another run meanwhile.
      const isSameRun = context.runId === ranWith.runId && context.environment === ranWith.environment;
      const isNews = [...values].some(([task, value]) => value !== undefined || Object.hasOwn(context.xcoms, task));
      return isSameRun && isNews ? { ...context, xcoms: withXcoms(context.xcoms, values) } : undefined;
    });
  }

  async function follow(path: string): Promise<void> {
    const pipeline = pipelines.get(path);
    // It fails only when the server has stopped, and then the pipeline goes too.
    const context = pipeline && (await runContexts.get(pipeline).catch(() => undefined));
    if (!pipeline || !context) return;
    const { environment, missing } = selectedEnvironment(pipeline, context);
    states.setCurrent({ path, runId: context.runId, environment: missing ?? environment?.name });
    if (restored.has(path)) return;
    restored.add(path);
    const runs = storedRuns(path);
    for (const run of runs) states.note(run);
    panel.restore(runs);
  }

  async function setUp(argument: unknown): Promise<void> {
    const pipeline = isTrusted() && (await pipelines.pickPipeline(argument));
    if (!pipeline) return;
    const { environment, missing } = selectedEnvironment(pipeline, await runContexts.get(pipeline));
    if (missing) return reportMissing(pipeline, missing);
    await setUpConnection(services, pipeline, environment?.name);
  }

  extension.subscriptions.push(
    ...Object.entries(TARGETS).map(([command, pick]) =>
      registerRowCommand(`sqldag.${command}`, (argument) => start(() => pick(pipelines, argument))),
    ),
    vscode.commands.registerCommand('sqldag.cancelRun', cancel),
    registerRowCommand('sqldag.setUpConnection', setUp),
    pipelines.onDidChange(follow),
    runContexts.onDidChange(follow),
    { dispose: () => active?.execution.cancel() },
  );
  return { states, showRuns: panel.showIn };
}

function runOf({ path, dagId }: PipelineView, { request, plan, environment }: Prepared): Run {
  const { selection, context } = request;
  const tasks = waitingTasks(plan.tasks.map(({ id }) => id));
  for (const [index, { action, operator, heldBy }] of plan.tasks.entries()) {
    const task = tasks[index];
    if (!task || action !== 'held') continue;
    task.state = 'held';
    const text = operator ? `${operator} runs only in Airflow.` : `It waits for ${heldBy}, which runs only in Airflow.`;
    task.transcript.add({ kind: 'notice', text });
  }
  return {
    id: nextId(),
    path,
    dagId,
    title: titleOf(selection, dagId),
    runId: context.runId,
    environment,
    selection: selection.kind === 'span' ? undefined : selection,
    state: 'running',
    startedAt: Date.now(),
    tasks,
  };
}

function isTrusted(): boolean {
  if (vscode.workspace.isTrusted) return true;
  void vscode.window
    .showWarningMessage('SQL DAG connects to servers and runs tasks only in a trusted workspace.', 'Manage Trust')
    .then((manage) => manage && vscode.commands.executeCommand('workbench.trust.manage'));
  return false;
}

function openFiles({ root }: PipelineView): Record<string, string> {
  const inPipeline = vscode.workspace.textDocuments.filter(
    ({ uri }) => uri.scheme === 'file' && isInside(root, uri.fsPath),
  );
  return Object.fromEntries(inPipeline.map((document) => [document.uri.fsPath, document.getText()]));
}
