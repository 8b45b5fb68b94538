import type { Span } from '../base';
/** Where tokens and effects stop, so that no script takes gigabytes. */
export const SCAN_LIMITS = {
  /** Tokens in one batch. */
  tokens: 10_000_000,
  /** Parentheses that are open at once. */
  depth: 1_000_000,
  /** Mentions of objects in one script. */
  findings: 500_000,
  /** What later stages keep more about: different names; pieces of dynamic SQL, THROWs and CATCHes; near misses. */
  distinct: 100_000,
} as const;

/** Where the parser stops. The rest of the script is then `unread`. */
export const PARSE_LIMITS = {
  /** Levels of the tree, so that what walks it can recurse. */
  depth: 400,
  /** The size of one script's tree, in the memory of a literal's node. Ten megabytes of INSERTs fit. */
  size: 9_000_000,
  /** Syntax errors in one script. It reads on, and reports no more. */
  errors: 1000,
} as const;

/** As many as are kept, in the order of the text. */
export function firstFindings<Finding extends { span: Span }>(all: Iterable<Finding>): Finding[] {
  const kept: Finding[] = [];
  for (const finding of all) if (kept.push(finding) === SCAN_LIMITS.distinct) break;
  return kept.sort((one, other) => one.span.start - other.span.start);
}
