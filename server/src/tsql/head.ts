import type { Span } from '../base';
import { Tokens } from './syntax/tokens';
import { type Statement, statementsHeldBy } from './tree';

/** A statement without what it governs: `IF x`, `BEGIN TRY`, a routine up to its AS. The tokens count from its start. */
export function headOf(sql: string, statement: Statement): { tokens: Tokens; span: Span } {
  const { start } = statement;
  const tokens = new Tokens(sql.slice(start, statementsHeldBy(statement)[0]?.start ?? statement.end));
  while (tokens.key(tokens.length - 1) === ';') tokens.length--;
  return { tokens, span: { start, end: start + tokens.end(tokens.length - 1) } };
}
