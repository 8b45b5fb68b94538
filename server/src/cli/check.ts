import path from 'node:path';
import type { Command } from 'commander';
import { capped, checkPipeline } from '../analysis';
import { counted, type Diagnostic, isError } from '../base';
import { MANIFEST } from '../config';
import { isFolder, type Opened, openPipelines, pipelinesBelow, spelledOnDisk, withoutClaimed } from '../disk';
import type { Pipeline } from '../project';
import { byFolder, diagnosticJson, formatDiagnostic, printable, printLines } from './output';

export function registerCheck(program: Command): void {
  program
    .command('check')
    .description('list the problems of the manifest, the templates, the SQL and the graph')
    .argument('[dir]', "the pipeline's folder, or a folder of pipelines", '.')
    .option('--json', 'print JSON')
    .action((dir: string, options: { json?: boolean }) => {
      const [opened, ...others] = openPipelines(dir);
      const checked = checkAll(
        opened,
        isFolder(dir) ? pipelinesBelow(spelledOnDisk(path.resolve(dir)), opened) : others,
      );
      if (options.json) {
        const base = isFolder(dir) ? dir : opened.root;
        const fromDir = byFolder((file) => path.relative(base, file).replaceAll(path.sep, '/'));
        const diagnostics = checked.flatMap(({ root, pipeline, fresh }) =>
          capped(fresh)
            .map((one) => diagnosticJson(pipeline, one))
            .map((one) => ({ ...one, file: fromDir(root, one.file) })),
        );
        printLines([JSON.stringify({ diagnostics }, null, 2)]);
      } else {
        for (const { root, pipeline, found, fresh } of checked)
          printLines([...capped(fresh).map((one) => formatDiagnostic(pipeline, one, root)), summary(pipeline, found)]);
      }
      if (checked.some(({ found }) => found.some(isError))) process.exitCode = 1;
    });
}

/**
 * A folder that only holds pipelines, or their files, is not one itself. `fresh` leaves out what an earlier pipeline has
 * found in a file that they share.
 */
function checkAll(opened: Opened, below: Opened[]): (Opened & { found: Diagnostic[]; fresh: Diagnostic[] })[] {
  const { rest, users } = withoutClaimed(opened, below);
  const others = [...new Set([...below, ...users])];
  const finders = new Map<string, string>();
  const checked = [rest, ...others].map(({ root, pipeline }) => {
    const found = checkPipeline(pipeline);
    const isFresh = ({ file, span, message }: Diagnostic): boolean => {
      const key = `${path.join(root, file)}:${span.start}:${message}`;
      if (!finders.has(key)) finders.set(key, root);
      return finders.get(key) === root;
    };
    return { root, pipeline, found, fresh: others.length ? found.filter(isFresh) : found };
  });
  const isEmpty = checked[0]?.found.every(({ code }) => code === 'no-tasks') && !rest.pipeline.tasks.size;
  return others.length && isEmpty && rest.pipeline.text(MANIFEST) === undefined ? checked.slice(1) : checked;
}

function summary({ dagId, tasks }: Pipeline, found: Diagnostic[]): string {
  const counts = ['error', 'warning'].map((level) =>
    counted(found.filter(({ severity }) => severity === level).length, level),
  );
  return `${printable(dagId)}: ${counted(tasks.size, 'task')}, ${found.length ? counts.join(', ') : 'no problems'}`;
}
