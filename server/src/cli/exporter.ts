import fs from 'node:fs';
import type { Command } from 'commander';
import { causeOf } from '../base';
import { writeInPlace } from '../disk';
import { exporterScript } from '../import';
import { UsageError } from './options';
import { printable, printLines } from './output';

export function registerExporter(program: Command): void {
  program
    .command('exporter')
    .description('print the Python script that writes a DAG as JSON, for an Airflow that is elsewhere')
    .option('--out <file>', 'write it to this file')
    .action(async ({ out }: { out?: string }) => {
      const script = exporterScript();
      if (out === undefined) return void process.stdout.write(script);
      const [firstLine = ''] = script.split('\n');
      try {
        const isFile = fs.statSync(out, { throwIfNoEntry: false })?.isFile();
        if (isFile && !fs.readFileSync(out, 'utf8').startsWith(firstLine))
          throw new UsageError(`${out} exists already, and is not the exporter. Nothing was written.`);
        await writeInPlace(out, () => script);
      } catch (error) {
        throw error instanceof UsageError ? error : new UsageError(`Can't write ${out}: ${causeOf(error)}.`);
      }
      printLines([printable(`Wrote ${out}. Where Airflow is, run: python ${out} DAG.py > dag.json`)]);
    });
}
