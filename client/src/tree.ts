import * as vscode from 'vscode';
import type { PipelineView } from '../../server/src/lsp/protocol';
import { count, describeProblems, type Entry, kindOf, outline, unusualRule } from './graph/outline';
import { isLoneFile, locate } from './locate';
import type { Pipelines } from './pipelines';

/** Commands get the row that was clicked, and read its `path` and `task`. */
interface Row {
  path: string;
  task?: string;
  item: vscode.TreeItem;
  children: Row[];
}

export function registerTree(extension: vscode.ExtensionContext, pipelines: Pipelines): void {
  const changed = new vscode.EventEmitter<void>();
  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: changed.event,
    getTreeItem: (row) => row.item,
    getChildren: (row) =>
      row?.children ??
      pipelines
        .all()
        .filter((pipeline) => !isLoneFile(pipeline))
        .toSorted((a, b) => a.dagId.localeCompare(b.dagId))
        .map((pipeline) => pipelineRow(pipeline, pipelines.isRemembered(pipeline.path))),
  };
  extension.subscriptions.push(
    changed,
    pipelines.onDidChange(() => changed.fire()),
    vscode.window.createTreeView('sqldag.pipelines', { treeDataProvider, showCollapseAll: true }),
  );
}

function pipelineRow(pipeline: PipelineView, canClose: boolean): Row {
  const { path, dagId, tasks, errors } = pipeline;
  return {
    path,
    children: outline(pipeline).map((entry) => entryRow(pipeline, entry)),
    item: {
      id: JSON.stringify([path]),
      label: dagId,
      description: listed(count(tasks.length, 'task'), describeProblems({ errors, warnings: 0 })),
      tooltip: path,
      iconPath: new vscode.ThemeIcon('type-hierarchy-sub', errors ? problemColour('error') : undefined),
      contextValue: canClose ? 'pipelineFolder' : 'pipeline',
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    },
  };
}

function entryRow(pipeline: PipelineView, entry: Entry): Row {
  const { path } = pipeline;
  const problems = describeProblems(entry);
  const severity = entry.errors ? 'error' : 'warning';
  const colour = problems ? problemColour(severity) : undefined;
  const item = { id: JSON.stringify([path, entry.type, entry.id]), label: entry.name, contextValue: entry.type };
  if (entry.type === 'group') {
    return {
      path,
      children: entry.children.map((child) => entryRow(pipeline, child)),
      item: {
        ...item,
        description: problems,
        tooltip: entry.tooltip ?? entry.id,
        iconPath: new vscode.ThemeIcon('layers', colour),
        collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      },
    };
  }
  const { uri, selection } = locate(pipeline, entry.location);
  return {
    path,
    task: entry.id,
    children: [],
    item: {
      ...item,
      description: listed(unusualRule(entry), problems, entry.hasUnknownTables ? 'unknown tables' : ''),
      tooltip: [entry.id, entry.doc, listed(entry.location.file, entry.connId)].filter(Boolean).join('\n'),
      iconPath: new vscode.ThemeIcon(problems ? severity : (kindOf(entry)?.icon ?? 'database'), colour),
      command: { title: 'Open', command: 'vscode.open', arguments: [uri, { selection }] },
    },
  };
}

function problemColour(severity: 'error' | 'warning'): vscode.ThemeColor {
  return new vscode.ThemeColor(`list.${severity}Foreground`);
}

function listed(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}
