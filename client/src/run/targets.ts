// What each of the run commands is about.
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { PipelineView } from '../../../server/src/lsp/protocol';
import type { Selection } from '../../../server/src/run/events';
import { withoutLinks } from '../connections/words';
import { pathWithin } from '../paths';
import type { Pipelines } from '../pipelines';

export interface Target {
  pipeline: PipelineView;
  selection: Selection;
}

type Picker = (pipelines: Pipelines, argument: unknown) => Promise<Target | undefined>;

const InGroup = z.object({ group: z.string() });

/** By the command's id, after `sqldag.`. */
export const TARGETS: Record<string, Picker> = {
  runTask: oneTask({}),
  runWithUpstream: oneTask({ upstream: true }),
  runWithDownstream: oneTask({ downstream: true }),
  runPipeline: whole('all'),
  resumeRun: whole('resume'),
  runGroup: pickGroup,
  runSelection: selectedText,
};

function oneTask(along: { upstream?: true; downstream?: true }): Picker {
  return async (pipelines, argument) => {
    const picked = await pipelines.pickTask(argument);
    return picked && { pipeline: picked.pipeline, selection: { kind: 'tasks', tasks: [picked.task.id], ...along } };
  };
}

function whole(kind: 'all' | 'resume'): Picker {
  return async (pipelines, argument) => {
    const pipeline = await pipelines.pickFolder(argument);
    return pipeline && { pipeline, selection: { kind } };
  };
}

async function pickGroup(pipelines: Pipelines, argument: unknown): Promise<Target | undefined> {
  const pipeline = await pipelines.pickFolder(argument);
  if (!pipeline) return undefined;
  const ids = pipeline.groups.map(({ id }) => id);
  if (!ids.length) return warn(`${pipeline.dagId} has no groups. A subfolder of tasks is one.`);
  const group =
    InGroup.safeParse(argument).data?.group ??
    (await vscode.window.showQuickPick(ids, { placeHolder: `Choose a group of ${pipeline.dagId}` }));
  return group === undefined ? undefined : { pipeline, selection: { kind: 'group', group } };
}

async function selectedText(pipelines: Pipelines): Promise<Target | undefined> {
  const editor = vscode.window.activeTextEditor;
  const [range, ...more] = editor?.selections.filter((each) => !each.isEmpty) ?? [];
  if (!editor || !range) return warn('Select the SQL to run first.');
  if (more.length) return warn('Run Selection takes one selection, and there are several.');
  const { document } = editor;
  if (document.uri.scheme !== 'file') return warn('Run Selection works in a template that has been saved as a file.');
  const span = { start: document.offsetAt(range.start), end: document.offsetAt(range.end) };
  const { version } = document;
  const pipeline = await pipelines.pickPipeline(document.uri);
  if (!pipeline) return undefined;
  const isShared = pipelines.tasksIn(document.uri).length > 1;
  const task = isShared ? (await pipelines.pickTask(document.uri))?.task.id : undefined;
  if (isShared && !task) return undefined;
  if (document.version !== version) return warn('The file changed meanwhile. Select the SQL again.');
  const file = pathWithin(pipeline.root, document.uri.fsPath) ?? '';
  return { pipeline, selection: { kind: 'span', file, span, task } };
}

function warn(message: string): undefined {
  void vscode.window.showWarningMessage(withoutLinks(message));
  return undefined;
}
