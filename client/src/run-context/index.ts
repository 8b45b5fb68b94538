import * as vscode from 'vscode';
import type { PipelineView } from '../../../server/src/lsp';
import type { RunContext } from '../../../server/src/render';
import { renamedContext } from '../../../server/src/run';
import { pickPipeline } from '../pick';
import type { Pipelines } from '../pipelines';
import { withoutLinks } from '../words';
import { createContextStorage } from './storage';
import { type ContextChange, createContextStore } from './store';

/** One run context for each pipeline, which outlasts the window. */
export interface RunContexts {
  get(pipeline: PipelineView): Promise<RunContext>;
  /** `change` sees the latest context and must not call `get` or `update`, which wait for it. */
  update(pipeline: PipelineView, change: ContextChange): Promise<RunContext>;
  /** Gives the `path` of a pipeline whose context changed. */
  onDidChange: vscode.Event<string>;
}

/** Registers New Run. */
export function registerRunContexts(extension: vscode.ExtensionContext, pipelines: Pipelines): RunContexts {
  const changed = new vscode.EventEmitter<string>();
  const fresh = (path: string) => pipelines.request('sqldag/newRunContext', { path });
  const tell = (path: string, context: RunContext) => pipelines.notify('sqldag/runContext', { path, context });
  const store = createContextStore(createContextStorage(extension), fresh, (path, context) => {
    void tell(path, context);
    changed.fire(path);
  });
  const runContexts: RunContexts = {
    get: ({ path }) => store.get(path),
    update: ({ path }, change) => store.update(path, change),
    onDidChange: changed.event,
  };

  // A server that stops takes its pipelines with it, so the next one is told again as each comes back.
  const told = new Set<string>();
  async function introduce(path: string): Promise<void> {
    if (!pipelines.get(path)) told.delete(path);
    else if (!told.has(path)) {
      told.add(path);
      await tell(path, await store.get(path));
    }
  }

  async function newRun(argument: unknown): Promise<void> {
    const pipeline = await pickPipeline(pipelines, argument);
    if (!pipeline) return;
    const next = await fresh(pipeline.path);
    const { params } = await runContexts.get(pipeline);
    // As in Airflow, variables don't belong to a run.
    await runContexts.update(pipeline, ({ environment, variables }) => ({ ...next, environment, variables }));
    if (Object.keys(params).length) void offerParams(pipeline, next.runId, params);
  }

  async function offerParams(pipeline: PipelineView, runId: string, params: RunContext['params']): Promise<void> {
    const words = withoutLinks(`The new run has the default of ${Object.keys(params).join(', ')} again.`);
    if (!(await vscode.window.showInformationMessage(words, 'Keep My Values'))) return;
    await runContexts.update(pipeline, (context) =>
      context.runId === runId ? { ...context, params: { ...params, ...context.params } } : undefined,
    );
  }

  extension.subscriptions.push(
    changed,
    pipelines.onDidRename((rename) => store.move(rename.from, rename.to, (context) => renamedContext(context, rename))),
    pipelines.onDidChange((path) => introduce(path).catch(() => told.delete(path))),
    vscode.commands.registerCommand('sqldag.newRun', newRun),
  );
  return runContexts;
}
