import path from 'node:path';
import type { Command } from 'commander';
import { isFolder, openPipeline } from '../disk';
import { checkPipeline, type Diagnostic, isError, type Pipeline } from '../pipeline';
import { byFolder, counted, formatDiagnostic, printable, printLines } from './output';

export function registerCheck(program: Command): void {
  program
    .command('check')
    .description('list the problems of the manifest, the templates and the graph')
    .argument('[dir]', "the pipeline's folder", '.')
    .option('--json', 'print JSON')
    .action((dir: string, options: { json?: boolean }) => {
      const { root, pipeline } = openPipeline(dir);
      const found = checkPipeline(pipeline);
      if (options.json) {
        const base = isFolder(dir) ? dir : root;
        const fromDir = byFolder((file) => path.relative(base, file).replaceAll(path.sep, '/'));
        const diagnostics = found.map(({ file: at, span, severity, code, message }) => {
          const { file, line, column } = pipeline.position(at, span.start);
          return { file: fromDir(root, file), line, column, severity, code, message };
        });
        printLines([JSON.stringify({ diagnostics }, null, 2)]);
      } else {
        printLines([...found.map((one) => formatDiagnostic(pipeline, one, root)), summary(pipeline, found)]);
      }
      if (found.some(isError)) process.exitCode = 1;
    });
}

function summary({ dagId, tasks }: Pipeline, found: Diagnostic[]): string {
  const counts = ['error', 'warning'].map((level) =>
    counted(found.filter(({ severity }) => severity === level).length, level),
  );
  return `${printable(dagId)}: ${counted(tasks.size, 'task')}, ${found.length ? counts.join(', ') : 'no problems'}`;
}
