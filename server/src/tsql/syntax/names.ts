import type { TokenRange, Tokens } from './tokens';

/** A name of one or more parts. A half-typed one ends in ''. */
export interface ObjectName extends TokenRange {
  parts: string[];
}

export function nameAt(tokens: Tokens, first: number): ObjectName | undefined {
  const isNamed = tokens.isName(first);
  if (!isNamed && tokens.key(first) !== '.') return undefined;
  const parts = [isNamed ? tokens.lexeme(first).name : ''];
  let end = isNamed ? first + 1 : first;
  while (tokens.key(end) === '.') {
    end++;
    parts.push(tokens.isName(end) ? tokens.lexeme(end++).name : '');
  }
  return { parts, first, end };
}

/** With no schema, or in a system database, a name such as `sp_rename` is taken for the server's own. */
export function isSystemProcedure(parts: string[]): boolean {
  return (
    /^[sx]p_/i.test(parts.at(-1) ?? '') && (parts.length === 1 || /^(master|msdb|tempdb)$/i.test(parts.at(-3) ?? ''))
  );
}
