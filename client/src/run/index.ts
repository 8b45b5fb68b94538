import * as vscode from 'vscode';
import type { PipelineView, TaskView } from '../../../server/src/lsp/protocol';
import { MANIFEST, type RunContext } from '../../../server/src/pipeline/model';
import { describeServer } from '../../../server/src/run/connections';
import type { Connection } from '../../../server/src/run/events';
import { createConnectionStore, obtainConnection, remedyFor, type Services, setUpConnection } from '../connections';
import { withoutLinks } from '../connections/words';
import type { Pipelines } from '../pipelines';
import { selectedEnvironment } from '../run-context/environment';
import { isInside } from '../run-context/paths';
import type { RunContexts } from '../run-contexts';
import { type Execution, execute } from './execute';
import type { TaskRun } from './history';
import { registerPanel } from './panel';
import { testConnection } from './runner';
import { createTranscript } from './transcript';
import { withXcom } from './xcom';

/** Registers Run Task, Cancel Run, Set Up Connection and the run panel. */
export function registerRun(extension: vscode.ExtensionContext, pipelines: Pipelines, runContexts: RunContexts): void {
  const script = extension.asAbsolutePath('dist/runner.js');
  const panel = registerPanel(extension, pipelines);
  const services: Services = {
    store: createConnectionStore(extension),
    test: (connection, signal) => testConnection(script, connection, signal),
  };
  let active: { run: TaskRun; execution: Execution } | undefined;
  let runCount = 0;

  function setActive(next: typeof active): void {
    active = next;
    void vscode.commands.executeCommand('setContext', 'sqldag.running', next !== undefined);
  }

  function isIdle(): boolean {
    if (!active) return true;
    const { run, execution } = active;
    void vscode.window
      .showWarningMessage(`${run.task} is still running. Wait for it to end, or cancel it.`, 'Cancel Run')
      .then((cancel) => cancel && active?.run === run && execution.cancel());
    return false;
  }

  async function runTask(argument: unknown): Promise<void> {
    if (!isTrusted() || !isIdle()) return;
    const picked = await pipelines.pickTask(argument);
    if (!picked) return;
    const { pipeline, task } = picked;
    const context = await runContexts.get(pipeline);
    const { environment, missing } = selectedEnvironment(pipeline, context);
    if (missing) return reportMissing(pipeline, missing);
    const slot = { path: pipeline.path, environment: environment?.name, connId: task.connId };
    const found = await obtainConnection(services, pipeline, slot);
    if (!found) return;
    const { connection } = found;
    if (environment?.protected && !(await confirmProtected(task, environment.name, connection))) return;
    // Another run may have started while the user was answering.
    if (!isIdle()) return;

    const run: TaskRun = {
      id: ++runCount,
      path: pipeline.path,
      dagId: pipeline.dagId,
      task: task.id,
      name: task.name,
      runId: context.runId,
      state: 'running',
      startedAt: Date.now(),
      server: describeServer(connection),
      source: connection.source,
      transcript: createTranscript(),
    };
    const request = { path: pipeline.path, openFiles: openFiles(pipeline), task: task.id, context, connection };
    const execution = execute(script, request, run, panel.refresh);
    setActive({ run, execution });
    panel.add(run);

    const { state, xcom, failure } = await execution.outcome;
    run.endedAt = Date.now();
    try {
      await keepXcom(pipeline, context, task.id, xcom);
    } finally {
      run.state = state;
      run.remedy = failure && remedyFor(services, slot, found, failure);
      setActive(undefined);
      panel.refresh();
    }
  }

  function keepXcom(pipeline: PipelineView, ranWith: RunContext, task: string, value: string | undefined) {
    return runContexts.update(pipeline, (context) => {
      // The user may have moved on to another run meanwhile.
      const isSameRun = context.runId === ranWith.runId && context.environment === ranWith.environment;
      return isSameRun ? { ...context, xcoms: withXcom(context.xcoms, task, value) } : undefined;
    });
  }

  async function setUp(argument: unknown): Promise<void> {
    const pipeline = isTrusted() && (await pipelines.pickPipeline(argument));
    if (!pipeline) return;
    const { environment, missing } = selectedEnvironment(pipeline, await runContexts.get(pipeline));
    if (missing) return reportMissing(pipeline, missing);
    await setUpConnection(services, pipeline, environment?.name);
  }

  extension.subscriptions.push(
    vscode.commands.registerCommand('sqldag.runTask', runTask),
    vscode.commands.registerCommand('sqldag.cancelRun', () => active?.execution.cancel()),
    vscode.commands.registerCommand('sqldag.setUpConnection', setUp),
    { dispose: () => active?.execution.cancel() },
  );
}

function isTrusted(): boolean {
  if (vscode.workspace.isTrusted) return true;
  void vscode.window
    .showWarningMessage('SQL DAG connects to servers and runs tasks only in a trusted workspace.', 'Manage Trust')
    .then((manage) => manage && vscode.commands.executeCommand('workbench.trust.manage'));
  return false;
}

function reportMissing({ path }: PipelineView, environment: string): void {
  void vscode.window
    .showErrorMessage(withoutLinks(`${MANIFEST} no longer has the environment '${environment}'.`), 'Choose Another')
    .then((choose) => choose && vscode.commands.executeCommand('sqldag.editRunContext', { path }));
}

async function confirmProtected(task: TaskView, environment: string, connection: Connection): Promise<boolean> {
  const { host, port, user } = connection;
  const database = task.database ?? connection.database;
  const detail = `${environment} is a protected environment. The task will run on ${describeServer({ host, port, database })} as ${user}.`;
  const question = `Run ${task.id} in ${environment}?`;
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Run')) !== undefined;
}

function openFiles({ root }: PipelineView): Record<string, string> {
  const inPipeline = vscode.workspace.textDocuments.filter(
    ({ uri }) => uri.scheme === 'file' && isInside(root, uri.fsPath),
  );
  return Object.fromEntries(inPipeline.map((document) => [document.uri.fsPath, document.getText()]));
}
