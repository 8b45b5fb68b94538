import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { version } from '../../../package.json';
import { buildDag } from '../airflow';
import { isFolder, stateOfContent } from '../disk';
import { UsageError } from './options';
import { printLines } from './output';

export function registerBuild(program: Command): void {
  program
    .command('build')
    .description('print, as JSON, what a parse-time DAG is built from; Airflow calls this')
    .argument('<dir>', "the pipeline's folder")
    .action((dir: string) => {
      if (!isFolder(dir)) throw new UsageError(`There is no folder ${dir}.`);
      const built = buildDag(path.resolve(dir));
      // Another version may answer otherwise, and a wrapper script stays the same through an upgrade.
      const launcher = fs.realpathSync(process.argv[1] ?? '');
      for (const file of [launcher, path.join(path.dirname(launcher), 'cli', 'main.js')].filter(fs.existsSync))
        built.inputs.files[file] = stateOfContent(fs.readFileSync(file));
      printLines([JSON.stringify({ version, ...built })]);
      if ('refusal' in built) process.exitCode = 1;
    });
}
