import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { stringify } from 'yaml';
import { diskFiles, isFolder, loadHome, openPipeline } from '../disk';
import { fileOutline } from '../ide';
import { MANIFEST, messageOf, type Pipeline } from '../pipeline';
import { impliesTable } from '../pipeline/header';
import { safeId } from '../pipeline/names';
import { UsageError } from './options';
import { counted, printable, printLines, shownPath } from './output';

export function registerInit(program: Command): void {
  program
    .command('init')
    .description(`write a starting ${MANIFEST}`)
    .argument('[dir]', 'the folder, which is made if need be', '.')
    .action((dir: string) => {
      const file = path.resolve(dir, MANIFEST);
      const shown = printable(shownPath(file));
      if (fs.existsSync(file)) throw new UsageError(`${shown} exists already. It was left as it is.`);
      const hasModels = isFolder(dir) && isAstroFolder(loadHome({ root: dir }, diskFiles(path.resolve(dir))));
      try {
        fs.mkdirSync(dir, { recursive: true });
        fs.writeFileSync(file, startingManifest(path.basename(path.dirname(file)), hasModels), { flag: 'wx' });
      } catch (error) {
        throw new UsageError(`Can't write ${shown}: ${messageOf(error)}.`);
      }
      const { size } = openPipeline(dir).pipeline.tasks;
      const next = size
        ? `It has ${counted(size, 'task')}: see them with \`sqldag graph\`.`
        : 'Each .sql file that you add is a task.';
      printLines([`Wrote ${shown}. ${next}`]);
    });
}

/** The Astro SQL CLI stored every file as a table. Its signs are its header, or `{{ orders }}` for another file. */
function isAstroFolder(pipeline: Pipeline): boolean {
  const paths = [...pipeline.tasks.values()].map(({ templatePath }) => templatePath);
  const hasItsHeader = (file: string): boolean => {
    const header = pipeline.yaml(file);
    return header !== undefined && impliesTable(header);
  };
  const hasSign = paths.some((file) => hasItsHeader(file) || pipeline.taskReferences(file).length);
  const isSelect = (file: string): boolean =>
    fileOutline(pipeline, file).every(({ statements }) => statements.every(({ kind }) => kind === 'select'));
  return hasSign && paths.every((file) => pipeline.yaml(file) || isSelect(file));
}

function startingManifest(folderName: string, hasModels: boolean): string {
  return `${stringify({
    dag_id: safeId(folderName)
      .replace(/^[.-]|^$/, '_')
      .slice(0, 200),
  })}\
airflow: "3.1" # the version that previews follow

# schedule: "0 6 * * *"
# start_date: 2025-01-01

# params:
#   full_reload: { type: boolean, default: false, description: Ignore the watermark }

defaults:
  conn_id: mssql_default
${hasModels ? '  materialize: table # each file is one SELECT, stored under its name\n' : ''}\

# Numbers in names, and the tables that the SQL uses, give the order. \`flow\` adds edges of your own.
# flow:
#   - extract >> [load_customers, load_orders]

# Where local runs go. Without this, the editor asks.
# environments:
#   dev:
#     connections:
#       mssql_default: { host: localhost, database: DW, user: etl, password: "\${DW_PASSWORD}" }
`;
}
