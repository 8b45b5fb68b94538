// The command's bundle as a script, whose compiled code V8 can save and take up again.
import { createRequire } from 'node:module';

// Importing these would load all that their getters lead to.
const require = createRequire(import.meta.url);
const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');
const { Script } = require('node:vm');

/** @param {string} folder */
export function loadScript(folder) {
  const filename = path.resolve(folder, 'main.js');
  // Compiled code is good for one V8 only. Any other Node compiles the script as usual.
  const cacheFile = path.join(folder, `v8-${process.versions.v8}-${process.platform}-${process.arch}.cache`);
  const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
  const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
  return { script, cacheFile, run: () => script.runInThisContext()(createRequire(filename)) };
}
