import * as vscode from 'vscode';
import type { ContextEdit } from '../../../server/src/ide';
import type { PipelineView } from '../../../server/src/lsp';
import { FORM_PANEL } from '../names';
import { createPanels } from '../panels';
import { pickPipeline } from '../pick';
import type { Pipelines } from '../pipelines';
import { withoutLinks } from '../words';
import type { RunContexts } from '.';
import { type FormEdit, FromForm, type ToForm } from './messages';

/** Registers Edit Run Context: one form for each pipeline. A valid edit applies at once, so there is nothing to save. */
export function registerForm(extension: vscode.ExtensionContext, pipelines: Pipelines, runContexts: RunContexts) {
  const panels = createPanels(extension, pipelines, {
    viewType: FORM_PANEL,
    page: 'context',
    pageTitle: 'Run context',
    receive,
  });
  const post = (path: string, message: ToForm) => void panels.visible(path)?.webview.postMessage(message);

  async function show(path: string): Promise<void> {
    if (!panels.visible(path)) return;
    await pipelines.ready();
    const pipeline = pipelines.get(path);
    if (!pipeline) return post(path, { type: 'show', path });
    const fields = await pipelines.request('sqldag/contextFields', { path, context: await runContexts.get(pipeline) });
    const panel = panels.visible(path);
    if (panel) panel.title = titleOf(pipeline);
    post(path, { type: 'show', path, form: { dagId: pipeline.dagId, fields } });
  }

  /** Gives the reason when the edit is refused. Then the first of `fallbacks` that is valid applies. */
  async function apply(pipeline: PipelineView, asked: FormEdit, fallbacks: ContextEdit[]): Promise<string | undefined> {
    const edit = asked.action === 'enterSecret' ? await askForSecret(asked) : asked;
    if (!edit) return undefined;
    let problem: string | undefined;
    await runContexts.update(pipeline, async (context) => {
      for (const each of [edit, ...fallbacks]) {
        const result = await pipelines.request('sqldag/editContext', { path: pipeline.path, context, edit: each });
        if ('context' in result) return result.context;
        problem ??= result.problem;
      }
      return undefined;
    });
    return problem;
  }

  async function receive(path: string, data: unknown): Promise<void> {
    const message = FromForm.safeParse(data).data;
    if (!message) return;
    const pipeline = pipelines.get(path);
    if (message.type === 'newRun') return vscode.commands.executeCommand('sqldag.newRun', { path });
    if (message.type !== 'edit' || !pipeline) return show(path);
    const problem = await apply(pipeline, message.edit, message.fallbacks).catch((error: Error) => error.message);
    await show(path);
    post(path, { type: 'edited', id: message.id, problem });
  }

  async function editRunContext(argument: unknown): Promise<void> {
    const pipeline = await pickPipeline(pipelines, argument);
    if (!pipeline) return;
    const column = vscode.window.activeTextEditor ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    panels.show(pipeline.path, titleOf(pipeline), column);
  }

  extension.subscriptions.push(
    pipelines.onDidRename(({ from, to }) => panels.move(from, to)),
    pipelines.onDidChange(show),
    pipelines.onDidChangeRenders(show),
    runContexts.onDidChange(show),
    vscode.commands.registerCommand('sqldag.editRunContext', editRunContext),
  );
  return panels.restore;
}

function titleOf({ dagId }: PipelineView): string {
  return `Run Context: ${dagId}`;
}

async function askForSecret({ key }: FormEdit): Promise<ContextEdit | undefined> {
  if (!('name' in key)) return undefined;
  const prompt = withoutLinks(`The value of ${key.name}. It is never shown, and is stored only in secret storage.`);
  const text = await vscode.window.showInputBox({ title: 'Run Context', prompt, password: true, ignoreFocusOut: true });
  return text === undefined ? undefined : { key, action: 'set', text };
}
