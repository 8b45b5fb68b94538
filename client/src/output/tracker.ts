// Keeps up with whether one pipeline's generated files are stale.
import * as vscode from 'vscode';
import type { Generation, OutputPlaces } from '../../../server/src/lsp';
import { unsavedIn } from '../editors';
import { isInside } from '../paths';
import type { Pipelines } from '../pipelines';
import { createQueue } from '../timing';
import { runOutputJob } from './job';
import { affectsOutput, foldersToWatch, isSource } from './places';

const SHORTEST_PAUSE = 700;

/** Why a pipeline's output wants attention. */
export interface Staleness {
  /** What generating would write or remove, from the output folder. */
  files: string[];
  /** Why saving didn't generate it. */
  refusal?: string;
}

export type Tracker = ReturnType<typeof createTracker>;

/** One job at a time, for all pipelines: each holds a whole pipeline in memory, and they may share an output folder. */
const inTurn = createQueue();

export function createTracker(script: string, pipelines: Pipelines, path: string, onChange: () => void) {
  let places: OutputPlaces | undefined;
  let watchers: vscode.Disposable | undefined;
  let staleness: Staleness | undefined;
  let timer: NodeJS.Timeout | undefined;
  let checking = new AbortController();
  /** As long as the last check took, so that a large pipeline doesn't keep a core busy. */
  let pause = SHORTEST_PAUSE;
  let isSaveWaiting = false;
  let isDisposed = false;

  const unsaved = () => unsavedIn(pipelines.get(path) ?? { root: path });

  function set(next: Staleness | undefined): void {
    if (JSON.stringify(next) === JSON.stringify(staleness)) return;
    staleness = next;
    onChange();
  }

  function stopChecking(): void {
    checking.abort();
    clearTimeout(timer);
    timer = undefined;
  }

  function checkSoon(): void {
    if (isDisposed) return;
    timer ??= setTimeout(() => {
      timer = undefined;
      // It fails if it was overtaken, or if the server or the pipeline has gone. The next change tries again.
      inTurn(check).catch(() => {});
    }, pause);
  }

  async function check(): Promise<void> {
    if (timer || isDisposed) return;
    checking = new AbortController();
    const [{ signal }, began] = [checking, Date.now()];
    const { isGenerated, ...next } = await pipelines.request('sqldag/outputPlaces', { path });
    signal.throwIfAborted();
    watch(next);
    const refusal = staleness?.refusal;
    if (!isGenerated) return set(refusal ? { files: [], refusal } : undefined);
    const { state, files } = await runOutputJob(script, { action: 'check', path, unsaved: unsaved() }, signal);
    pause = Math.max(SHORTEST_PAUSE, Date.now() - began);
    set(state === 'stale' ? { files, refusal } : undefined);
  }

  /** The workspace's own watcher reports nothing outside its folders. */
  function watch(next: OutputPlaces): void {
    if (JSON.stringify(next) === JSON.stringify(places)) return;
    places = next;
    watchers?.dispose();
    const outside = foldersToWatch(next).filter(([at]) => !vscode.workspace.getWorkspaceFolder(vscode.Uri.file(at)));
    watchers = vscode.Disposable.from(
      ...outside.map(([at, glob]) => watchFiles(new vscode.RelativePattern(vscode.Uri.file(at), glob), changedOnDisk)),
    );
  }

  function changedOnDisk(file: string): void {
    if (!places || affectsOutput(places, file)) checkSoon();
  }

  async function generate(force: boolean, texts: Record<string, string>): Promise<Generation> {
    const result = await runOutputJob(script, { action: 'generate', path, force, unsaved: texts }).catch(
      (error: Error) => ({
        refusal: error.message,
        forceable: false,
      }),
    );
    if ('dagFile' in result) set(undefined);
    checkSoon();
    return result;
  }

  checkSoon();
  return {
    staleness: () => staleness,
    changedOnDisk,
    reads: (file: string) => (places ? isSource(places, file) : isInside(path, file)),
    /** Nothing is checked until typing pauses. */
    edited(): void {
      stopChecking();
      checkSoon();
    },
    /** With the edits that aren't saved. */
    generate(force: boolean): Promise<Generation> {
      stopChecking();
      return inTurn(() => generate(force, unsaved()));
    },
    /** From the disk alone, since saving one file must not deploy what is half written in another. */
    generateSaved(): void {
      if (isSaveWaiting) return;
      isSaveWaiting = true;
      stopChecking();
      void inTurn(async () => {
        isSaveWaiting = false;
        const result = await generate(false, {});
        if ('refusal' in result) set({ files: [], refusal: result.refusal });
      });
    },
    dispose(): void {
      isDisposed = true;
      stopChecking();
      watchers?.dispose();
    },
  };
}

export function watchFiles(pattern: vscode.GlobPattern, listener: (file: string) => void): vscode.Disposable {
  const watcher = vscode.workspace.createFileSystemWatcher(pattern);
  for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete])
    event(({ fsPath }) => listener(fsPath));
  return watcher;
}
