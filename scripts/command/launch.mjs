#!/usr/bin/env node
// Becomes dist/cli.js.
import { fileURLToPath } from 'node:url';
import { loadScript } from './script.mjs';

loadScript(fileURLToPath(new URL('cli', import.meta.url))).run();
