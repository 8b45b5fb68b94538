// The patterns of `exclude`: what they leave out, and those that miss.
import { distance } from 'fastest-levenshtein';
import picomatch from 'picomatch/posix.js';
import {
  baseName,
  closestName,
  type Diagnostic,
  diagnostic,
  insidePath,
  once,
  parentOf,
  replacement,
  startOf,
  withinTimeLimit,
} from '../../base';
import { MANIFEST, type Manifest } from '../../config';
import { groupNameOf } from './ids';
import type { Listing } from './listing';

/** Once the patterns have proved too slow, everything is left out: what they mean to exclude must never run. */
export function excluder(exclude: string[], diagnostics: Diagnostic[]): (paths: string[]) => Set<string> {
  const patterns = exclude.flatMap((pattern) => insidePath(pattern) || []);
  if (!patterns.length) return () => new Set();
  const matcher = once(() => picomatch(patterns, { dot: true }));
  let isTooSlow = false;
  return (paths) => {
    const excluded = isTooSlow ? paths : withinTimeLimit(() => paths.filter((path) => matcher()(path)));
    if (!excluded) {
      const message = "The patterns of 'exclude' take too long to match. Use fewer wildcards.";
      diagnostics.push(diagnostic('invalid-value', startOf(MANIFEST), message));
      isTooSlow = true;
    }
    return new Set(excluded ?? paths);
  };
}

/**
 * A pattern that misses something of nearly that name is an error, since that would run. Any other that matches
 * nothing may be for a folder that only some checkouts have.
 */
export function missedPatterns({ keys, yaml }: Manifest, listing: Listing): Diagnostic[] {
  if (!keys.exclude?.length || listing.diagnostics.length) return [];
  const included = [...listing.folders, ...listing.sqlFiles].filter(Boolean);
  const passedOver = [...listing.excluded, ...listing.passedOver];
  const check = (pattern: string, index: number): Diagnostic[] => {
    const path = insidePath(pattern);
    const { base } = picomatch.scan(path ?? '');
    const matches = path && picomatch(path, { dot: true });
    if (matches && passedOver.some((other) => matches(other) || base.startsWith(`${other}/`) || base === other))
      return [];
    const at = yaml.itemAt(['exclude'], index);
    const missed = `'${pattern}' matches nothing`;
    const meant = likeliest(pattern, included);
    if (!meant)
      return [diagnostic('ignored-setting', at, `${missed}. Write a path from the pipeline's root, or remove it.`)];
    const fixes =
      /^[\p{L}\p{N}_][\p{L}\p{N}_./ -]*$/u.test(meant) && !/[*?,]/.test(pattern)
        ? [replacement(`Use '${meant}'`, at, meant)]
        : [];
    return [
      diagnostic(
        'invalid-value',
        at,
        `${missed}, so ${meant} is not left out. Write its path as it is spelt, from the pipeline's root.`,
        fixes,
      ),
    ];
  };
  return withinTimeLimit(() => keys.exclude?.flatMap(check)) ?? [];
}

/** In other letter case, at another depth, without its number or extension, in a list with commas, or misspelt. */
function likeliest(pattern: string, paths: string[]): string | undefined {
  const plain = pattern
    .replaceAll('\\', '/')
    .replace(/(\/\**)+$/, '')
    .replace(/^([A-Za-z]:|\.*)\/+/, '')
    .normalize('NFC');
  const parts = plain.split('/');
  const ends =
    pattern === insidePath(pattern) || /[*?]/.test(plain)
      ? [plain]
      : parts.map((_, index) => parts.slice(index).join('/'));
  const guesses = [...ends, ...plain.split(/\s*[,;]\s*/)].filter((guess) => /[^*./]/.test(guess));
  const matches = picomatch(
    guesses.flatMap((guess) => [`**/${guess}`, `**/${guess}.sql`]),
    { nocase: true },
  );
  const unnumbered = (path: string): string =>
    [parentOf(path), groupNameOf(baseName(path).replace(/\.sql$/i, ''))].filter(Boolean).join('/');
  const found = paths.find((path) => matches(path.normalize('NFC')) || matches(unnumbered(path)));
  if (found) return found;
  // Names that differ only in their digits are different things.
  const nearest = closestName(plain, paths);
  if (nearest?.replace(/\D/g, '') !== plain.replace(/\D/g, '')) return undefined;
  return distance(nearest.toLowerCase(), plain.toLowerCase()) <= Math.min(2, plain.length / 3) ? nearest : undefined;
}
