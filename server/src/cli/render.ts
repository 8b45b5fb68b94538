import path from 'node:path';
import type { Command } from 'commander';
import { isFolder, openPipeline, pathFrom } from '../disk';
import { exactRendering, MANIFEST, type Pipeline, standInTask, type Task, tasksOfFile } from '../pipeline';
import { type ContextOptions, findTask, resolveContext, UsageError, withContextOptions } from './options';
import { formatDiagnostic, printLines } from './output';

interface RenderOptions extends ContextOptions {
  task?: string;
  dir?: string;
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
    const { root, pipeline } = openPipeline(options.dir ?? target);
    const file = pathFrom(root, path.resolve(target));
    if (file === undefined || pipeline.text(file) === undefined)
      throw new UsageError(`There is no file ${target} in ${root}.`);
    const task = taskOf(pipeline, file, options.task);
    const result = exactRendering(pipeline, task, resolveContext(pipeline, options));
    if ('rendering' in result) {
      // They don't stop it, but a setting that was left out may change the SQL.
      printLines(
        task.settingErrors.map((error) => formatDiagnostic(pipeline, error, root)),
        process.stderr,
      );
      process.stdout.write(result.rendering.sql);
      return;
    }
    printLines(
      result.errors.map((error) => formatDiagnostic(pipeline, error, root)),
      process.stderr,
    );
    process.exitCode = result.unfaithful ? 3 : 1;
  });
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
