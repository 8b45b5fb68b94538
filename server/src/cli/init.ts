import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { stringify } from 'yaml';
import { openPipeline } from '../disk';
import { MANIFEST, messageOf } from '../pipeline';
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
      try {
        fs.mkdirSync(dir, { recursive: true });
        fs.writeFileSync(file, startingManifest(path.basename(path.dirname(file))), { flag: 'wx' });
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

function startingManifest(folderName: string): string {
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

# Numbered files and folders run in order. \`flow\` adds edges between tasks and groups.
# flow:
#   - extract >> [load_customers, load_orders]

# Where local runs go. Without this, the editor asks.
# environments:
#   dev:
#     connections:
#       mssql_default: { host: localhost, database: DW, user: etl, password: "\${DW_PASSWORD}" }
`;
}
