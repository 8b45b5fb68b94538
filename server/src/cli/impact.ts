import fs from 'node:fs';
import { type Command, Option } from 'commander';
import { changesBetween, impactOf, type Subject, subjectsNamed } from '../columns';
import { isFolder, pipelineAt } from '../disk';
import type { Pipeline } from '../project';
import { asJson, asMarkdown, asText, type ImpactReport } from './impact-formats';
import { openFolder } from './open';
import { UsageError } from './options';
import { failIfMisread, printLines } from './output';

const HELP = `
Examples:
  sqldag impact stg.Orders.Amount
  sqldag impact examples/warehouse stg.Orders
  sqldag impact --since origin/main --markdown`;

interface Options {
  since?: string;
  json?: boolean;
  markdown?: boolean;
}

export function registerImpact(program: Command): void {
  program
    .command('impact')
    .description('list the tasks and columns downstream of a column, a table, or the changes since a commit')
    .usage('[options] [dir] [names...]')
    .argument('[names...]', "the pipeline's folder, if not this one, then columns, tables, views or procedures")
    .option('--since <ref>', 'a git commit, branch or tag to compare the files with')
    .addOption(new Option('--json', 'print JSON').conflicts('markdown'))
    .option('--markdown', 'print Markdown, for a pull request')
    .addHelpText('after', HELP)
    .action((args: string[], { since: ref, json, markdown }: Options) => {
      const [first = ''] = args;
      const hasPath =
        isFolder(first) || /^[^["]*[\\/]/.test(first) || (/\.(sql|yml)$/i.test(first) && fs.existsSync(first));
      const names = args.slice(Number(hasPath));
      if (!names.length && ref === undefined)
        throw new UsageError('Name a column or a table, or add --since with a commit.');
      const opened = openFolder(hasPath ? first : '.');
      const { root, pipeline } = opened;
      const subjects = names.flatMap((name) => subjectsOf(pipeline, name));
      const earlier = ref === undefined ? undefined : pipelineAt(opened, ref);
      const since = earlier && { earlier, changes: changesBetween(earlier, pipeline) };
      const report: ImpactReport = {
        root,
        pipeline,
        subjects,
        ref,
        changes: since?.changes ?? [],
        ...impactOf(pipeline, subjects, since),
      };
      printLines((json ? asJson : markdown ? asMarkdown : asText)(report));
      failIfMisread(opened);
    });
}

function subjectsOf(pipeline: Pipeline, name: string): Subject[] {
  const found = subjectsNamed(pipeline, name);
  if ('problem' in found) throw new UsageError(found.problem);
  return found;
}
