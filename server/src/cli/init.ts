import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { stringify } from 'yaml';
import { causeOf, counted, listed } from '../base';
import { impliesTable, MANIFEST } from '../config';
import { diskFiles, isFolder, loadHome, openPipeline, otherDagIds, spelledOnDisk } from '../disk';
import { fileOutline } from '../ide';
import { loadProblemsOf, type Pipeline, safeId, taskReferences } from '../project';
import { type Declaration, usedParams } from './init-params';
import { UsageError } from './options';
import { printable, printLines, shownCall, shownPath } from './output';

export function registerInit(program: Command): void {
  program
    .command('init')
    .description(`write a starting ${MANIFEST}`)
    .argument('[dir]', 'the folder, which is made if need be', '.')
    .action((dir: string) => {
      const file = path.resolve(dir, MANIFEST);
      const shown = printable(shownPath(file));
      if (fs.existsSync(file)) throw new UsageError(`${shown} exists already. It was left as it is.`);
      const root = spelledOnDisk(path.dirname(file));
      const found = isFolder(root) ? loadHome({ root }, diskFiles(root)) : undefined;
      const params = found ? usedParams(found) : new Map<string, Declaration>();
      const text = startingManifest(freeDagId(root), params, found !== undefined && isAstroFolder(found));
      try {
        fs.mkdirSync(dir, { recursive: true });
        fs.writeFileSync(file, text, { flag: 'wx' });
      } catch (error) {
        throw new UsageError(`Can't write ${shown}: ${causeOf(error)}.`);
      }
      const { pipeline: made } = openPipeline(dir);
      const { size } = made.tasks;
      const foreign = loadProblemsOf(made)
        .filter(({ code }) => code === 'other-tool')
        .map(({ message }) => message);
      const required = [...params].flatMap(([name, declaration]) => ('default' in declaration ? [] : name));
      const advice = `Give ${listed(required)} a default under 'params', or a value in each run.`;
      const graph = printable(shownCall('graph', ...[shownPath(root)].filter(Boolean)));
      const next = size
        ? `It has ${counted(size, 'task')}: see them with \`${graph}\`.`
        : 'Each .sql file that you add is a task.';
      printLines([`Wrote ${shown}. ${next}`, ...[...foreign, ...(required.length ? [advice] : [])].map(printable)]);
    });
}

/** The Astro SQL CLI stored every file as a table. Its signs are its header, or `{{ orders }}` for another file. */
function isAstroFolder(pipeline: Pipeline): boolean {
  const paths = [...pipeline.tasks.values()].map(({ templatePath }) => templatePath);
  const hasItsHeader = (file: string): boolean => {
    const header = pipeline.yaml(file);
    return header !== undefined && impliesTable(header);
  };
  const hasSign = paths.some((file) => hasItsHeader(file) || taskReferences(pipeline, file).length);
  const isSelect = (file: string): boolean =>
    fileOutline(pipeline, file).every(({ statements }) => statements.every(({ kind }) => kind === 'select'));
  return hasSign && paths.every((file) => pipeline.yaml(file) || isSelect(file));
}

/** The folder's name; if another pipeline has that, with the names of the folders around it, or else a number. */
function freeDagId(root: string): string {
  const taken = new Set(otherDagIds(root).map((id) => id.toLowerCase()));
  const idOf = (name: string): string =>
    safeId(name)
      .replace(/^[.-]|^$/, '_')
      .slice(0, 200);
  const names = root.split(path.sep);
  const choices = [1, 2, 3].map((count) => idOf(names.slice(-count).filter(Boolean).join('_')));
  for (let number = 2; number <= taken.size + 2; number++) choices.push(`${choices[0]?.slice(0, 190)}_${number}`);
  return choices.find((id) => !taken.has(id.toLowerCase())) as string;
}

function startingManifest(dagId: string, params: Map<string, Declaration>, hasModels: boolean): string {
  const example = '# params:\n#   full_reload: { type: boolean, default: false, description: Ignore the watermark }\n';
  return `${stringify({ dag_id: dagId })}\
airflow: "3.1" # the version that previews follow

# schedule: "0 6 * * *"
# start_date: 2025-01-01

${params.size ? stringify({ params: Object.fromEntries(params) }, { version: '1.1', lineWidth: 0 }) : example}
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
