import * as vscode from 'vscode';
import { MANIFEST } from '../../server/src/config';
import type { PipelineView } from '../../server/src/lsp';
import type { RunContext } from '../../server/src/render';
import type { ActivePipeline } from './active-pipeline';
import type { RunContexts } from './run-context';
import { selectedEnvironment } from './run-context/environment';

const LONGEST_RUN_ID = 44;

/** Shows the environment and run id of the active pipeline, and its name if there are several. */
export function registerStatusBar(
  extension: vscode.ExtensionContext,
  active: ActivePipeline,
  runContexts: RunContexts,
) {
  const item = vscode.window.createStatusBarItem('runContext', vscode.StatusBarAlignment.Left, 0);
  item.name = 'SQL DAG Run Context';

  async function update(): Promise<void> {
    const pipeline = active.get();
    // It fails only when the server has stopped, and then the pipeline goes too.
    const context = pipeline && (await runContexts.get(pipeline).catch(() => undefined));
    if (pipeline !== active.get()) return;
    if (!pipeline || !context) return item.hide();
    describe(item, pipeline, context, active.hasOthers());
    item.show();
  }

  extension.subscriptions.push(item, active.onDidChange(update), runContexts.onDidChange(update));
}

function describe(item: vscode.StatusBarItem, pipeline: PipelineView, context: RunContext, isNamed: boolean): void {
  const { environment, missing } = selectedEnvironment(pipeline, context);
  const name = missing ?? environment?.name;
  const { runId } = context;
  const overridden = [...Object.keys(context.params), ...Object.keys(context.variables)];
  const parts = [
    isNamed && pipeline.dagId,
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
