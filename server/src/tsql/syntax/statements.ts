// Where statements end, which T-SQL needs no semicolon to say.

import { beginsStatement, MAIN_VERBS, type OpenStatement } from './boundaries';
import { wordSet } from './keywords';
import { isUnknownBeforeCte, objectWordAt } from './phrases';
import type { TokenRange, Tokens } from './tokens';

/**
 * It has no semicolon. Nothing nests here: `IF x`, `BEGIN`, `END` and
 * `CREATE PROCEDURE p AS` are each a statement, and what they govern follows them.
 */
export interface Statement extends TokenRange {
  /** The index of its keyword, which comes after any CTEs. */
  verbAt: number;
  /** That keyword; or `BEGIN TRY`, `END CATCH` and the like, `BEGIN` and `END` only for a block, and `:` for a label. */
  verb: string;
}

const NOT_A_BLOCK = wordSet('TRAN TRANSACTION DISTRIBUTED DIALOG CONVERSATION');
const ROUTINES = wordSet('PROC PROCEDURE FUNCTION TRIGGER');
const PERMISSIONS = wordSet('GRANT DENY REVOKE');
const ROWS = wordSet('VALUES SELECT EXEC EXECUTE');

/** One at a time, since a batch can have millions. */
export function* statementsOf(tokens: Tokens): Generator<Statement> {
  for (let at = skipSemicolons(tokens, 0); at < tokens.length; ) {
    const statement = markerAt(tokens, at) ?? statementAt(tokens, at);
    yield statement;
    at = skipSemicolons(tokens, statement.end);
  }
}

/** The verb of the next statement, if that is a label, ELSE, or the start or end of a block. */
export function markerAfter(tokens: Tokens, { end }: Statement): string | undefined {
  return markerAt(tokens, skipSemicolons(tokens, end))?.verb;
}

/** Whether it is the head of a procedure, function or trigger, whose body is the rest of the batch. */
export function isRoutine(tokens: Tokens, { verb, verbAt }: Omit<Statement, 'end'>): boolean {
  return (verb === 'CREATE' || verb === 'ALTER') && ROUTINES.has(tokens.key(objectWordAt(tokens, verbAt)));
}

function skipSemicolons(tokens: Tokens, from: number): number {
  let at = from;
  while (tokens.key(at) === ';') at++;
  return at;
}

function markerAt(tokens: Tokens, first: number): Statement | undefined {
  const key = tokens.key(first);
  const next = tokens.key(first + 1);
  if (next === ':' && tokens.kind(first) === 'word') return marker(':', first, 2);
  if (key === 'ELSE') return marker(key, first, 1);
  if (key !== 'BEGIN' && key !== 'END') return undefined;
  if (next === 'TRY' || next === 'CATCH') return marker(`${key} ${next}`, first, 2);
  return (key === 'BEGIN' ? NOT_A_BLOCK.has(next) : next === 'CONVERSATION') ? undefined : marker(key, first, 1);
}

function marker(verb: string, first: number, length: number): Statement {
  return { first, end: first + length, verbAt: first, verb };
}

function statementAt(tokens: Tokens, first: number): Statement {
  const open: OpenStatement = { first, verbAt: first, verb: '', awaits: undefined, openCases: 0 };
  takeVerb(tokens, open, first);
  const routine = isRoutine(tokens, open);
  let at = tokens.after(first);
  for (; at < tokens.length; at = tokens.after(at)) {
    const key = tokens.key(at);
    if (key === '') continue;
    if (key === ';' || beginsStatement(tokens, open, at)) break;
    if (routine && endsHead(tokens, at)) {
      at++;
      break;
    }
    note(tokens, open, at);
  }
  return { first, end: at, verbAt: open.verbAt, verb: open.verb };
}

function takeVerb(tokens: Tokens, open: OpenStatement, at: number): void {
  const key = tokens.key(at);
  open.verbAt = at;
  if (key === 'BEGIN' || key === 'END') open.verb = `${key} ${tokens.key(at + 1)}`;
  else open.verb = key === '(' ? 'SELECT' : key;
  if (key === 'WITH' || isUnknownBeforeCte(tokens, at)) open.awaits = 'verb';
  else if (key === 'INSERT' && tokens.key(at + 1) !== 'BULK') open.awaits = 'rows';
  else if (key === 'UPDATE' && tokens.key(at + 1) !== 'STATISTICS') open.awaits = 'SET';
  else open.awaits = PERMISSIONS.has(key) ? 'grantee' : undefined;
}

function note(tokens: Tokens, open: OpenStatement, at: number): void {
  const key = tokens.key(at);
  if (key === 'CASE') open.openCases++;
  else if (key === 'END' && open.openCases) open.openCases--;
  else if (!open.awaits || !arrives(tokens, open.awaits, at)) return;
  else if (open.awaits === 'verb') takeVerb(tokens, open, at);
  else open.awaits = undefined;
}

function arrives(tokens: Tokens, awaited: NonNullable<OpenStatement['awaits']>, at: number): boolean {
  const key = tokens.key(at);
  const previous = tokens.key(at - 1);
  switch (awaited) {
    case 'verb':
      return MAIN_VERBS.has(key) || (key === '(' && previous === ')');
    case 'SET':
      return key === 'SET';
    case 'grantee':
      return key === 'ON' || key === 'TO' || key === 'FROM';
    case 'rows':
      return (
        ROWS.has(key) || (key === '(' && tokens.key(at + 1) === 'SELECT' && previous !== 'AS' && previous !== 'TOP')
      );
  }
}

/** The AS before a routine's body, not that of `@p AS int` or `EXECUTE AS`. */
function endsHead(tokens: Tokens, at: number): boolean {
  return tokens.key(at) === 'AS' && tokens.kind(at - 1) !== 'variable' && !/^EXEC(UTE)?$/.test(tokens.key(at - 1));
}
