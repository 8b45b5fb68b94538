import type * as vscode from 'vscode';
import { registerGenerate } from './generate';
import { registerGraph } from './graph';
import { registerInactive } from './inactive';
import { createLanguageServer, type LanguageServer } from './language-server';
import { registerErrorCheckingOffer } from './neighbours/error-checking';
import { createUriOwnershipApi } from './neighbours/ownership';
import { registerOpenAsPipeline } from './open-as-pipeline';
import { registerPipelines } from './pipelines';
import { registerPreview } from './preview';
import { registerRun } from './run';
import { registerRunContexts } from './run-contexts';
import { registerTree } from './tree';

let server: LanguageServer | undefined;

/** Cheap, since any SQL file activates us: the language server starts only once there is a pipeline. */
export function activate(extension: vscode.ExtensionContext) {
  server = createLanguageServer(extension);
  const pipelines = registerPipelines(extension, server);
  const states = registerRun(extension, pipelines, registerRunContexts(extension, pipelines));
  registerTree(extension, pipelines, states);
  registerGraph(extension, pipelines, states);
  registerPreview(extension, pipelines);
  registerInactive(extension, pipelines);
  registerGenerate(extension, pipelines);
  registerOpenAsPipeline(extension, pipelines);
  registerErrorCheckingOffer(extension, pipelines);
  return { uriOwnershipApi: createUriOwnershipApi(extension, pipelines) };
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
