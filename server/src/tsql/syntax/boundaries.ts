// Whether a word begins a new statement, or goes on with the one in progress.

import { SET_OPERATORS, STARTERS, wordSet } from './keywords';
import { isExistenceClause, opensCtes } from './phrases';
import type { Tokens } from './tokens';

/** What is known of a statement that hasn't ended. */
export interface OpenStatement {
  first: number;
  verbAt: number;
  verb: string;
  /** What it can't do without, and hasn't had yet. */
  awaits?: 'verb' | 'rows' | 'SET' | 'grantee';
  openCases: number;
}

export const MAIN_VERBS = wordSet('SELECT INSERT UPDATE DELETE MERGE');

const QUERY_HOLDERS = wordSet('CREATE ALTER DECLARE SET RETURN');
const BEFORE_INLINE_RETURN = wordSet('AS TABLE SCHEMABINDING ENCRYPTION');
const BEFORE_EVENT = wordSet('FOR AFTER BEFORE OF START ,');
const BEFORE_NAME = wordSet('AS , = FROM JOIN INTO UPDATE TABLE SELECT BY EXEC EXECUTE GOTO');
/** What follows ALTER when it is a clause of another ALTER. */
const PARTS = wordSet('COLUMN FILTER BLOCK (');
/** What follows DROP when it is a statement. */
const OBJECTS = wordSet(`
  TABLE VIEW PROC PROCEDURE FUNCTION TRIGGER INDEX SCHEMA DATABASE SYNONYM TYPE SEQUENCE STATISTICS USER ROLE LOGIN
  EXTERNAL PARTITION`);

export function beginsStatement(tokens: Tokens, open: OpenStatement, at: number): boolean {
  const kind = tokens.kind(at);
  if (kind === 'word') return unreservedBegins(tokens, at);
  return kind === 'reserved' && STARTERS.has(tokens.key(at)) && !goesOn(tokens, open, at);
}

function unreservedBegins(tokens: Tokens, at: number): boolean {
  const next = tokens.key(at + 1);
  if (next === ':') return true;
  switch (tokens.key(at)) {
    case 'THROW':
      if (BEFORE_NAME.has(tokens.key(at - 1))) return false;
      if (next === ';' || STARTERS.has(next) || tokens.isUnknown(at + 1)) return true;
      return ['number', 'variable', 'end'].includes(tokens.kind(at + 1));
    case 'ENABLE':
    case 'DISABLE':
      return next === 'TRIGGER' && !followsAlterTable(tokens, at);
    case 'RENAME':
      return next === 'OBJECT' && !BEFORE_NAME.has(tokens.key(at - 1));
    case 'COPY':
      return next === 'INTO' && !BEFORE_NAME.has(tokens.key(at - 1)) && tokens.startsLine(at);
    default:
      return false;
  }
}

function goesOn(tokens: Tokens, open: OpenStatement, at: number): boolean {
  const { verb, awaits } = open;
  const key = tokens.key(at);
  const previous = tokens.key(at - 1);
  const next = tokens.key(at + 1);
  if (awaits === 'grantee' || (awaits === 'verb' && MAIN_VERBS.has(key))) return true;
  // The ODBC escape `{fn INSERT(...)}`.
  if (previous === 'FN' && next === '(') return true;
  switch (key) {
    case 'SELECT':
      if (previous === '(' || SET_OPERATORS.has(previous === 'ALL' ? tokens.key(at - 2) : previous)) return true;
      return awaitsQuery(tokens, open, at) || followsHeldCtes(tokens, open, at);
    case 'WITH':
      return !opensCtes(tokens, at) || awaitsQuery(tokens, open, at);
    case 'INSERT':
    case 'UPDATE':
    case 'DELETE':
      return isClause(tokens, open, at);
    case 'MERGE':
      return next === 'JOIN' || (verb === 'ALTER' && next === 'RANGE');
    case 'BULK':
      return next !== 'INSERT';
    case 'SET':
      return isSetClause(tokens, open, at);
    case 'EXEC':
    case 'EXECUTE':
      return awaits === 'rows' || (next === 'AS' && (previous === 'WITH' || previous === ','));
    case 'ALTER':
      return previous === 'OR' || (verb === 'ALTER' && (PARTS.has(next) || followsAlterTable(tokens, at)));
    case 'DROP':
      return verb === 'ALTER' && (!OBJECTS.has(next) || (next === 'INDEX' && followsAlterTable(tokens, at)));
    case 'IF':
      return (verb === 'DROP' || verb === 'ALTER' || verb === 'CREATE') && isExistenceClause(tokens, at);
    case 'ELSE':
      return open.openCases > 0;
    case 'END':
      if (tokens.key(at - 3) === 'ALWAYS' && tokens.key(at - 2) === 'AS') return true;
      return open.openCases > 0 && next !== 'TRY' && next !== 'CATCH';
    case 'FETCH':
      return /^ROWS?$/.test(previous) && /^(NEXT|FIRST)$/.test(next) && tokens.key(at + 2) !== 'FROM';
    case 'ROLLBACK':
    case 'GRANT':
      return previous === 'WITH';
    case 'REVERT':
      return previous === 'NO';
    default:
      return false;
  }
}

function awaitsQuery(tokens: Tokens, { verb, awaits }: OpenStatement, at: number): boolean {
  const previous = tokens.key(at - 1);
  if (awaits === 'rows') return true;
  // Only an inline function returns a query. Any other RETURN may stand before one.
  if (verb === 'RETURN') return previous === 'RETURN' && BEFORE_INLINE_RETURN.has(tokens.key(at - 2));
  return previous === 'FOR' || (previous === 'AS' && (verb === 'CREATE' || verb === 'ALTER'));
}

/** Whether the SELECT here ends the CTEs of a view, a cursor or a function. */
function followsHeldCtes(tokens: Tokens, { first, verb }: OpenStatement, selectAt: number): boolean {
  if (tokens.key(selectAt - 1) !== ')' || !QUERY_HOLDERS.has(verb)) return false;
  let hasCtes = false;
  for (let at = first; at < selectAt; at = tokens.after(at)) {
    if (tokens.key(at) === 'SELECT') return false;
    hasCtes ||= tokens.key(at) === 'WITH' && opensCtes(tokens, at);
  }
  return hasCtes;
}

/** INSERT, UPDATE and DELETE are also actions of MERGE, events of triggers and keys, and more. */
function isClause(tokens: Tokens, { verb, verbAt }: OpenStatement, at: number): boolean {
  const previous = tokens.key(at - 1);
  const next = tokens.key(at + 1);
  if (previous === 'BULK' || (verb === 'MERGE' && previous === 'THEN')) return true;
  if (tokens.key(at) === 'UPDATE' && (next === '(' || previous === 'FOR')) return true;
  if (verb !== 'CREATE' && verb !== 'ALTER') return false;
  return previous === 'ON' ? tokens.key(verbAt + 1) === 'TABLE' : BEFORE_EVENT.has(previous);
}

function isSetClause(tokens: Tokens, { verb, verbAt, awaits }: OpenStatement, at: number): boolean {
  const previous = tokens.key(at - 1);
  // A cursor can end in FOR UPDATE.
  if (awaits === 'SET' || previous === 'UPDATE' || previous === 'DELETE') return verb !== 'DECLARE' && verb !== 'SET';
  if (verb !== 'ALTER' || tokens.kind(at + 1) === 'variable') return false;
  const isOfDatabase = tokens.key(verbAt + 1) === 'DATABASE' && at <= verbAt + 4;
  return isOfDatabase || tokens.key(at + 1) === '(' || tokens.key(at + 2) === '=';
}

function followsAlterTable(tokens: Tokens, at: number): boolean {
  let before = at - 2;
  while (tokens.key(before) === '.') before -= tokens.key(before - 1) === '.' ? 1 : 2;
  return tokens.key(before) === 'TABLE' && tokens.key(before - 1) === 'ALTER';
}
