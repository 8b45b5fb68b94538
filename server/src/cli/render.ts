import type { Command } from 'commander';
import { exactRendering, type Prepared } from '../analysis';
import type { Diagnostic } from '../base';
import { MANIFEST } from '../config';
import { isFolder, type Opened } from '../disk';
import { loadProblemsOf, type Pipeline, standInTask, type Task, tasksOfFile } from '../project';
import { MASK, maskedSql, secretMasker, standInNote } from '../render';
import { historyFolder } from '../run';
import { DIR_HELP, fileIn, openFile } from './open';
import { type ContextOptions, findTask, notFound, resolveContext, UsageError, withContextOptions } from './options';
import { fail, formatDiagnostic, printable, printLines } from './output';
import { type CurrentRun, currentRun, demandSecrets, type Place } from './run-state';

interface RenderOptions extends ContextOptions {
  task?: string;
  dir?: string;
  continue?: boolean;
  showSecrets?: boolean;
  json?: boolean;
}

export function registerRender(program: Command): void {
  const command = program
    .command('render')
    .description('print the SQL that a template renders to, with secrets masked')
    .argument('<file>', `a .sql file, or ${MANIFEST} for a task that is written there`)
    .option('--task <id>', 'which of the tasks that share the file')
    .option('--dir <dir>', DIR_HELP)
    .option('--continue', 'render in the saved run, as `run --task` would')
    .option('--show-secrets', 'print secrets as they are, not as ***')
    .option('--json', 'print the SQL as JSON, with the stand-ins that it has');
  withContextOptions(command).action((target: string, options: RenderOptions) => {
    if (isFolder(target)) throw new UsageError(`${target} is a folder. Name a .sql file.`);
    render(openFile(target, options.dir), target, options);
  });
}

function render({ root, pipeline }: Opened, target: string, options: RenderOptions): undefined {
  const file = fileIn({ root, pipeline }, target);
  const lines = (errors: Diagnostic[]): string[] => errors.map((error) => formatDiagnostic(pipeline, error, root));
  const refusal = pipeline.tasks.size ? [] : loadProblemsOf(pipeline).filter(({ code }) => code === 'too-many-tasks');
  if (refusal.length) return fail(lines(refusal));
  const task = taskOf(pipeline, file, options.task);
  const place = { root, pipeline, history: historyFolder(root) };
  const run = options.continue ? currentRun(place, options, false) : undefined;
  if (run && !run.isContinued)
    throw new UsageError(options.context ? "--continue can't go with --context." : 'There is no run to continue.');
  if (run) demandSecrets(pipeline, run, [task]);
  const context = run?.context ?? resolveContext(pipeline, options);
  const mask = options.showSecrets ? (text: string) => text : secretMasker(pipeline, context);
  const result = exactRendering(pipeline, task, context);
  const notes = run ? [`Rendered in the ${inWords(run)}.`] : otherwiseInSavedRun(place, task, options, result);
  if ('errors' in result) {
    const errors = lines(result.errors.map((error) => ({ ...error, message: mask(error.message) })));
    // A setting that was left out, such as a param, may be their cause.
    return fail([...new Set([...lines(task.settingErrors), ...errors]), ...notes], result.unfaithful ? 3 : 1);
  }
  const sql = maskedSql(result.rendering, mask);
  if (sql !== result.rendering.sql)
    notes.push(`Secrets are shown as ${MASK}, so this is not the SQL that runs. --show-secrets prints them.`);
  if (result.rendering.standIns.length) notes.push(standInNote(result.rendering));
  // They don't stop it, but a setting that was left out may change the SQL.
  printLines([...lines(task.settingErrors), ...notes], process.stderr);
  const { standIns, sql: unmasked } = result.rendering;
  if (options.json) printLines([JSON.stringify({ task: task.id, sql, masked: sql !== unmasked, standIns }, null, 2)]);
  else process.stdout.write(sql);
}

/** A note, if `run --task` would send other SQL than `shown`. */
function otherwiseInSavedRun(place: Place, task: Task, options: RenderOptions, shown: Prepared): string[] {
  if (options.context !== undefined) return [];
  let run: CurrentRun;
  try {
    run = currentRun(place, options, false);
  } catch (error) {
    // It is damaged, which is for `run` to report.
    if (error instanceof UsageError) return [];
    throw error;
  }
  const sqlOf = (result: Prepared) => ('errors' in result ? undefined : result.rendering.sql);
  if (!run.isContinued || sqlOf(exactRendering(place.pipeline, task, run.context)) === sqlOf(shown)) return [];
  return [`\`sqldag run --task\` would send other SQL, in the ${inWords(run)}. --continue prints that.`];
}

function inWords({ context, carried }: CurrentRun): string {
  const params = carried.length > 0 ? `, which carries over ${carried.join(', ')}` : '';
  return printable(`saved run ${context.runId} with the logical date ${context.logicalDate}${params}`);
}

function taskOf(pipeline: Pipeline, file: string, name: string | undefined): Task {
  const tasks =
    file === MANIFEST ? [...pipeline.tasks.values()].filter((task) => !task.file) : tasksOfFile(pipeline, file);
  const ids = tasks.map(({ id }) => id).join(', ') || 'none';
  const chosen = name === undefined ? undefined : findTask(pipeline, name);
  if (chosen && !tasks.includes(chosen))
    throw new UsageError(`${chosen.id} is not a task of ${file}, which has ${ids}.`);
  if (chosen) return chosen;
  // A script that a runner runs again is the same task each time, but for its id.
  const isRepeated = tasks.every((task) => task.templatePath === file && task.declaration.file === file);
  if (tasks.length > 1 && !isRepeated) throw new UsageError(`Choose a task of ${file} with --task. It has ${ids}.`);
  if (file === MANIFEST && !tasks.length) throw notFound(pipeline, `No task is written in ${file}. Name a .sql file.`);
  return tasks[0] ?? standInTask(pipeline, file);
}
