#!/usr/bin/env node
// Becomes dist/cli.js.
import { fileURLToPath } from 'node:url';
import { loadScript } from './script.mjs';
import { tuneFor } from './tuning.mjs';

loadScript(fileURLToPath(new URL('cli', import.meta.url))).run();
// Only now, since V8 refuses compiled code once a setting has changed: the command's, and that of Node's own modules.
tuneFor(process.argv[2]);
