#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { version } from '../../../package.json';
import { messageOf } from '../base';
import { GitError, MissingPathError } from '../disk';
import { UsageError } from './options';
import { printableLines } from './output';
import { checkPaths } from './typed-path';

const COMMANDS = new Map<string, () => Promise<(program: Command) => void>>([
  ['check', async () => (await import('./check')).registerCheck],
  ['graph', async () => (await import('./graph')).registerGraph],
  ['lineage', async () => (await import('./lineage')).registerLineage],
  ['catalog', async () => (await import('./catalog')).registerCatalog],
  ['impact', async () => (await import('./impact')).registerImpact],
  ['render', async () => (await import('./render')).registerRender],
  ['run', async () => (await import('./run')).registerRun],
  ['timeline', async () => (await import('./timeline')).registerTimeline],
  ['peek', async () => (await import('./peek')).registerPeek],
  ['new-test', async () => (await import('./new-test')).registerNewTest],
  ['test', async () => (await import('./test')).registerTest],
  ['generate', async () => (await import('./generate')).registerGenerate],
  ['build', async () => (await import('./build')).registerBuild],
  ['templates', async () => (await import('./templates')).registerTemplates],
  ['init', async () => (await import('./init')).registerInit],
  ['import', async () => (await import('./import')).registerImport],
  ['adopt', async () => (await import('./adopt')).registerAdopt],
  ['compare', async () => (await import('./compare')).registerCompare],
  ['exporter', async () => (await import('./exporter')).registerExporter],
]);

const EXIT_STATUSES = `
Exit status: 0 success; 1 errors in the pipeline, a failed task or stale output;
2 a wrong call; 3 a template cannot be previewed faithfully.`;

const program = new Command('sqldag')
  .description('Preview, graph and run a folder of Jinja-templated T-SQL files, and generate its Airflow DAG.')
  .version(version)
  .addHelpText('after', EXIT_STATUSES)
  .exitOverride();

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // Whoever reads the output may stop early, as `head` does. Windows can call that EOF.
  if (error.code !== 'EPIPE' && error.code !== 'EOF') fail(`The output can't be written: ${error.message}`, 1);
});

// With nowhere left to complain, the exit status must tell.
process.stderr.on('error', () => {});

async function main(): Promise<void> {
  // Loading the other commands would take longer than most calls.
  const called = COMMANDS.get(process.argv[2] ?? '');
  for (const load of called ? [called] : COMMANDS.values()) (await load())(program);
  checkPaths(program);
  await program.parseAsync();
}

main().catch((error: unknown) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && 2;
  else if (error instanceof UsageError || error instanceof MissingPathError || error instanceof GitError)
    fail(error.message, 2);
  else fail(`An internal error stopped the command: ${messageOf(error)}`, 1);
});

function fail(message: string, status: number): void {
  process.stderr.write(`error: ${printableLines(message)}\n`);
  process.exitCode = status;
}
