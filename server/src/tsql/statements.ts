// Where statements end, which T-SQL needs no semicolon to say.
import { isGap } from './names';
import type { Tokens } from './tokens';
import { STARTERS, wordSet } from './words';

/**
 * The tokens from `first` up to `end`, without a semicolon. Nothing nests here: `IF x`, `BEGIN`, `END` and
 * `CREATE PROCEDURE p AS` are each a statement, and what they govern follows them.
 */
export interface Statement {
  first: number;
  end: number;
  /** The index of its keyword, which comes after any CTEs. */
  verbAt: number;
  /** That keyword; or `BEGIN TRY`, `END CATCH` and the like, `BEGIN` and `END` only for a block, and `:` for a label. */
  verb: string;
}

const MAIN_VERBS = wordSet('SELECT INSERT UPDATE DELETE MERGE');
const BEFORE_QUERY = wordSet('UNION EXCEPT INTERSECT (');
const NOT_A_BLOCK = wordSet('TRAN TRANSACTION DISTRIBUTED DIALOG CONVERSATION');
const ROUTINES = wordSet('PROC PROCEDURE FUNCTION TRIGGER');
const PERMISSIONS = wordSet('GRANT DENY REVOKE');
const BEFORE_EVENT = wordSet('FOR AFTER BEFORE OF ,');
const BEFORE_NAME = wordSet('AS , = FROM JOIN INTO UPDATE TABLE SELECT BY EXEC EXECUTE GOTO');
/** What ALTER and DROP take when they are a clause of an ALTER statement. */
const PARTS = wordSet('COLUMN CONSTRAINT PERIOD MEMBER FILE EVENT TARGET FILTER BLOCK (');
const OBJECTS = wordSet(`
  TABLE VIEW PROC PROCEDURE FUNCTION TRIGGER INDEX SCHEMA DATABASE SYNONYM TYPE SEQUENCE STATISTICS USER ROLE LOGIN
  EXTERNAL PARTITION`);

export function statementsOf(tokens: Tokens): Statement[] {
  const statements: Statement[] = [];
  for (let at = 0; at < tokens.length; ) {
    if (tokens.key(at) === ';') at++;
    else {
      const statement = markerAt(tokens, at) ?? statementAt(tokens, at);
      statements.push(statement);
      at = statement.end;
    }
  }
  return statements;
}

/** The first token with this key, outside parentheses. */
export function findKey(tokens: Tokens, key: string, from: number, end: number): number | undefined {
  for (let at = from; at < end; at = tokens.after(at)) if (tokens.key(at) === key) return at;
  return undefined;
}

/** The index of the word that says what a CREATE, ALTER or DROP is of. */
export function objectWordAt(tokens: Tokens, verbAt: number): number {
  const at = tokens.key(verbAt + 1) === 'OR' ? verbAt + 3 : verbAt + 1;
  return tokens.key(at) === 'EXTERNAL' || tokens.key(at) === 'MATERIALIZED' ? at + 1 : at;
}

/** Whether it is the head of a procedure, function or trigger, whose body is the rest of the batch. */
export function isRoutine(tokens: Tokens, { verb, verbAt }: Statement): boolean {
  return (verb === 'CREATE' || verb === 'ALTER') && ROUTINES.has(tokens.key(objectWordAt(tokens, verbAt)));
}

/** The `(` of the query, if `name [(columns)] AS (` starts here. */
export function cteQueryAt(tokens: Tokens, at: number): number | undefined {
  if (!tokens.isName(at)) return undefined;
  const as = tokens.key(at + 1) === '(' ? tokens.after(at + 1) : at + 1;
  return tokens.key(as) === 'AS' && tokens.key(as + 1) === '(' ? as + 1 : undefined;
}

/** Whether the WITH here is that of CTEs, not of hints or options. */
export function opensCtes(tokens: Tokens, at: number): boolean {
  if (tokens.key(at + 1) === 'XMLNAMESPACES' || cteQueryAt(tokens, at + 1) !== undefined) return true;
  return isGap(tokens, at + 1) && cteQueryAt(tokens, tokens.key(at + 2) === ',' ? at + 3 : at + 2) !== undefined;
}

function markerAt(tokens: Tokens, first: number): Statement | undefined {
  const marker = (verb: string, length: number) => ({ first, end: first + length, verbAt: first, verb });
  const key = tokens.key(first);
  const next = tokens.key(first + 1);
  if (isLabel(tokens, first)) return marker(':', 2);
  if (key === 'ELSE') return marker(key, 1);
  if (key !== 'BEGIN' && key !== 'END') return undefined;
  if (next === 'TRY' || next === 'CATCH') return marker(`${key} ${next}`, 2);
  return (key === 'BEGIN' ? NOT_A_BLOCK.has(next) : next === 'CONVERSATION') ? undefined : marker(key, 1);
}

interface Progress extends Statement {
  /** The keyword that it can't do without, and hasn't had yet. */
  awaits?: 'verb' | 'rows' | 'SET' | 'grantee';
  openCases: number;
}

function statementAt(tokens: Tokens, first: number): Statement {
  const progress: Progress = { first, end: first, verbAt: first, verb: '', awaits: undefined, openCases: 0 };
  takeVerb(tokens, progress, first);
  const routine = isRoutine(tokens, progress);
  let at = tokens.after(first);
  for (; at < tokens.length; at = tokens.after(at)) {
    const key = tokens.key(at);
    if (key === '') continue;
    if (key === ';') break;
    if (tokens.kind(at) === 'word' ? wordBegins(tokens, at) : STARTERS.has(key) && !goesOn(tokens, progress, at)) break;
    if (routine && endsHead(tokens, at)) {
      at++;
      break;
    }
    note(tokens, progress, at);
  }
  return { first, end: at, verbAt: progress.verbAt, verb: progress.verb };
}

function takeVerb(tokens: Tokens, progress: Progress, at: number): void {
  const key = tokens.key(at);
  progress.verbAt = at;
  progress.verb = key === 'BEGIN' || key === 'END' ? `${key} ${tokens.key(at + 1)}` : key;
  if (key === 'WITH') progress.awaits = 'verb';
  else if (key === 'INSERT') progress.awaits = 'rows';
  else if (key === 'UPDATE' && tokens.key(at + 1) !== 'STATISTICS') progress.awaits = 'SET';
  else progress.awaits = PERMISSIONS.has(key) ? 'grantee' : undefined;
}

function note(tokens: Tokens, progress: Progress, at: number): void {
  const key = tokens.key(at);
  if (key === 'CASE') progress.openCases++;
  else if (key === 'END') progress.openCases--;
  else if (progress.awaits === 'verb' && MAIN_VERBS.has(key)) takeVerb(tokens, progress, at);
  else if (progress.awaits === 'verb' && key === '(' && tokens.key(at - 1) === ')') {
    Object.assign(progress, { verb: 'SELECT', verbAt: at, awaits: undefined });
  } else if (progress.awaits && arrives(tokens, progress.awaits, at)) progress.awaits = undefined;
}

function arrives(tokens: Tokens, awaited: Progress['awaits'], at: number): boolean {
  const key = tokens.key(at);
  if (awaited === 'SET') return key === 'SET';
  if (awaited === 'grantee') return key === 'TO' || key === 'FROM';
  if (key === '(')
    return tokens.key(at + 1) === 'SELECT' && tokens.key(at - 1) !== 'AS' && tokens.key(at - 1) !== 'TOP';
  return key === 'VALUES' || key === 'SELECT' || key === 'EXEC' || key === 'EXECUTE';
}

/** The AS before a routine's body, not that of `@p AS int` or `EXECUTE AS`. */
function endsHead(tokens: Tokens, at: number): boolean {
  return tokens.key(at) === 'AS' && tokens.kind(at - 1) !== 'variable' && !/^EXEC(UTE)?$/.test(tokens.key(at - 1));
}

function isLabel(tokens: Tokens, at: number): boolean {
  return tokens.kind(at) === 'word' && tokens.key(at + 1) === ':';
}

/** Some statements begin with a word that can also be a name. */
function wordBegins(tokens: Tokens, at: number): boolean {
  const next = tokens.key(at + 1);
  if (next === ':') return true;
  switch (tokens.key(at)) {
    case 'THROW':
      if (BEFORE_NAME.has(tokens.key(at - 1))) return false;
      return next === ';' || STARTERS.has(next) || ['number', 'variable', 'end'].includes(tokens.kind(at + 1));
    case 'ENABLE':
    case 'DISABLE':
      return next === 'TRIGGER' && !followsAlterTable(tokens, at);
    case 'COPY':
      return next === 'INTO' && !BEFORE_NAME.has(tokens.key(at - 1)) && tokens.start(at) > 0 && startsLine(tokens, at);
    default:
      return false;
  }
}

export function startsLine(tokens: Tokens, at: number): boolean {
  return at === 0 || tokens.sql.slice(tokens.end(at - 1), tokens.start(at)).includes('\n');
}

function followsAlterTable(tokens: Tokens, at: number): boolean {
  let before = at - 2;
  while (tokens.key(before) === '.') before -= tokens.key(before - 1) === '.' ? 1 : 2;
  return tokens.key(before) === 'TABLE' && tokens.key(before - 1) === 'ALTER';
}

/** Whether a word that could begin a statement belongs to the one in progress. */
function goesOn(tokens: Tokens, progress: Progress, at: number): boolean {
  const { verb, awaits } = progress;
  const key = tokens.key(at);
  const previous = tokens.key(at - 1);
  const next = tokens.key(at + 1);
  if (awaits === 'grantee' || (awaits === 'verb' && MAIN_VERBS.has(key))) return true;
  switch (key) {
    case 'SELECT':
      if (BEFORE_QUERY.has(previous) || (previous === 'ALL' && tokens.key(at - 2) === 'UNION')) return true;
      return awaitsQuery(tokens, progress, at) || (previous === ')' && holdsCtes(tokens, progress, at));
    case 'WITH':
      return !opensCtes(tokens, at) || awaitsQuery(tokens, progress, at);
    case 'INSERT':
    case 'UPDATE':
    case 'DELETE':
      return isClause(tokens, progress, at);
    case 'MERGE':
      return next === 'JOIN' || (verb === 'ALTER' && next === 'RANGE');
    case 'SET':
      if (awaits === 'SET' || previous === 'UPDATE' || previous === 'DELETE')
        return verb !== 'DECLARE' && verb !== 'SET';
      return (
        verb === 'ALTER' &&
        (next === '(' || (tokens.key(progress.first + 1) === 'DATABASE' && at <= progress.first + 4))
      );
    case 'EXEC':
    case 'EXECUTE':
      return awaits === 'rows' || (next === 'AS' && (previous === 'WITH' || previous === ','));
    case 'ALTER':
      return previous === 'OR' || (verb === 'ALTER' && PARTS.has(next));
    case 'DROP':
      return verb === 'ALTER' && !OBJECTS.has(next);
    case 'IF':
      return (verb === 'DROP' || verb === 'ALTER' || verb === 'CREATE') && isExistenceClause(tokens, at);
    case 'ELSE':
    case 'END':
      return progress.openCases > 0 && next !== 'TRY' && next !== 'CATCH';
    case 'FETCH':
      return (
        (previous === 'ROWS' || previous === 'ROW') &&
        (next === 'NEXT' || next === 'FIRST') &&
        tokens.key(at + 2) !== 'FROM'
      );
    case 'ROLLBACK':
    case 'GRANT':
      return previous === 'WITH';
    default:
      return false;
  }
}

function awaitsQuery(tokens: Tokens, { verb, awaits }: Progress, at: number): boolean {
  const previous = tokens.key(at - 1);
  if (awaits === 'rows') return true;
  if (verb === 'RETURN') return previous === 'RETURN' && isInFunctionHead(tokens, at - 1);
  return previous === 'FOR' || (previous === 'AS' && (verb === 'CREATE' || verb === 'ALTER'));
}

/** An inline function is `RETURNS TABLE [WITH option] [AS] RETURN query`. Any other RETURN may precede a SELECT. */
function isInFunctionHead(tokens: Tokens, returnAt: number): boolean {
  const previous = tokens.key(returnAt - 1);
  return previous === 'AS' || previous === 'TABLE' || previous === 'SCHEMABINDING' || previous === 'ENCRYPTION';
}

/** Whether the SELECT here is the query of a view, cursor or function that began with CTEs. */
function holdsCtes(tokens: Tokens, { first }: Progress, selectAt: number): boolean {
  let open = false;
  for (let at = first; at < selectAt; at = tokens.after(at)) {
    if (tokens.key(at) === 'SELECT') return false;
    open ||= tokens.key(at) === 'WITH' && opensCtes(tokens, at);
  }
  return open;
}

/** INSERT, UPDATE and DELETE are also actions of MERGE, events of triggers and keys, and more. */
function isClause(tokens: Tokens, { verb }: Progress, at: number): boolean {
  const previous = tokens.key(at - 1);
  const next = tokens.key(at + 1);
  if (previous === 'BULK' || (verb === 'MERGE' && previous === 'THEN')) return true;
  if (tokens.key(at) === 'UPDATE' && (next === '(' || previous === 'FOR')) return true;
  if (verb !== 'CREATE' && verb !== 'ALTER') return false;
  if (previous === 'ON')
    return next === 'CASCADE' || next === 'SET' || (next === 'NO' && tokens.key(at + 2) === 'ACTION');
  return BEFORE_EVENT.has(previous);
}

/** `IF [NOT] EXISTS name`, as opposed to the statement `IF EXISTS (query)`. */
export function isExistenceClause(tokens: Tokens, at: number): boolean {
  const exists = tokens.key(at + 1) === 'NOT' ? at + 2 : at + 1;
  return tokens.key(at) === 'IF' && tokens.key(exists) === 'EXISTS' && tokens.key(exists + 1) !== '(';
}
