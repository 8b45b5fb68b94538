// Statements that are right in themselves, but not where they stand.
import type { Statement, StatementBody, SyntaxFault } from '../tree';
import type { Cursor } from './cursor';
import { appending } from './slips';

/** Checks a statement of a list, which starts at the token `first`, against the one before it. */
export function checkSemicolon(p: Cursor, found: StatementBody, first: number, previous: Statement | undefined): void {
  const key = p.tokens.key(first);
  if ((key !== 'WITH' && key !== 'THROW') || p.tokens.key(first - 1) === ';') return;
  if (!previous || p.tokens.key(first - 1) === ':' || /^(END|CATCH)$/.test(p.tokens.key(first - 1))) return;
  // Microsoft's own parser takes one THROW after another.
  if (key === 'THROW' && previous.kind === 'command' && previous.verb === key) return;
  // With no arguments, the server may take it for an alias or the name of a transaction.
  if (found.kind === 'command' && (found.verb === ':' || found.values.length === 0)) return;
  const message = `The statement before ${key === 'WITH' ? 'a CTE' : key} must end with a semicolon. Add one.`;
  p.fail(message, first, appending(p, first - 1, 'Add a semicolon', ';'));
}

/** What a statement is called, if it has to start its batch. */
export function batchStarter(found: StatementBody): string | undefined {
  if (found.kind === 'create view') return `${found.verb.toUpperCase()} VIEW`;
  if (found.kind === 'create routine') return `${found.verb} ${found.object}`.toUpperCase();
  return found.kind === 'command' && found.verb === 'CREATE SCHEMA' ? found.verb : undefined;
}

/** `isNested`: it stands under an IF or in a block, which a GO would cut in two. */
export function notFirst(p: Cursor, words: string, first: number, isNested: boolean): SyntaxFault {
  const { start } = p.spanOf(first);
  const { end } = p.spanOf(first + words.split(' ').length - 1);
  const advice = isNested ? "To run it from here, put it in EXEC('…')." : 'Put GO on a line before it.';
  const message = `${words} must be the first statement of its batch. ${advice}`;
  const fault: SyntaxFault = { code: 'first-in-batch', start, end, message };
  if (!isNested) fault.fix = goBefore(p, start);
  return fault;
}

/** A view or a function is all of its batch. It underlines the first line of the statement that follows one. */
export function afterLast(p: Cursor, object: string, { start, end }: Statement): SyntaxFault {
  const message = `A ${object} must be alone in its batch, and this statement follows one. Put GO on a line before it.`;
  const line = p.script.sql.slice(start, end).search(/[\r\n]/);
  return { code: 'sql-syntax', start, end: line < 0 ? end : start + line, message, fix: goBefore(p, start) };
}

function goBefore(p: Cursor, start: number): SyntaxFault['fix'] {
  const text = p.script.sql[start - 1] === '\n' ? 'GO\n' : '\nGO\n';
  return { title: 'Add GO before it', span: { start, end: start }, text };
}
