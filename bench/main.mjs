// `npm run bench [PART...]`: prints each figure beside its target, as a Markdown table.
import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PARTS } from './parts.mjs';

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = names.filter((name) => !(name in PARTS));
if (unknown.length > 0) {
  console.error(`There is no part ${unknown.join(', ')}. The parts are ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

const scratch = mkdtempSync(path.join(os.tmpdir(), 'sqldag-bench-'));
try {
  console.log(`Node ${process.versions.node}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}\n`);
  console.log('| Work | Measured | Target | Holds |\n|---|---|---|---|');
  for (const name of names) {
    for await (const { work, measured, target, holds } of PARTS[name]?.(scratch) ?? []) {
      console.log(`| ${work} | ${measured} | ${target} | ${holds === undefined ? '' : holds ? 'yes' : '**no**'} |`);
    }
  }
} finally {
  rmSync(scratch, { recursive: true });
}
