// Short runs of tokens that several parts of the scanner look for.
import type { Tokens } from './tokens';

/** The first token with this key, outside parentheses. */
export function findKey(tokens: Tokens, key: string, from: number, end: number): number | undefined {
  for (let at = from; at < end; at = tokens.after(at)) if (tokens.key(at) === key) return at;
  return undefined;
}

/** The index of the word that says what a CREATE, ALTER or DROP is of. */
export function objectWordAt(tokens: Tokens, verbAt: number): number {
  const at = tokens.key(verbAt + 1) === 'OR' ? verbAt + 3 : verbAt + 1;
  return tokens.key(at) === 'EXTERNAL' || tokens.key(at) === 'MATERIALIZED' || tokens.isUnknown(at) ? at + 1 : at;
}

/** The `(` of the query, if `name [(columns)] AS (` starts here. */
export function cteQueryAt(tokens: Tokens, at: number): number | undefined {
  if (!tokens.isName(at)) return undefined;
  const as = tokens.key(at + 1) === '(' ? tokens.after(at + 1) : at + 1;
  return tokens.key(as) === 'AS' && tokens.key(as + 1) === '(' ? as + 1 : undefined;
}

/** Whether the WITH here is that of CTEs, not of hints or options. */
export function opensCtes(tokens: Tokens, at: number): boolean {
  return (
    tokens.key(at + 1) === 'XMLNAMESPACES' ||
    cteQueryAt(tokens, at + 1) !== undefined ||
    isUnknownBeforeCte(tokens, at + 1)
  );
}

/** Unknown text that stands for the CTEs before this one. */
export function isUnknownBeforeCte(tokens: Tokens, at: number): boolean {
  return tokens.isUnknown(at) && cteQueryAt(tokens, tokens.key(at + 1) === ',' ? at + 2 : at + 1) !== undefined;
}

/** `IF [NOT] EXISTS name`, as opposed to the statement `IF EXISTS (query)`. */
export function isExistenceClause(tokens: Tokens, at: number): boolean {
  const exists = tokens.key(at + 1) === 'NOT' ? at + 2 : at + 1;
  return tokens.key(at) === 'IF' && tokens.key(exists) === 'EXISTS' && tokens.key(exists + 1) !== '(';
}
