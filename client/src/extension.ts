import type * as vscode from 'vscode';
import { registerGraph } from './graph';
import { createLanguageServer, type LanguageServer } from './language-server';
import { registerPipelines } from './pipelines';
import { registerRun } from './run';
import { registerRunContexts } from './run-contexts';
import { registerTree } from './tree';

let server: LanguageServer | undefined;

/** Cheap, since any SQL file activates us: the language server starts only once there is a pipeline. */
export function activate(extension: vscode.ExtensionContext): void {
  server = createLanguageServer(extension);
  const pipelines = registerPipelines(extension, server);
  registerTree(extension, pipelines);
  registerGraph(extension, pipelines);
  registerRun(extension, pipelines, registerRunContexts(extension, pipelines));
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
