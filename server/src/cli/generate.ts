import path from 'node:path';
import type { Command } from 'commander';
import { type Generated, type GenerateOptions, generate } from '../airflow';
import { isFolder, openPipeline } from '../disk';
import { UsageError } from './options';
import { printable, printableLines, printLines, shownPath } from './output';

export function registerGenerate(program: Command): void {
  program
    .command('generate')
    .description('write the Airflow DAG, its templates and its operator')
    .argument('[dir]', "the pipeline's folder", '.')
    .option('--out <dir>', "where to write (default: the manifest's output, or dags/ in the pipeline)")
    .option('--check', 'write nothing, and fail if the output is stale')
    .option('--force', 'overwrite and remove files even if they were edited, or not written by SQL DAG')
    .action((dir: string, options: GenerateOptions) => {
      const { root, pipeline } = openPipeline(dir);
      if (!isFolder(dir)) throw new UsageError(`${dir} is a file. Name the pipeline's folder.`);
      if (options.out === '') throw new UsageError('--out must not be empty.');
      const outcome = generate(root, pipeline, options);
      if ('refusal' in outcome) {
        const advice = outcome.forceable ? ['Move what you want to keep, then pass --force.'] : [];
        printLines([printableLines(outcome.refusal), ...advice], process.stderr);
        process.exitCode = 1;
        return;
      }
      printLines(report(outcome, options).map(printable));
      if (options.check && isChanged(outcome)) process.exitCode = 1;
    });
}

function report(outcome: Generated, { check }: GenerateOptions): string[] {
  const { folder, dagFile, written, removed } = outcome;
  if (!isChanged(outcome)) return [`${shownPath(dagFile)} is up to date.`];
  const listed = (word: string, files: string[]) =>
    files.map((file) => `${word} ${shownPath(path.join(folder, file))}`);
  if (!check) return [...listed('Wrote', written), ...listed('Removed', removed)];
  return [...listed('Stale:', written), ...listed('Obsolete:', removed), 'Run again without --check to update them.'];
}

function isChanged({ written, removed }: Generated): boolean {
  return written.length + removed.length > 0;
}
