// `npm test`: every check. Arguments go to vitest, as in `npm test -- --project core`.
import { fail, installPackages, requiredStep, step } from './steps.mjs';

installPackages();
/** @type {string[]} */
const failed = [];
if (!step('Lint', 'npm run --silent lint')) failed.push('Lint');
if (!step('Type checks', 'npm run --silent typecheck')) failed.push('Type checks');
// The tests run the built command and install the packaged extension.
requiredStep('Build sqldag.vsix', 'npm run --silent package');
if (!step('Tests', ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)])) failed.push('Tests');
if (failed.length > 0) fail(failed);
