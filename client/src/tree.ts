import * as vscode from 'vscode';
import { weaklyMemoized } from '../../server/src/base';
import type { PipelineView } from '../../server/src/lsp';
import { locate } from './editors';
import { describeProblems, kindLabel, type OutlineEntry, outline, unusualRule } from './graph/outline';
import { inParts, isLarge, isPart } from './graph/parts';
import { type Outputs, staleLabel } from './output/stale-status';
import type { Pipelines } from './pipelines';
import { countsInWords, duration, type RunState, STATES, type TaskProgress } from './run/states';
import type { TaskStates } from './run/task-states';
import { isLoneFile } from './task-files';
import { count } from './words';

const STATE_COLOURS: Partial<Record<RunState, string>> = {
  success: 'charts.green',
  failed: 'testing.iconFailed',
  upstream_failed: 'editorWarning.foreground',
  up_for_retry: 'editorWarning.foreground',
  held: 'editorWarning.foreground',
  cancelled_late: 'editorWarning.foreground',
  cancel_unconfirmed: 'editorWarning.foreground',
};

type ProgressByTask = Map<string, TaskProgress>;

/** Commands get the row that was clicked, and read its `path`, `task` and `group`. */
interface TreeRow {
  path: string;
  task?: string;
  group?: string;
  item: vscode.TreeItem;
  /** Made only for a row that is unfolded. */
  children(): TreeRow[];
}

/** The tree is redrawn for every state of a run, while the pipeline stays the same. */
const entriesOf = weaklyMemoized((pipeline: PipelineView) =>
  isLarge(pipeline) ? inParts(outline(pipeline), '') : outline(pipeline),
);

export function registerTree(
  extension: vscode.ExtensionContext,
  pipelines: Pipelines,
  states: TaskStates,
  outputs: Outputs,
): void {
  let clock: NodeJS.Timeout | undefined;
  const changed = new vscode.EventEmitter<void>();
  const treeDataProvider: vscode.TreeDataProvider<TreeRow> = {
    onDidChangeTreeData: changed.event,
    getTreeItem: (row) => row.item,
    getChildren: (row) =>
      row?.children() ??
      pipelines
        .all()
        .filter((pipeline) => !isLoneFile(pipeline))
        .toSorted((a, b) => a.dagId.localeCompare(b.dagId))
        .map((pipeline) =>
          pipelineRow(pipeline, pipelines.isRemembered(pipeline.path), states.of(pipeline.path), outputs),
        ),
  };

  /** Again each second while a task is at work, so that its duration counts on. */
  function showStates(): void {
    changed.fire();
    clearTimeout(clock);
    const tasks = pipelines.all().flatMap(({ path }) => [...states.of(path).values()]);
    if (tasks.some(({ state }) => STATES[state].active)) clock = setTimeout(showStates, 1000);
  }

  extension.subscriptions.push(
    changed,
    pipelines.onDidChange(() => changed.fire()),
    outputs.onDidChange(() => changed.fire()),
    states.onDidChange(showStates),
    { dispose: () => clearTimeout(clock) },
    vscode.window.createTreeView('sqldag.pipelines', { treeDataProvider, showCollapseAll: true }),
  );
}

function pipelineRow(pipeline: PipelineView, canClose: boolean, progress: ProgressByTask, outputs: Outputs): TreeRow {
  const staleness = outputs.staleness(pipeline.path);
  const { path, dagId, tasks, errors } = pipeline;
  return {
    path,
    children: () => entriesOf(pipeline).map((entry) => entryRow(pipeline, entry, progress)),
    item: {
      id: JSON.stringify([path]),
      label: dagId,
      description: listed(
        countsInWords(tasks.flatMap(({ id }) => progress.get(id) ?? [])) || count(tasks.length, 'task'),
        describeProblems({ errors, warnings: 0 }),
        staleness && staleLabel(staleness),
      ),
      tooltip: path,
      iconPath: new vscode.ThemeIcon('type-hierarchy-sub', errors ? problemColour('error') : undefined),
      contextValue: canClose ? 'pipelineFolder' : 'pipeline',
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    },
  };
}

function entryRow(pipeline: PipelineView, entry: OutlineEntry, progress: ProgressByTask): TreeRow {
  const { path } = pipeline;
  const problems = describeProblems(entry);
  const severity = entry.errors ? 'error' : 'warning';
  const colour = problems ? problemColour(severity) : undefined;
  const item = { id: JSON.stringify([path, entry.type, entry.id]), label: entry.name, contextValue: entry.type };
  if (entry.type === 'group') {
    const tasks = entry.tasks.flatMap((id) => progress.get(id) ?? []);
    const isFolded = isLarge(pipeline);
    return {
      path,
      group: entry.id,
      children: () => entry.children.map((child) => entryRow(pipeline, child, progress)),
      item: {
        ...item,
        description: listed(countsInWords(tasks) || (isFolded ? count(entry.tasks.length, 'task') : ''), problems),
        ...(isPart(entry) ? { contextValue: 'part' } : { tooltip: entry.tooltip ?? entry.id }),
        iconPath: new vscode.ThemeIcon(isPart(entry) ? 'list-flat' : 'layers', colour),
        collapsibleState: vscode.TreeItemCollapsibleState[isFolded ? 'Collapsed' : 'Expanded'],
      },
    };
  }
  const own = progress.get(entry.id);
  const facts = listed(entry.location.file, kindLabel(entry)?.words, entry.sendsSql ? entry.connId : '');
  const { uri, selection } = locate(pipeline, entry.location);
  return {
    path,
    task: entry.id,
    children: () => [],
    item: {
      ...item,
      description: listed(
        own && describeProgress(own),
        unusualRule(entry),
        problems,
        entry.hasUnknownTables ? 'unknown tables' : '',
      ),
      tooltip: [entry.id, entry.doc, facts].filter(Boolean).join('\n'),
      iconPath: own
        ? stateIcon(own.state)
        : new vscode.ThemeIcon(problems ? severity : (kindLabel(entry)?.icon ?? 'database'), colour),
      command: { title: 'Open', command: 'vscode.open', arguments: [uri, { selection }] },
    },
  };
}

function describeProgress({ state, elapsed }: TaskProgress): string {
  return listed(elapsed === undefined ? '' : duration(elapsed), STATES[state].word.toLowerCase());
}

function stateIcon(state: RunState): vscode.ThemeIcon {
  const [{ icon }, colour] = [STATES[state], STATE_COLOURS[state]];
  return new vscode.ThemeIcon(
    icon === 'loading' ? 'loading~spin' : icon,
    colour ? new vscode.ThemeColor(colour) : undefined,
  );
}

function problemColour(severity: 'error' | 'warning'): vscode.ThemeColor {
  return new vscode.ThemeColor(`list.${severity}Foreground`);
}

function listed(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}
