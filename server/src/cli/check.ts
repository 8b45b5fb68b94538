import path from 'node:path';
import type { Command } from 'commander';
import { capped, checkPipeline } from '../analysis';
import { type Diagnostic, isError } from '../base';
import { MANIFEST } from '../config';
import { isFolder, type Opened, openPipeline, pipelinesBelow } from '../disk';
import type { Pipeline } from '../project';
import { byFolder, counted, diagnosticJson, formatDiagnostic, printable, printLines } from './output';

export function registerCheck(program: Command): void {
  program
    .command('check')
    .description('list the problems of the manifest, the templates and the graph')
    .argument('[dir]', "the pipeline's folder, or a folder of pipelines", '.')
    .option('--json', 'print JSON')
    .action((dir: string, options: { json?: boolean }) => {
      const opened = openPipeline(dir);
      const checked = checkAll(opened, isFolder(dir) ? pipelinesBelow(path.resolve(dir), opened) : []);
      if (options.json) {
        const base = isFolder(dir) ? dir : opened.root;
        const fromDir = byFolder((file) => path.relative(base, file).replaceAll(path.sep, '/'));
        const diagnostics = checked.flatMap(({ root, pipeline, found }) =>
          capped(found)
            .map((one) => diagnosticJson(pipeline, one))
            .map((one) => ({ ...one, file: fromDir(root, one.file) })),
        );
        printLines([JSON.stringify({ diagnostics }, null, 2)]);
      } else {
        for (const { root, pipeline, found } of checked)
          printLines([...capped(found).map((one) => formatDiagnostic(pipeline, one, root)), summary(pipeline, found)]);
      }
      if (checked.some(({ found }) => found.some(isError))) process.exitCode = 1;
    });
}

/** A folder that only holds pipelines is not one itself. */
function checkAll(opened: Opened, below: Opened[]): (Opened & { found: Diagnostic[] })[] {
  const checked = [opened, ...below].map((one) => ({ ...one, found: checkPipeline(one.pipeline) }));
  const isEmpty = checked[0]?.found.every(({ code }) => code === 'no-tasks') && !opened.pipeline.tasks.size;
  return below.length && isEmpty && opened.pipeline.text(MANIFEST) === undefined ? checked.slice(1) : checked;
}

function summary({ dagId, tasks }: Pipeline, found: Diagnostic[]): string {
  const counts = ['error', 'warning'].map((level) =>
    counted(found.filter(({ severity }) => severity === level).length, level),
  );
  return `${printable(dagId)}: ${counted(tasks.size, 'task')}, ${found.length ? counts.join(', ') : 'no problems'}`;
}
