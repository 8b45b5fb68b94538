import type { Command } from 'commander';
import type { ImportOptions } from './import-dags';
import { repeated } from './options';

export function registerImport(program: Command): void {
  program
    .command('import')
    .description('write a pipeline for each DAG of the metadata tables in a PostgreSQL database')
    .argument('[url]', 'such as postgresql://user@host/database (default: PGHOST, PGUSER, PGPASSWORD and so on)')
    .option('--out <dir>', "where the pipelines' folders go", '.')
    .option('--schema <name>', 'the schema of the tables', 'meta')
    .option('--dag <id>', 'only this DAG; repeat it for more', repeated)
    .option('--json', 'print JSON')
    .action(async (url: string | undefined, options: ImportOptions) => {
      const { importDags } = await import('./import-dags');
      await importDags(url, options);
    });
}
