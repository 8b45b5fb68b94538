import { LIMITS } from './limits';
import { overLimit } from './problem';

// A render is synchronous, so one meter serves every operation on values without being passed to each.
let steps = 0;
let depth = 0;

/** Runs with a fresh budget, also in the middle of another. */
export function metered<T>(run: () => T): T {
  const outer = { steps, depth };
  steps = depth = 0;
  try {
    return run();
  } finally {
    ({ steps, depth } = outer);
  }
}

export function spend(count = 1): void {
  steps += count;
  if (steps > LIMITS.steps) overLimit('The work that this template does', LIMITS.steps, 'steps');
}

/** Pays for going through a text once. */
export function spendOnText(text: string): void {
  spend(text.length >> 4);
}

export function stepsSpent(): number {
  return steps;
}

export function currentDepth(): number {
  return depth;
}

/** One step, and one level deeper. Returns the level to go back to. */
export function descend(): number {
  spend();
  if (depth >= LIMITS.depth) overLimit('The nesting here', LIMITS.depth, 'levels');
  return depth++;
}

/** Also for whoever catches a problem, since what it cut short never came back up. */
export function ascendTo(level: number): void {
  depth = level;
}

export function deeper<T>(run: () => T): T {
  const level = descend();
  try {
    return run();
  } finally {
    ascendTo(level);
  }
}

/** To be called before a string of this length is built. */
export function allowLength(length: number): void {
  if (length > LIMITS.stringLength) overLimit('This string', LIMITS.stringLength, 'characters');
  spend(Math.max(0, length) >> 9);
}

/** To be called before a collection of this size is built. */
export function allowSize(size: number): void {
  if (size > LIMITS.collectionSize) overLimit('This collection', LIMITS.collectionSize, 'items');
}

export function joinTexts(texts: Iterable<string>, separator = ''): string {
  const parts: string[] = [];
  let length = -separator.length;
  for (const text of texts) {
    length += text.length + separator.length;
    if (length > LIMITS.stringLength) break;
    parts.push(text);
  }
  allowLength(length);
  spend(parts.length);
  return parts.join(separator);
}

export function repeatText(text: string, count: number): string {
  if (count <= 0 || text === '') return '';
  allowLength(text.length * count);
  return text.repeat(count);
}

/** Like `map`, but one at a time, so that a consumer can stop at a cap. */
export function* lazily<T, U>(items: Iterable<T>, convert: (item: T) => U): Iterable<U> {
  for (const item of items) yield convert(item);
}
