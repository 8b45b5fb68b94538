// Works out which pipeline or task a command is about, and asks only when that isn't plain.
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { MANIFEST } from '../../server/src/config';
import type { PipelineView } from '../../server/src/lsp';
import { SQL_LANGUAGES } from './names';
import { warn } from './notifications';
import type { Pipelines } from './pipelines';
import { previewedTask } from './preview/uri';
import { isLoneFile, type TaskInFile } from './task-files';

/** `path` is a pipeline's, or a file in or outside a pipeline. */
const Subject = z.object({ path: z.string(), task: z.optional(z.string()) });
type Subject = z.infer<typeof Subject>;

/** By the command's argument (a `TaskRef`, `{ path }` or a URI), else the active editor, else a pick. */
export async function pickPipeline(pipelines: Pipelines, argument: unknown): Promise<PipelineView | undefined> {
  await pipelines.wake();
  return pipelineFor(pipelines, subjectOf(argument));
}

/** The same, but never a lone file. */
export async function pickFolder(pipelines: Pipelines, argument: unknown): Promise<PipelineView | undefined> {
  const pipeline = await pickPipeline(pipelines, argument);
  return pipeline && isLoneFile(pipeline) ? pipelineFor(pipelines, undefined) : pipeline;
}

export async function pickTask(pipelines: Pipelines, argument: unknown): Promise<TaskInFile | undefined> {
  await pipelines.wake();
  const subject = subjectOf(argument);
  if (!subject && activeDocument()?.isUntitled) return warn('Save this file first: a task is named after its file.');
  const pipeline = await pipelineFor(pipelines, subject);
  if (!pipeline) return undefined;
  if (subject?.task !== undefined) {
    const task = pipeline.tasks.find(({ id }) => id === subject.task);
    return task ? { pipeline, task } : warn(`${pipeline.dagId} no longer has a task named ${subject.task}.`);
  }
  const inFile = subject ? pipelines.tasksIn(vscode.Uri.file(subject.path)) : [];
  if (inFile.length === 1) return inFile[0];
  if (inFile.length) {
    const chosen = await chooseTask(inFile, 'Several tasks share this file. Choose one');
    if (chosen) pipelines.focus(chosen.pipeline.path);
    return chosen;
  }
  if (!pipeline.tasks.length) return warn(`${pipeline.dagId} has no tasks yet. Add a .sql file to its folder.`);
  const preface = subject?.path.toLowerCase().endsWith('.sql') ? 'This file is not a task. ' : '';
  const tasks = pipeline.tasks.map((task) => ({ pipeline, task }));
  return chooseTask(tasks, `${preface}Choose a task of ${pipeline.dagId}`);
}

export function subjectOf(argument: unknown): Subject | undefined {
  const given = argument instanceof vscode.Uri ? argument : (Subject.safeParse(argument).data ?? activeDocument()?.uri);
  if (!(given instanceof vscode.Uri)) return given;
  return given.scheme === 'file' ? { path: given.fsPath } : previewedTask(given);
}

function activeDocument(): vscode.TextDocument | undefined {
  const document = vscode.window.activeTextEditor?.document;
  if (!document) return undefined;
  return SQL_LANGUAGES.includes(document.languageId) || document.uri.path.endsWith(`/${MANIFEST}`)
    ? document
    : undefined;
}

async function pipelineFor(pipelines: Pipelines, subject: Subject | undefined): Promise<PipelineView | undefined> {
  // For a file the server is always asked, as it may be newer than the views.
  const at = async (path: string) =>
    pipelines.get(path) ?? (await pipelines.open(path)) ?? warn(`No pipeline is at ${path}.`);
  const pipeline = await (subject ? at(subject.path) : choosePipeline(pipelines));
  if (pipeline) pipelines.focus(pipeline.path);
  return pipeline;
}

async function choosePipeline(pipelines: Pipelines): Promise<PipelineView | undefined> {
  const choices = pipelines.all().filter((pipeline) => !isLoneFile(pipeline));
  if (choices.length === 1) return choices[0];
  if (!choices.length) {
    void vscode.window
      .showWarningMessage(
        `No folder here has a ${MANIFEST}. Any folder of .sql files can be a pipeline.`,
        { title: 'New Pipeline', command: 'sqldag.newPipeline' },
        { title: 'Open as Pipeline', command: 'sqldag.openAsPipeline' },
      )
      .then((choice) => choice && vscode.commands.executeCommand(choice.command));
    return undefined;
  }
  return chooseAmong(choices, 'Choose a pipeline');
}

export async function chooseAmong(choices: PipelineView[], placeHolder: string): Promise<PipelineView | undefined> {
  const items = choices
    .map((pipeline) => ({
      label: pipeline.dagId,
      description: vscode.workspace.asRelativePath(pipeline.path),
      pipeline,
    }))
    .sort((a, b) => a.label.localeCompare(b.label));
  return (await vscode.window.showQuickPick(items, { placeHolder }))?.pipeline;
}

async function chooseTask(choices: TaskInFile[], placeHolder: string): Promise<TaskInFile | undefined> {
  const isMixed = choices.some(({ pipeline }) => pipeline !== choices[0]?.pipeline);
  const items = choices.map((choice) => ({
    label: choice.task.id,
    description: isMixed ? choice.pipeline.dagId : choice.task.location.file,
    choice,
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.choice;
}

/**
 * Registers a command that changes something, and stands on a row of the tree. For a row that it is redrawing, VS Code
 * passes nothing, and the open file must not take the row's place.
 */
export function registerRowCommand(id: string, act: (argument: unknown) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(id, (...args: unknown[]) => {
    if (!args.length || args[0] != null) return act(args[0]);
    return warn('Nothing was done: the list changed. Click again.');
  });
}
