import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { diskFiles, homeOf, isFolder, loadOptions, type Opened, openPipeline, pathFrom } from '../disk';
import {
  type Diagnostic,
  exactRendering,
  MANIFEST,
  type Pipeline,
  standInTask,
  type Task,
  tasksOfFile,
  withFocus,
} from '../pipeline';
import { type ContextOptions, findTask, resolveContext, UsageError, withContextOptions } from './options';
import { formatDiagnostic, printLines } from './output';

interface RenderOptions extends ContextOptions {
  task?: string;
  dir?: string;
}

interface Outcome {
  sql: string;
  errors: string[];
  status: number;
}

export function registerRender(program: Command): void {
  const command = program
    .command('render')
    .description('print the exact SQL that a template renders to')
    .argument('<file>', `a .sql file, or ${MANIFEST} for a task that is written there`)
    .option('--task <id>', 'which of the tasks that share the file')
    .option('--dir <dir>', `the pipeline's folder, if it has no ${MANIFEST}`);
  withContextOptions(command).action((target: string, options: RenderOptions) => {
    if (isFolder(target)) throw new UsageError(`${target} is a folder. Name a .sql file.`);
    const { sql, errors, status } = renderFile(target, options);
    printLines(errors, process.stderr);
    process.stdout.write(sql);
    process.exitCode = status;
  });
}

function renderFile(target: string, options: RenderOptions): Outcome {
  const absolute = path.resolve(target);
  // A context may come through a pipe, which can't be read for a second try.
  const home =
    options.dir === undefined && options.context === undefined && fs.existsSync(absolute)
      ? homeOf(absolute)
      : undefined;
  const file = home && !home.onlyFile ? pathFrom(home.root, absolute) : undefined;
  if (!home || !file) return rendered(openPipeline(options.dir ?? target), target, options);
  const { root } = home;
  return withFocus(diskFiles(root), loadOptions(home), file, (pipeline, needAllTasks) => {
    // Any task may declare a param that the manifest doesn't.
    if (options.param?.some((one) => !pipeline.params.has(one.split('=')[0] ?? ''))) needAllTasks();
    return rendered({ root, pipeline }, target, options);
  });
}

function rendered({ root, pipeline }: Opened, target: string, options: RenderOptions): Outcome {
  const file = pathFrom(root, path.resolve(target));
  if (file === undefined || pipeline.text(file) === undefined)
    throw new UsageError(`There is no file ${target} in ${root}.`);
  const lines = (errors: Diagnostic[]): string[] => errors.map((error) => formatDiagnostic(pipeline, error, root));
  const refusal = pipeline.tasks.size ? [] : pipeline.diagnostics.filter(({ code }) => code === 'too-many-tasks');
  if (refusal.length) return { sql: '', errors: lines(refusal), status: 1 };
  const task = taskOf(pipeline, file, options.task);
  const result = exactRendering(pipeline, task, resolveContext(pipeline, options));
  if ('errors' in result) return { sql: '', errors: lines(result.errors), status: result.unfaithful ? 3 : 1 };
  // They don't stop it, but a setting that was left out may change the SQL.
  return { sql: result.rendering.sql, errors: lines(task.settingErrors), status: 0 };
}

function taskOf(pipeline: Pipeline, file: string, name: string | undefined): Task {
  const tasks =
    file === MANIFEST ? [...pipeline.tasks.values()].filter((task) => !task.file) : tasksOfFile(pipeline, file);
  const ids = tasks.map(({ id }) => id).join(', ') || 'none';
  const chosen = name === undefined ? undefined : findTask(pipeline, name);
  if (chosen && !tasks.includes(chosen))
    throw new UsageError(`${chosen.id} is not a task of ${file}, which has ${ids}.`);
  if (chosen) return chosen;
  if (tasks.length > 1 || (file === MANIFEST && !tasks.length)) {
    throw new UsageError(`Choose a task of ${file} with --task. It has ${ids}.`);
  }
  return tasks[0] ?? standInTask(pipeline, file);
}
