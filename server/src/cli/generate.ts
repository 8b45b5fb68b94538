import path from 'node:path';
import { type Command, Option } from 'commander';
import { type Generated, type GenerateOptions, generateAll } from '../airflow';
import { counted } from '../base';
import { MANIFEST, OUTPUT_FORMS } from '../config';
import { isFolder, type Opened, openPipeline, pipelinesBelow, spelledOnDisk, withoutClaimed } from '../disk';
import { UsageError } from './options';
import { fail, printable, printableLines, printLines, shownPath } from './output';

export function registerGenerate(program: Command): void {
  program
    .command('generate')
    .description('write the Airflow DAG of each pipeline in a folder')
    .argument('[dir]', "a pipeline's folder, or one with pipelines below it", '.')
    .option('--out <dir>', "where to write (default: the manifest's output, or dags/ in the pipeline)")
    .addOption(
      new Option('--form <form>', "what to write (default: the manifest's form, or dag)").choices(OUTPUT_FORMS),
    )
    .option('--inline', 'put the SQL in the DAG file')
    .option('--templates <dir>', 'a folder with your own dag.py.j2 or task.py.j2')
    .option('--check', 'write nothing, and fail if the output is stale')
    .option('--force', 'overwrite and remove files even if they were edited, or were not generated from this pipeline')
    .action((dir: string, options: GenerateOptions) => {
      const opened = openPipeline(dir);
      if (!isFolder(dir)) throw new UsageError(`${dir} is a file. Name the pipeline's folder.`);
      const outcome = generateAll(pipelinesUnder(spelledOnDisk(path.resolve(dir)), opened), options);
      if ('refusal' in outcome) {
        const advice = outcome.forceable ? ['Move what you want to keep, then pass --force.'] : [];
        return fail([printableLines(outcome.refusal), ...advice]);
      }
      const isStale = options.check && outcome.some(isChanged);
      // The DAGs of one folder share the operators' file.
      const lines = new Set(outcome.flatMap((generated) => report(generated, options)));
      printLines([...lines, ...(isStale ? ['Run again without --check to update them.'] : [])].map(printable));
      printLines(
        outcome.flatMap(({ warnings }) => warnings.map((warning) => printable(`warning: ${warning}`))),
        process.stderr,
      );
      if (isStale) process.exitCode = 1;
    });
}

/** `opened` is what `folder` opens as: itself, or the pipeline that has tasks in it. */
function pipelinesUnder(folder: string, opened: Opened): Opened[] {
  const { pipeline } = opened;
  const below = pipelinesBelow(folder, opened);
  if (below.length === 0) return [opened];
  // Above the pipelines of a repository, a stray script makes no DAG.
  if (pipeline.text(MANIFEST) !== undefined) return [opened, ...below];
  const strays = withoutClaimed(opened, below).rest.pipeline.tasks.size;
  if (strays > 0) {
    const note = `Left out ${counted(strays, 'SQL file')} that no folder with a ${MANIFEST} holds.`;
    printLines([note], process.stderr);
  }
  return below;
}

function report(outcome: Generated, { check }: GenerateOptions): string[] {
  const { folder, dagFile, written, removed } = outcome;
  if (!isChanged(outcome)) return [`${shownPath(dagFile)} is up to date.`];
  const listed = (word: string, files: string[]) =>
    files.map((file) => `${word} ${shownPath(path.join(folder, file))}`);
  return [...listed(check ? 'Stale:' : 'Wrote', written), ...listed(check ? 'Obsolete:' : 'Removed', removed)];
}

function isChanged({ written, removed }: Generated): boolean {
  return written.length + removed.length > 0;
}
