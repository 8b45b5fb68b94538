import path from 'node:path';
import * as vscode from 'vscode';
import type { PipelineView } from '../../server/src/lsp/protocol';
import { MANIFEST, type RunContext } from '../../server/src/pipeline/model';
import { isLoneFile } from './locate';
import type { Pipelines } from './pipelines';
import { selectedEnvironment } from './run-context/environment';
import { isInside } from './run-context/paths';
import type { RunContexts } from './run-contexts';

const LONGEST_RUN_ID = 44;

/** Shows the environment and run id of the pipeline whose file was last active, or of the only one. */
export function registerStatusBar(extension: vscode.ExtensionContext, pipelines: Pipelines, runContexts: RunContexts) {
  const item = vscode.window.createStatusBarItem('runContext', vscode.StatusBarAlignment.Left);
  item.name = 'SQL DAG Run Context';
  let activePath: string | undefined;

  async function update(): Promise<void> {
    const all = pipelines.all();
    const uri = vscode.window.activeTextEditor?.document.uri;
    const pipeline =
      (uri?.scheme === 'file' ? pipelineHolding(all, uri.fsPath) : undefined) ??
      all.find((each) => each.path === activePath) ??
      (all.length === 1 ? all[0] : undefined);
    activePath = pipeline?.path;
    // It fails only when the server has stopped, and then the pipeline goes too.
    const context = pipeline && (await runContexts.get(pipeline).catch(() => undefined));
    if (pipeline?.path !== activePath) return;
    if (!pipeline || !context) return item.hide();
    describe(item, pipeline, context);
    item.show();
  }

  extension.subscriptions.push(
    item,
    pipelines.onDidChange(update),
    runContexts.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
  );
}

/** The innermost, as pipelines may nest. */
function pipelineHolding(pipelines: PipelineView[], file: string): PipelineView | undefined {
  const holds = (pipeline: PipelineView) =>
    isLoneFile(pipeline) ? path.relative(pipeline.path, file) === '' : isInside(pipeline.root, file);
  return pipelines.filter(holds).sort((a, b) => b.path.length - a.path.length)[0];
}

function describe(item: vscode.StatusBarItem, pipeline: PipelineView, context: RunContext): void {
  const { environment, missing } = selectedEnvironment(pipeline, context);
  const name = missing ?? environment?.name;
  const { runId } = context;
  const overridden = [...Object.keys(context.params), ...Object.keys(context.variables)];
  const parts = [
    name,
    runId.length > LONGEST_RUN_ID ? `${runId.slice(0, LONGEST_RUN_ID - 1)}…` : runId,
    overridden.length > 0 && `${overridden.length} overridden`,
  ].filter(Boolean);
  const icon = missing ? 'warning' : environment?.protected ? 'shield' : 'type-hierarchy-sub';
  const caution = missing ? ` (no longer in ${MANIFEST})` : environment?.protected ? ' (protected)' : '';
  const lines = [
    `Run context of ${pipeline.dagId}`,
    name && `Environment: ${name}${caution}`,
    `Run id: ${runId}`,
    `Logical date: ${context.logicalDate}`,
    overridden.length > 0 && `Overridden: ${overridden.join(', ')}`,
  ].filter(Boolean);

  item.text = `$(${icon}) ${parts.join(' · ').replaceAll('$(', '\\$(')}`;
  item.tooltip = lines.join('\n');
  item.accessibilityInformation = { label: lines.join('. ') };
  item.backgroundColor = caution ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  const hasChoice = pipeline.environments.length > (missing ? 0 : 1);
  const [command, title] = hasChoice
    ? ['sqldag.switchEnvironment', 'Switch Environment']
    : ['sqldag.editRunContext', 'Edit Run Context'];
  item.command = { command, title, arguments: [{ path: pipeline.path }] };
}
