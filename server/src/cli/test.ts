import fs from 'node:fs';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { causeOf, counted } from '../base';
import { MANIFEST, TEST_FILE } from '../config';
import { isFolder, type Opened, openPipeline, pathBetween, pathFrom, spelledOnDisk, writeWhole } from '../disk';
import { testedTask, testFileOf, testFilesOf } from '../project';
import { environmentOf } from '../render';
import { failureLines, planTests, runTests, type TestChoice, type TestEvent, type TestResult } from '../run';
import { findConnection } from '../sqlserver';
import { openFile, openFolder } from './open';
import { repeated, resolveContext, UsageError } from './options';
import { fail, printable, printLines, shownPath } from './output';
import { json } from './run-printer';
import { cancelOnSignals, tasksNamed } from './run-tasks';

interface TestOptions {
  task?: string[];
  name?: string[];
  env?: string;
  junit?: string;
  json?: boolean;
}

const HELP = `
The tests of NAME.sql are in NAME.test.yml, beside it. Each runs in a
transaction that is rolled back, and locks the tables that it replaces until
then. They never run in a protected environment.

Exit status: 0 all passed; 1 a test failed or could not run; 2 a wrong call, or
no test to run.

Examples:
  sqldag test examples/warehouse --junit results.xml
  sqldag test examples/warehouse --task load_dim_customer --name moves`;

export function registerTest(program: Command): void {
  program
    .command('test')
    .description("run the unit tests of a pipeline's tasks, and roll them back")
    .argument('[path]', "the pipeline's folder, a folder in it, a .test.yml file or a .sql file", '.')
    .option('--task <id>', 'only the tests of this task or group; repeat it for more', repeated)
    .option('--name <text>', 'only the tests with this text in their names; repeat it for more', repeated)
    .option('--env <name>', `an environment of ${MANIFEST} (default: the first)`)
    .option('--junit <file>', 'also write the results as JUnit XML')
    .option('--json', 'print JSON Lines')
    // Whoever adds it, as to `run`, is told why it doesn't help.
    .addOption(new Option('--yes').hideHelp())
    .addHelpText('after', HELP)
    .action(test);
}

async function test(target: string, options: TestOptions): Promise<void> {
  const opened = open(target);
  const { root, pipeline } = opened;
  const context = resolveContext(pipeline, options);
  const { tests: all, refusal } = planTests({ pipeline, environment: context.environment });
  if (refusal) throw new UsageError(refusal);
  const tests = chosen(opened, all, target, options);
  if (options.junit !== undefined && isFolder(options.junit))
    throw new UsageError(`--junit takes a file, and ${options.junit} is a folder.`);

  const cancelled = new AbortController();
  const note = (text: string) => printLines([text], process.stderr);
  cancelOnSignals(cancelled, { note });
  process.stdout.on('error', () => cancelled.abort());
  const environment = environmentOf(pipeline, context);
  const connect = (connId: string) => findConnection(connId, environment, process.env, root);
  const pathOf = (file: string) => shownPath(path.join(root, file));
  const print = options.json ? (event: TestEvent) => printLines([json(event)]) : textPrinter(pathOf, tests.length);
  const results: TestResult[] = [];
  note(printable(`Running ${counted(tests.length, 'test')}${environment ? ` in ${environment.name}` : ''}`));
  const job = { pipeline, environment: context.environment, tests, connect, signal: cancelled.signal };
  const { state } = await runTests(job, (event) => {
    if (event.event === 'test' && event.state !== 'running') results.push(event);
    return void print(event);
  });
  process.exitCode = state === 'success' ? 0 : 1;
  if (options.junit !== undefined) await writeReport(options.junit, results, pathOf);
}

/** A test's file belongs where its task's does. */
function open(target: string): Opened {
  if (isFolder(target)) return openFolder(target);
  if (!TEST_FILE.test(target) || !fs.existsSync(target)) return openFile(target, undefined);
  const sql = target.replace(TEST_FILE, '.sql');
  return fs.existsSync(sql) ? openFile(sql, undefined) : openPipeline(path.dirname(target));
}

function chosen({ root, pipeline }: Opened, all: TestChoice[], target: string, options: TestOptions): TestChoice[] {
  if (!testFilesOf(pipeline).length)
    throw new UsageError(
      `${shownPath(root) || 'This folder'} has no tests. Write those of NAME.sql in NAME.test.yml, beside it.`,
    );
  const place = spelledOnDisk(path.resolve(target));
  const isWhole = place === root || path.basename(place) === MANIFEST;
  const own = pathBetween(root, place);
  const ids = options.task?.flatMap((name) => tasksNamed(pipeline, name));
  const tests = all.filter(({ file, name }) => {
    const test = testFileOf(pipeline, file)?.tests.find((one) => one.name === name);
    const tested = test && testedTask(pipeline, test);
    const sqlFile = file.replace(TEST_FILE, '.sql');
    // A file that can't be read may hold the test that is wanted.
    const tasks =
      tested && 'task' in tested ? [tested.task] : [...pipeline.tasks.values()].filter((task) => task.file === sqlFile);
    const isThere =
      isWhole || pathFrom(place, path.join(root, file)) !== undefined || tasks.some((task) => task.file === own);
    const isNamed =
      name === undefined || (options.name?.some((part) => name.toLowerCase().includes(part.toLowerCase())) ?? true);
    return isThere && isNamed && (!ids || tasks.some(({ id }) => ids.includes(id)));
  });
  if (!tests.length) throw new UsageError(`That chooses none of the pipeline's ${counted(all.length, 'test')}.`);
  return tests;
}

function textPrinter(pathOf: (file: string) => string, total: number): (event: TestEvent) => void {
  const startedAt = performance.now();
  let [shownFile, done] = ['', 0];
  const print = (lines: string[]) => printLines(lines.map(printable));
  return (event) => {
    if (event.event === 'tests') {
      const states = (['passed', 'failed', 'error', 'cancelled'] as const).filter((state) => event[state]);
      const counts = states.map((state) => `${event[state]} ${state === 'error' ? 'could not run' : state}`);
      const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
      return print(['', `${counted(total, 'test')} in ${seconds}s: ${counts.join(', ')}.`]);
    }
    if (event.state === 'cancelled') return;
    if (event.file !== shownFile) print([pathOf(event.file)]);
    shownFile = event.file;
    if (event.state === 'running') return;
    const details = event.failures.flatMap((failure) => {
      const [first, ...rest] = failureLines(failure);
      return [`${failure.file === null ? '' : `${pathOf(failure.file)}:${failure.line}: `}${first}`, ...rest];
    });
    const line = `  ${event.state.padEnd(6)}  ${event.name ?? 'the whole file'} (${event.seconds.toFixed(1)}s) [${++done}/${total}]`;
    print([line, ...details.map((detail) => `    ${detail}`)]);
  };
}

async function writeReport(file: string, results: TestResult[], pathOf: (file: string) => string): Promise<void> {
  const { junitXml } = await import('./junit');
  const xml = junitXml(results, (one) => pathOf(one).replaceAll(path.sep, '/'));
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    writeWhole(file, xml);
  } catch (error) {
    fail([printable(`error: Can't write ${file}: ${causeOf(error)}`)]);
  }
}
