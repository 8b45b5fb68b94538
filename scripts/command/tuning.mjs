// A pass over thousands of files is over in seconds, so code must be optimized soon, and quickly, to pay back.
import { createRequire } from 'node:module';

const ONE_PASS = ['check', 'graph', 'lineage', 'generate'];
/** That of Node 22. Later versions have a quick compiler of their own, and gain little. */
const LAST_V8 = 12;
/** Only heuristics belong here. Switching a feature in a running V8 can crash it, as `--no-regexp-tier-up` does. */
const HEURISTICS = [
  '--max-inlined-bytecode-size=100',
  '--max-inlined-bytecode-size-cumulative=200',
  '--baseline-batch-compilation-threshold=0',
  // The young generation reaches its full size at once, not after a dozen collections.
  '--semi-space-growth-factor=16',
  // The old one would grow to four times what it held after the last collection.
  '--heap-growing-percent=30',
  // V8 takes syntax trees for long-lived when one collection finds most of them alive, and from then on makes them old.
  '--no-allocation-site-pretenuring',
];

/** @param {string} command */
export function tuneFor(command = '') {
  if (ONE_PASS.includes(command) && Number.parseInt(process.versions.v8, 10) <= LAST_V8)
    createRequire(import.meta.url)('node:v8').setFlagsFromString(HEURISTICS.join(' '));
}
