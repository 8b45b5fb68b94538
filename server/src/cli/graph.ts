import { type Command, Option } from 'commander';
import { capped, checkPipeline } from '../analysis';
import { stopsPipeline } from '../checks';
import { FORMATS } from './graph-formats';
import { openFolder } from './open';
import { UsageError } from './options';
import { fail, formatDiagnostic, printLines } from './output';
import { why } from './why';

const WHY = 'explain why the first of two tasks runs before the second';

export function registerGraph(program: Command): void {
  program
    .command('graph')
    .description('print the tasks and the order that they run in')
    .argument('[dir]', "the pipeline's folder", '.')
    .addOption(new Option('--json', 'print JSON').conflicts('format'))
    .addOption(new Option('--format <format>', 'how to print it').choices(Object.keys(FORMATS)))
    .addOption(new Option('--why <tasks...>', WHY).conflicts(['json', 'format']))
    .action((given: string, options: { json?: boolean; format?: keyof typeof FORMATS; why?: string[] }) => {
      // A folder that comes after the two names is taken for one more of them.
      const [first, second, dir = given, ...rest] = options.why ?? [];
      if (options.why && (!first || !second || rest.length)) throw new UsageError('--why takes two tasks or groups.');
      const { root, pipeline } = openFolder(dir);
      const errors = capped(checkPipeline(pipeline).filter(stopsPipeline));
      const format = FORMATS[options.json ? 'json' : (options.format ?? 'text')];
      printLines(first && second ? why(pipeline, first, second) : format(pipeline));
      if (errors.length) fail(errors.map((error) => formatDiagnostic(pipeline, error, root)));
    });
}
