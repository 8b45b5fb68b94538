import * as vscode from 'vscode';
import type { PipelineView } from '../../../server/src/lsp';
import type { RunContext } from '../../../server/src/render';
import { renamedContext } from '../../../server/src/run';
import { pickPipeline } from '../pick';
import type { Pipelines } from '../pipelines';
import { withoutLinks } from '../words';
import { createContextStorage } from './storage';
import { type ContextChange, createContextStore } from './store';

export type RunContexts = ReturnType<typeof registerRunContexts>;

/** One run context for each pipeline, which outlasts the window. Registers New Run. */
export function registerRunContexts(extension: vscode.ExtensionContext, pipelines: Pipelines) {
  const changed = new vscode.EventEmitter<string>();
  const fresh = (path: string) => pipelines.request('sqldag/newRunContext', { path });
  const tell = (path: string, context: RunContext) => pipelines.notify('sqldag/runContext', { path, context });
  const store = createContextStore(createContextStorage(extension), fresh, (path, context) => {
    void tell(path, context);
    changed.fire(path);
  });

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
    const { params } = await store.get(pipeline.path);
    // As in Airflow, variables don't belong to a run.
    await store.update(pipeline.path, ({ environment, variables }) => ({ ...next, environment, variables }));
    if (Object.keys(params).length) void offerParams(pipeline, next.runId, params);
  }

  async function offerParams(pipeline: PipelineView, runId: string, params: RunContext['params']): Promise<void> {
    const words = withoutLinks(`The new run has the default of ${Object.keys(params).join(', ')} again.`);
    if (!(await vscode.window.showInformationMessage(words, 'Keep My Values'))) return;
    await store.update(pipeline.path, (context) =>
      context.runId === runId ? { ...context, params: { ...params, ...context.params } } : undefined,
    );
  }

  extension.subscriptions.push(
    changed,
    pipelines.onDidRename((rename) => store.move(rename.from, rename.to, (context) => renamedContext(context, rename))),
    pipelines.onDidChange((path) => introduce(path).catch(() => told.delete(path))),
    vscode.commands.registerCommand('sqldag.newRun', newRun),
  );
  return {
    get: ({ path }: PipelineView) => store.get(path),
    /** `change` sees the latest context and must not call `get` or `update`, which wait for it. */
    update: ({ path }: PipelineView, change: ContextChange) => store.update(path, change),
    /** Gives the `path` of a pipeline whose context changed. */
    onDidChange: changed.event,
  };
}
