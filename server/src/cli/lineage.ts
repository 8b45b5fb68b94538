import path from 'node:path';
import type { Command } from 'commander';
import { declaredSites, isKnown, modelSites, scanTask } from '../catalog';
import { MANIFEST } from '../config';
import { isFolder, openPipeline, pathFrom } from '../disk';
import { standInTask, tasksOfFile } from '../render';
import { type Lineage, lineageOf } from '../tsql';
import { UsageError } from './options';
import { formatDiagnostic, printable, printLines, shownPath } from './output';

export function registerLineage(program: Command): void {
  program
    .command('lineage')
    .description('list what a file reads, writes, creates and calls')
    .argument('<file>', 'a .sql file')
    .option('--json', 'print {reads, writes, creates, calls}')
    .action((target: string, options: { json?: boolean }) => {
      if (isFolder(target)) throw new UsageError(`${target} is a folder. Name a .sql file.`);
      const { root, pipeline } = openPipeline(target);
      const file = pathFrom(root, path.resolve(target));
      const text = file === undefined ? undefined : pipeline.text(file);
      if (file === undefined || text === undefined) throw new UsageError(`There is no file ${target} in ${root}.`);
      if (!pipeline.template(file)) {
        const why = pipeline.diagnostics.find((found) => found.code === 'unreadable-file' && found.file === file);
        const guess = `error: Can't read ${printable(target)}. Check its permissions, and 'encoding' in ${MANIFEST}.`;
        printLines([why ? formatDiagnostic(pipeline, why, root) : guess], process.stderr);
        process.exitCode = 1;
        return;
      }
      const [task = standInTask(pipeline, file)] = tasksOfFile(pipeline, file);
      const { sites, dynamic } = scanTask(pipeline, task);
      const own = task.model ? modelSites(task, task.model, sites) : sites;
      const lineage = lineageOf({ effects: [...own, ...declaredSites(task)].map(({ effect }) => effect) });
      printLines(options.json ? [JSON.stringify(lineage, null, 2)] : listing(lineage));
      const notes = [...dynamic, ...sites.filter((site) => !isKnown(site) && !site.guessed)].map((unknown) => {
        const { file: at, span } = unknown;
        const { file: shown, line, column } = pipeline.position(at, span.start);
        const place = `${printable(shownPath(path.join(root, shown)))}:${line}:${column}`;
        const why =
          'cause' in unknown ? "is past the limit on scanning a template's branches" : 'is unknown until it runs';
        return `${place}: note: What this uses ${why}, and is not listed.`;
      });
      printLines(notes, process.stderr);
    });
}

function listing(lineage: Lineage): string[] {
  const lines = Object.entries(lineage).flatMap(([heading, names]: [string, string[]]) =>
    names.map((name, index) => `${(index ? '' : heading).padEnd(9)}${printable(name)}`),
  );
  return lines.length ? lines : ['It names no table, view, function or procedure.'];
}
