import * as vscode from 'vscode';
import type { PipelineView } from '../../../server/src/lsp';
import { unsavedIn } from '../editors';
import { confirm, isTrustedFor, showError, showInformation, showWarning } from '../notifications';
import { pickFolder, registerRowCommand } from '../pick';
import type { Pipelines } from '../pipelines';
import { count } from '../words';
import type { Tracker } from './tracker';

/** Registers Generate Airflow DAG. */
export function registerGenerate(
  extension: vscode.ExtensionContext,
  pipelines: Pipelines,
  trackerOf: (path: string) => Tracker | undefined,
): void {
  async function generate(pipeline: PipelineView, force: boolean): Promise<void> {
    const result = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: `Generating ${pipeline.dagId}` },
      async () => trackerOf(pipeline.path)?.generate(force),
    );
    if (!result) return void explain(pipeline, `${pipeline.dagId} is no longer open.`);
    for (const warning of 'dagFile' in result ? result.warnings : []) void showWarning(warning);
    if ('dagFile' in result) return void announce(pipeline, result.dagFile, result.written);
    if (!result.forceable) return void explain(pipeline, result.refusal);
    const question = `Overwrite files to generate ${pipeline.dagId}?`;
    if (await confirm(question, result.refusal, 'Overwrite')) await generate(pipeline, true);
  }

  extension.subscriptions.push(
    registerRowCommand('sqldag.generate', async (argument) => {
      // The manifest chooses the folder, which may be anywhere.
      if (!isTrustedFor('writes files')) return;
      const pipeline = await pickFolder(pipelines, argument);
      if (pipeline) await generate(pipeline, false);
    }),
  );
}

async function announce(pipeline: PipelineView, dagFile: string, written: number): Promise<void> {
  const name = vscode.workspace.asRelativePath(dagFile);
  const outcome = written ? `Generated ${name}: wrote ${count(written, 'file')}.` : `${name} is up to date.`;
  const hasUnsaved = Object.keys(unsavedIn(pipeline)).length > 0;
  const message = hasUnsaved ? `${outcome} It includes edits that you haven't saved.` : outcome;
  if (await showInformation(message, 'Open DAG')) {
    await vscode.window.showTextDocument(vscode.Uri.file(dagFile));
  }
}

async function explain({ errors }: PipelineView, refusal: string): Promise<void> {
  if (await showError(refusal, ...(errors ? ['Show Problems'] : []))) {
    await vscode.commands.executeCommand('workbench.action.problems.focus');
  }
}
