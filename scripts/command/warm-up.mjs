// V8 compiles a function at its first call, so the common calls are made before its code is saved.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { loadScript } from './script.mjs';

const CALLS = [
  ['check', 'examples/warehouse'],
  ['graph', 'examples/models'],
  ['generate', 'examples/warehouse', '--check'],
  ['render', 'examples/warehouse/02_extract/extract_orders.sql'],
];

const { script, cacheFile, run } = loadScript(process.argv[2] ?? 'dist/cli');
for (const call of CALLS) {
  process.argv.splice(2, Infinity, ...call);
  run();
  // Without something to wait for, Node would not say again that it is idle.
  setImmediate(() => {});
  await once(process, 'beforeExit');
}
writeFileSync(cacheFile, script.createCachedData());
// What the calls make of the examples is for the tests to judge.
process.exitCode = 0;
