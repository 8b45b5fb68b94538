// The registry as a list, and all the codes that there are.

import { COMMON_CODES, type CodeInfo, compareText, type Diagnostic, isError } from '../base';
import { schemasFor } from '../config';
import type { Check } from './check';
import * as registry from './registry';

/** By name, since a bundler may give them in any order. */
export const CHECKS: Check[] = Object.entries(registry)
  .sort(([a], [b]) => compareText(a, b))
  .map(([, check]) => check);

export const CODES: Record<string, CodeInfo> = Object.assign({}, COMMON_CODES, ...CHECKS.map(({ codes }) => codes));

export function stopsGenerate(found: Diagnostic): boolean {
  return isError(found) || !!CODES[found.code]?.stopsGenerate;
}

/** The keys of the manifest and of headers, whose `allow` takes the codes that can be silenced. */
export const SCHEMAS = schemasFor(
  Object.keys(CODES)
    .filter((code) => !CODES[code]?.fixed)
    .sort(),
);
