import path from 'node:path';
import type { Command } from 'commander';
import { type Generated, type GenerateOptions, generate } from '../airflow';
import { openPipeline } from '../disk';
import { printable } from './output';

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
      const outcome = generate(root, pipeline, options);
      if ('refusal' in outcome) {
        const advice = outcome.forceable ? ['Move them away, or pass --force to overwrite them.'] : [];
        write(process.stderr, [...outcome.refusal.split('\n'), ...advice]);
        process.exitCode = 1;
        return;
      }
      write(process.stdout, report(outcome, options.check ?? false));
      if (options.check && isChanged(outcome)) process.exitCode = 1;
    });
}

function report(outcome: Generated, check: boolean): string[] {
  const { folder, dagFile, written, removed } = outcome;
  if (!isChanged(outcome)) return [`${shown(dagFile)} is up to date.`];
  const listed = (word: string, files: string[]) => files.map((file) => `${word} ${shown(path.join(folder, file))}`);
  if (!check) return [...listed('Wrote', written), ...listed('Removed', removed)];
  return [
    ...listed('Stale:', written),
    ...listed('Obsolete:', removed),
    'Run sqldag generate to bring them up to date.',
  ];
}

function isChanged({ written, removed }: Generated): boolean {
  return written.length + removed.length > 0;
}

/** From the working directory, if it is inside. */
function shown(file: string): string {
  const relative = path.relative('', file);
  return relative.split(path.sep)[0] === '..' ? file : relative;
}

function write(stream: NodeJS.WriteStream, lines: string[]): void {
  stream.write(lines.map((line) => `${printable(line)}\n`).join(''));
}
