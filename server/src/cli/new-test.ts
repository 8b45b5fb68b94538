import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { causeOf } from '../base';
import { isFolder, type Opened } from '../disk';
import { startingTest } from '../ide';
import { type Task, tasksOfFile } from '../project';
import { DIR_HELP, fileIn, openFile, openFolder } from './open';
import { findTask, UsageError } from './options';
import { printable, printLines, shownCall, shownPath } from './output';

export function registerNewTest(program: Command): void {
  program
    .command('new-test')
    .description('write a starting NAME.test.yml from the tables that a task reads and writes')
    .argument('[path]', "the task's .sql file, or with --task the pipeline's folder", '.')
    .option('--task <id>', 'the task, if the path leaves it open')
    .option('--dir <dir>', DIR_HELP)
    .action((target: string, options: { task?: string; dir?: string }) => {
      const opened = isFolder(target) ? openFolder(target) : openFile(target, options.dir);
      const started = startingTest(opened.pipeline, taskOf(opened, target, options.task));
      if ('problem' in started) throw new UsageError(started.problem);
      const file = path.join(opened.root, started.file);
      const shown = shownPath(file);
      try {
        fs.writeFileSync(file, started.text, { flag: 'wx' });
      } catch (error) {
        const exists = (error as NodeJS.ErrnoException).code === 'EEXIST';
        throw new UsageError(
          exists ? `${shown} exists already. It was left as it is.` : `Can't write ${shown}: ${causeOf(error)}.`,
        );
      }
      printLines([printable(`Wrote ${shown}. Put in the rows that matter, and run \`${shownCall('test', shown)}\`.`)]);
    });
}

function taskOf(opened: Opened, target: string, named: string | undefined): Task {
  if (named !== undefined) return findTask(opened.pipeline, named);
  if (isFolder(target)) throw new UsageError("Name a task's .sql file, or add --task.");
  const tasks = tasksOfFile(opened.pipeline, fileIn(opened, target));
  const [task, another] = tasks;
  if (!task) throw new UsageError(`${target} is no task.`);
  if (another)
    throw new UsageError(`Choose a task of ${target} with --task. It has ${tasks.map(({ id }) => id).join(', ')}.`);
  return task;
}
