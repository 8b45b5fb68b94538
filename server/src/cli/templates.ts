import fs from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { BUILT_IN_TEMPLATES } from '../airflow';
import { causeOf } from '../base';
import { MANIFEST } from '../config';
import { UsageError } from './options';
import { printable, printLines, shownPath } from './output';

export function registerTemplates(program: Command): void {
  program
    .command('templates')
    .description('copy out the templates that a DAG is written from, to change them')
    .argument('<dir>', 'the folder, which is made if need be')
    .action((dir: string) => {
      const files = new Map([...BUILT_IN_TEMPLATES].map(([name, text]) => [path.resolve(dir, name), text]));
      const existing = [...files.keys()].find((file) => fs.existsSync(file));
      if (existing) throw new UsageError(`${shownPath(existing)} exists already. Nothing was written.`);
      try {
        fs.mkdirSync(dir, { recursive: true });
        for (const [file, text] of files) fs.writeFileSync(file, text, { flag: 'wx' });
      } catch (error) {
        throw new UsageError(`Can't write to ${dir}: ${causeOf(error)}.`);
      }
      printLines([
        ...[...files.keys()].map((file) => printable(`Wrote ${shownPath(file)}`)),
        `Name the folder under 'templates' in ${MANIFEST}, or pass it to \`sqldag generate --templates\`.`,
      ]);
    });
}
