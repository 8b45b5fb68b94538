// The files for Airflow: generating them, by command or on save, and knowing when they are stale.
import * as vscode from 'vscode';
import type { ActivePipeline } from '../active-pipeline';
import { isInside } from '../paths';
import type { Pipelines } from '../pipelines';
import { isLoneFile, pipelineAround } from '../task-files';
import { registerGenerate } from './generate';
import { type Outputs, registerStaleStatus } from './stale-status';
import { createTracker, type Tracker, watchFiles } from './tracker';

export function registerOutput(
  extension: vscode.ExtensionContext,
  pipelines: Pipelines,
  active: ActivePipeline,
): Outputs {
  const script = extension.asAbsolutePath('dist/output.js');
  const trackers = new Map<string, Tracker>();
  const changed = new vscode.EventEmitter<void>();
  const tell = () => changed.fire();
  const outputs: Outputs = { staleness: (path) => trackers.get(path)?.staleness(), onDidChange: changed.event };

  function track(path: string): void {
    const pipeline = pipelines.get(path);
    if (!pipeline) {
      trackers.get(path)?.dispose();
      trackers.delete(path);
      tell();
    } else if (!trackers.has(path) && !isLoneFile(pipeline)) {
      trackers.set(path, createTracker(script, pipelines, path, tell));
    }
  }

  /** The file of a nested pipeline is none of the outer one's. Several may share a folder of templates. */
  function readersOf({ uri }: vscode.TextDocument): [string, Tracker][] {
    if (uri.scheme !== 'file') return [];
    const holder = pipelineAround(pipelines.all(), uri.fsPath);
    const isNested = (path: string) => path !== holder?.path && isInside(path, uri.fsPath);
    return [...trackers].filter(([path, tracker]) => tracker.reads(uri.fsPath) && !isNested(path));
  }

  function saved(document: vscode.TextDocument): void {
    if (!vscode.workspace.isTrusted) return;
    for (const [path, tracker] of readersOf(document)) {
      const settings = vscode.workspace.getConfiguration('sqldag', vscode.Uri.file(path));
      if (settings.get('generateOnSave')) tracker.generateSaved();
    }
  }

  function edited(document: vscode.TextDocument): void {
    for (const [, tracker] of readersOf(document)) tracker.edited();
  }

  extension.subscriptions.push(
    changed,
    pipelines.onDidChange(track),
    watchFiles('**', (file) => {
      for (const tracker of trackers.values()) tracker.changedOnDisk(file);
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => edited(document)),
    vscode.workspace.onDidCloseTextDocument((document) => document.isDirty && edited(document)),
    vscode.workspace.onDidSaveTextDocument(saved),
    { dispose: () => vscode.Disposable.from(...trackers.values()).dispose() },
  );
  registerGenerate(extension, pipelines, (path) => trackers.get(path));
  registerStaleStatus(extension, pipelines, active, outputs);
  return outputs;
}
