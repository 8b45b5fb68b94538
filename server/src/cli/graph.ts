import { type Command, Option } from 'commander';
import { openPipeline } from '../disk';
import { checkPipeline, isError } from '../pipeline';
import { FORMATS } from './graph-formats';
import { formatDiagnostic, printLines } from './output';

export function registerGraph(program: Command): void {
  program
    .command('graph')
    .description('print the tasks and the order that they run in')
    .argument('[dir]', "the pipeline's folder", '.')
    .addOption(new Option('--json', 'print JSON').conflicts('format'))
    .addOption(new Option('--format <format>', 'how to print it').choices(Object.keys(FORMATS)))
    .action((dir: string, options: { json?: boolean; format?: keyof typeof FORMATS }) => {
      const { root, pipeline } = openPipeline(dir);
      printLines(FORMATS[options.json ? 'json' : (options.format ?? 'text')](pipeline));
      const errors = checkPipeline(pipeline).filter(isError);
      printLines(
        errors.map((error) => formatDiagnostic(pipeline, error, root)),
        process.stderr,
      );
      if (errors.length) process.exitCode = 1;
    });
}
