import path from 'node:path';
import type { Command } from 'commander';
import { isKnown, positionOf, summaryOf } from '../catalog';
import { columnLineageOf } from '../columns';
import { MANIFEST } from '../config';
import { isFolder, openPipeline } from '../disk';
import { readSource, standInTask, tasksOfFile } from '../project';
import { type ObjectNames, objectNamesIn } from '../tsql';
import { columnsJson, columnsText } from './lineage-columns';
import { DIR_HELP, fileIn, openFile } from './open';
import { UsageError } from './options';
import { fail, formatDiagnostic, printable, printLines, shownPath } from './output';

export function registerLineage(program: Command): void {
  program
    .command('lineage')
    .description('list what a file reads, writes, creates and calls')
    .argument('<file>', 'a .sql file')
    .option('--columns', 'also list where the values of each column that it writes come from')
    .option('--dir <dir>', DIR_HELP)
    .option('--json', 'print {reads, writes, creates, calls}, and with --columns {columns, unknown}')
    .action((target: string, options: { columns?: boolean; dir?: string; json?: boolean }) => {
      if (isFolder(target)) throw new UsageError(`${target} is a folder. Name a .sql file.`);
      const opened = openFile(target, options.dir);
      // The files beside one that has no manifest may define its tables and procedures.
      const { root, pipeline } = options.columns && opened.pipeline.lone ? openPipeline(opened.root) : opened;
      const file = fileIn({ root, pipeline }, target);
      if (file === MANIFEST) throw new UsageError(`${target} is the manifest. Name a .sql file.`);
      if (!pipeline.template(file)) {
        const why = readSource(pipeline.files, file)?.unreadable;
        const guess = `error: Can't read ${printable(target)}. Check its permissions, and 'encoding' in ${MANIFEST}.`;
        return fail([why ? formatDiagnostic(pipeline, why, root) : guess]);
      }
      const [task = standInTask(pipeline, file)] = tasksOfFile(pipeline, file);
      const { sites, dynamic } = summaryOf(pipeline, task);
      const lineage = objectNamesIn({ effects: sites.map(({ effect }) => effect) });
      const columns = options.columns ? columnLineageOf(pipeline, task) : undefined;
      if (options.json)
        printLines([JSON.stringify({ ...lineage, ...(columns && columnsJson(pipeline, columns)) }, null, 2)]);
      else printLines([...listing(lineage), ...(columns ? columnsText({ root, pipeline }, columns) : [])]);
      const notes = [...dynamic, ...sites.filter((site) => !isKnown(site) && !site.guessed)].map((unknown) => {
        const { file: shown, line, column } = positionOf(pipeline, unknown.at);
        const place = `${printable(shownPath(path.join(root, shown)))}:${line}:${column}`;
        const why =
          'cause' in unknown
            ? `is past the limit on scanning ${unknown.cause === 'size' ? 'a script' : "a template's branches"}`
            : 'is unknown until it runs';
        return `${place}: note: What this uses ${why}, and is not listed.`;
      });
      printLines(notes, process.stderr);
    });
}

function listing(lineage: ObjectNames): string[] {
  const lines = Object.entries(lineage).flatMap(([heading, names]: [string, string[]]) =>
    names.map((name, index) => `${(index ? '' : heading).padEnd(9)}${printable(name)}`),
  );
  return lines.length ? lines : ['It names no table, view, function or procedure.'];
}
