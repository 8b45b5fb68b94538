// What the seeded fuzz tests share. For a long run: FUZZ_RUNS=100000 FUZZ_SEED=7.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { ROOT } from '../support/prerequisites';

export const RUNS = { numRuns: Number(process.env.FUZZ_RUNS ?? 300), seed: Number(process.env.FUZZ_SEED ?? 1) };
export const SLOW = { timeout: 60_000 + RUNS.numRuns * 100 };

/** The text of each example file whose name ends so. */
export function exampleTexts(ending: string): string[] {
  const folder = path.join(ROOT, 'examples');
  const files = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith(ending));
  return files.sort().map((file) => fs.readFileSync(path.join(folder, file), 'utf8'));
}

/** The texts with up to four slips: a stretch deleted, doubled, or replaced by one of `pieces`. */
export function mutated(texts: fc.Arbitrary<string>, pieces: string[]): fc.Arbitrary<string> {
  const slip = fc.tuple(fc.noBias(fc.nat()), fc.nat(12), fc.option(fc.constantFrom('', ...pieces)));
  return fc.tuple(texts, fc.array(slip, { maxLength: 4 })).map(([whole, slips]) =>
    slips.reduce((text, [place, length, piece]) => {
      const at = place % (text.length + 1);
      return piece === null
        ? text.slice(0, at + length) + text.slice(at)
        : text.slice(0, at) + piece + text.slice(at + length);
    }, whole),
  );
}

/** Gives these choices in turn, and then again. */
export function inTurn<T>(...choices: T[]): fc.Arbitrary<() => T> {
  return fc.array(fc.constantFrom(...choices), { minLength: 1, maxLength: 7 }).map((turns) => {
    let turn = 0;
    return Object.assign(() => turns[turn++ % turns.length], { [fc.toStringMethod]: () => JSON.stringify(turns) });
  });
}
