// Says that a pipeline's output is stale, in the status bar and above the manifest. A click generates it.
import path from 'node:path';
import * as vscode from 'vscode';
import { MANIFEST } from '../../../server/src/config';
import type { ActivePipeline } from '../active-pipeline';
import type { Pipelines } from '../pipelines';
import { count } from '../words';
import type { Staleness } from './tracker';

const LINES_SHOWN = 8;

export interface Outputs {
  /** Undefined if the output is current, or there is none. */
  staleness(path: string): Staleness | undefined;
  onDidChange: vscode.Event<void>;
}

export function registerStaleStatus(
  extension: vscode.ExtensionContext,
  pipelines: Pipelines,
  active: ActivePipeline,
  outputs: Outputs,
): void {
  const item = vscode.window.createStatusBarItem('output', vscode.StatusBarAlignment.Left, -1);
  item.name = 'SQL DAG Stale Output';

  function update() {
    const pipeline = active.get();
    const staleness = pipeline && outputs.staleness(pipeline.path);
    if (!pipeline || !staleness) return item.hide();
    item.command = commandFor(pipeline.path, staleness);
    item.text = item.command.title;
    item.tooltip = item.command.tooltip;
    item.accessibilityInformation = { label: `${staleLabel(staleness)}. Generate ${pipeline.dagId}` };
    item.backgroundColor = staleness.refusal ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
  }

  function provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const pipeline = pipelines.get(path.dirname(uri.fsPath));
    const staleness = pipeline && outputs.staleness(pipeline.path);
    if (!pipeline || !staleness) return [];
    const command = commandFor(pipeline.path, staleness);
    return [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { ...command, title: `${command.title}: Generate` })];
  }

  extension.subscriptions.push(
    item,
    active.onDidChange(update),
    outputs.onDidChange(update),
    vscode.languages.registerCodeLensProvider(
      { scheme: 'file', pattern: `**/${MANIFEST}` },
      { provideCodeLenses, onDidChangeCodeLenses: outputs.onDidChange },
    ),
  );
}

export function staleLabel({ refusal }: Staleness): string {
  return refusal ? 'DAG not generated' : 'DAG is stale';
}

function commandFor(path: string, staleness: Staleness): vscode.Command {
  const { files, refusal } = staleness;
  const heading = files.length
    ? `Generating would change ${count(files.length, 'file')}:`
    : 'The pipeline has changed.';
  const lines = refusal?.split('\n') ?? [heading, ...files];
  return {
    command: 'sqldag.generate',
    arguments: [{ path }],
    title: `$(${refusal ? 'warning' : 'sync'})\u00a0${staleLabel(staleness)}`,
    tooltip: [...lines.slice(0, LINES_SHOWN), ...(lines.length > LINES_SHOWN ? ['…'] : [])].join('\n'),
  };
}
