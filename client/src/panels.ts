import * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { Pipelines } from './pipelines';
import { setUpWebview } from './webview';

/** What a page keeps with `setState`, from which VS Code restores its panel after a reload. */
const SavedState = z.object({ path: z.string() });

interface PanelKind {
  viewType: string;
  /** Its folder in client/webview. */
  page: string;
  pageTitle: string;
  /** `path` is that of the panel's pipeline. */
  receive(path: string, data: unknown, panel: vscode.WebviewPanel): unknown;
}

/** Panels of one kind, one for each pipeline. */
export function createPanels({ extensionUri }: vscode.ExtensionContext, pipelines: Pipelines, kind: PanelKind) {
  const panels = new Map<string, vscode.WebviewPanel>();

  function adopt(path: string, panel: vscode.WebviewPanel): void {
    // VS Code restores a hidden panel only once it is shown, and by then the pipeline may have another.
    panels.get(path)?.dispose();
    panels.set(path, panel);
    const pathNow = () => [...panels].find(([, one]) => one === panel)?.[0] ?? '';
    panel.onDidDispose(() => panels.delete(pathNow()));
    panel.onDidChangeViewState(() => panel.active && pipelines.focus(pathNow()));
    panel.webview.onDidReceiveMessage((data: unknown) => kind.receive(pathNow(), data, panel));
    panel.iconPath = vscode.Uri.joinPath(extensionUri, 'media/icon.png');
    setUpWebview(panel.webview, extensionUri, kind.page, kind.pageTitle);
  }

  return {
    /** A hidden panel has no page to tell. It asks for everything once it is shown again. */
    visible: (path: string) => (panels.get(path)?.visible ? panels.get(path) : undefined),
    paths: () => [...panels.keys()],
    show(path: string, title: string, column: vscode.ViewColumn): void {
      const open = panels.get(path);
      if (open) open.reveal();
      else adopt(path, vscode.window.createWebviewPanel(kind.viewType, title, column));
    },
    /** The pipeline has moved. */
    move(from: string, to: string): void {
      const panel = panels.get(from);
      if (!panel || from === to) return;
      panels.get(to)?.dispose();
      panels.delete(from);
      panels.set(to, panel);
    },
    restore(panel: vscode.WebviewPanel, state: unknown): void {
      const path = SavedState.safeParse(state).data?.path;
      if (path) adopt(path, panel);
      else panel.dispose();
    },
  };
}
