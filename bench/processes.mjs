// Times whole Node processes, from their start to their exit.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const BENCH = path.dirname(fileURLToPath(import.meta.url));

/**
 * The median milliseconds of each call. They take turns, so that a busy moment slows them alike.
 * @template {string} Name
 * @param {Record<Name, string[]>} calls arguments for Node
 * @param {number} rounds
 * @returns {Promise<Record<Name, number>>}
 */
export async function medianTimes(calls, rounds) {
  const runs = Object.entries(calls).map(([name, args]) => ({ name, args, times: /** @type {number[]} */ ([]) }));
  for (let round = 0; round < rounds; round++) {
    for (const { args, times } of runs) {
      const start = performance.now();
      await run(args);
      times.push(performance.now() - start);
    }
  }
  return /** @type {Record<Name, number>} */ (Object.fromEntries(runs.map(({ name, times }) => [name, median(times)])));
}

/** @param {string[]} args */
export async function peakMegabytes(args) {
  return Number(await run(['--require', path.join(BENCH, 'peak-memory.cjs'), ...args])) / 1024;
}

/** @param {number[]} values */
function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/**
 * Its output is read and thrown away. Gives what it wrote to descriptor 3.
 * @param {string[]} args
 */
async function run(args) {
  // Reading extra certificates can triple Node's start, which would flatter every ratio.
  const env = { ...process.env, NODE_DISABLE_COMPILE_CACHE: '1', NODE_EXTRA_CA_CERTS: undefined };
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'pipe', 'pipe'] });
  const [, output, errors, report] = /** @type {import('node:stream').Readable[]} */ (child.stdio);
  output?.resume();
  const [[status], said, reported] = await Promise.all([
    once(child, 'close'),
    errors && text(errors),
    report && text(report),
  ]);
  if (status !== 0) throw new Error(`node ${args.join(' ')} ended with status ${status}:\n${said}`);
  return reported;
}
