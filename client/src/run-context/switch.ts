import * as vscode from 'vscode';
import { createConnectionStore } from '../connections/store';
import { showError } from '../notifications';
import { pickPipeline } from '../pick';
import type { Pipelines } from '../pipelines';
import type { RunContexts } from '.';
import { destinationsIn, selectedEnvironment } from './environment';

/** Registers Switch Environment, which the status bar runs. */
export function registerSwitchEnvironment(
  extension: vscode.ExtensionContext,
  pipelines: Pipelines,
  runContexts: RunContexts,
): void {
  async function switchEnvironment(argument: unknown): Promise<void> {
    const pipeline = await pickPipeline(pipelines, argument);
    if (!pipeline) return;
    const { path, dagId, environments } = pipeline;
    const current = selectedEnvironment(pipeline, await runContexts.get(pipeline)).environment?.name;
    const store = createConnectionStore(extension);
    const destinations = await Promise.all(
      environments.map(({ name }) => destinationsIn(pipeline, name, store, process.env)),
    );
    const items: (vscode.QuickPickItem & { name?: string })[] = [
      ...environments.map(({ name, protected: isProtected }, index) => ({
        name,
        label: `$(${isProtected ? 'shield' : 'server-environment'}) ${name}`,
        description: [name === current && 'current', isProtected && 'protected'].filter(Boolean).join(', '),
        detail: destinations[index]?.join(', '),
      })),
      { label: '', kind: vscode.QuickPickItemKind.Separator },
      { label: '$(settings) Edit Run Context', description: 'run id, date, params and XComs' },
    ];
    const placeHolder =
      environments.length > 0
        ? 'Switching starts a new run, with a new id and no XComs'
        : 'sqldag.yml declares no environments';
    const picked = await vscode.window.showQuickPick(items, { title: `Environment of ${dagId}`, placeHolder });
    if (!picked) return;
    if (picked.name === undefined) return vscode.commands.executeCommand('sqldag.editRunContext', { path });
    if (picked.name === current) return;
    const edit = { key: { kind: 'environment' }, action: 'set', text: picked.name } as const;
    await runContexts.update(pipeline, async (context) => {
      const result = await pipelines.request('sqldag/editContext', { path, context, edit });
      if ('context' in result) return result.context;
      void showError(result.problem);
    });
  }

  extension.subscriptions.push(vscode.commands.registerCommand('sqldag.switchEnvironment', switchEnvironment));
}
