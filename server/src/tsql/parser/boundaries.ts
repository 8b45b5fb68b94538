// Where statements and clauses end, which T-SQL needs no semicolon to say, and how to pass over what isn't modelled.
import { wordSet } from '../syntax/keywords';
import type { Cursor } from './cursor';

const CLAUSES = wordSet(`
  FROM WHERE GROUP HAVING ORDER UNION EXCEPT INTERSECT OPTION FOR INTO COMPUTE ON WHEN THEN VALUES PIVOT UNPIVOT
  JOIN INNER CROSS FULL OUTER ; }`);
const BEFORE_NAME = wordSet('AS , = FROM JOIN INTO UPDATE TABLE SELECT BY EXEC EXECUTE GOTO');
const AFTER_QUERY = wordSet('UNION EXCEPT INTERSECT ORDER FOR )');
const BEFORE_EVENT = wordSet('FOR AFTER BEFORE OF START ,');
/** What follows ALTER when it is a clause of another ALTER. */
const PARTS = wordSet('COLUMN FILTER BLOCK (');
/** What follows DROP when it is a statement. */
const OBJECTS = wordSet(`
  TABLE VIEW PROC PROCEDURE FUNCTION TRIGGER INDEX SCHEMA DATABASE SYNONYM TYPE SEQUENCE STATISTICS USER ROLE LOGIN
  EXTERNAL PARTITION`);

export function endsStatement(p: Cursor): boolean {
  return p.key === ';' || p.kind === 'end' || startsStatement(p);
}

function startsStatement(p: Cursor): boolean {
  if (p.kind === 'word') return wordStartsStatement(p);
  if (p.key === 'WITH') return opensCtes(p);
  if (p.key === 'ADD') return /^(SIGNATURE|COUNTER|SENSITIVITY)$/.test(p.peek(1));
  return p.lexeme.isStarter;
}

/** A label, or one of the statements whose first word isn't reserved. */
export function wordStartsStatement(p: Cursor): boolean {
  const next = p.peek(1);
  if (next === ':') return p.openParentheses === 0;
  switch (p.key) {
    case 'THROW': {
      if (BEFORE_NAME.has(p.peek(-1))) return false;
      const { kind, isStarter, isUnknown } = p.tokens.lexeme(p.at + 1);
      return next === ';' || isStarter || isUnknown || kind === 'number' || kind === 'variable' || kind === 'end';
    }
    case 'ENABLE':
    case 'DISABLE':
      return next === 'TRIGGER';
    case 'RENAME':
      return (next === 'OBJECT' || next === 'DATABASE') && !BEFORE_NAME.has(p.peek(-1));
    case 'COPY':
      return next === 'INTO' && !BEFORE_NAME.has(p.peek(-1)) && p.startsLine();
    case 'SEND':
      return next === 'ON' && p.peek(2) === 'CONVERSATION';
    case 'GET':
    case 'MOVE':
      return next === 'CONVERSATION';
    case 'RECEIVE':
      return next === 'TOP' || next === '*';
    default:
      return false;
  }
}

/** Whether the token belongs to what holds the current clause, or to a later clause or statement. */
export function endsClause(p: Cursor): boolean {
  switch (p.kind) {
    case 'end':
      return true;
    case 'mark':
      return p.key === ')' ? p.openParentheses > 0 : p.key === ';' || p.key === '}';
    case 'reserved':
      if (p.key === 'LEFT' || p.key === 'RIGHT') return p.peek(1) !== '(';
      if (p.key === 'DEFAULT') return p.peek(1) === 'VALUES';
      return p.lexeme.isStarter || CLAUSES.has(p.key) || startsStatement(p);
    case 'word':
      return wordStartsClause(p) || wordStartsStatement(p);
    default:
      return false;
  }
}

export function wordStartsClause(p: Cursor): boolean {
  switch (p.key) {
    case 'WINDOW':
      return cteQueryAt(p, p.at + 1) !== undefined;
    case 'OUTPUT':
    case 'USING': {
      const { kind, key } = p.tokens.lexeme(p.at + 1);
      if (kind === 'reserved') return /^(CASE|NULL|CONVERT|COALESCE|NULLIF|CURRENT_\w+|\w+_USER|OPEN\w+)$/.test(key);
      return kind === 'mark' ? key === '(' || key === '-' || key === '*' : kind !== 'end';
    }
    default:
      return false;
  }
}

/** The `(` of the query, if `name [(columns)] AS (` starts at this index. */
export function cteQueryAt({ tokens }: Cursor, at: number): number | undefined {
  if (!tokens.isName(at)) return undefined;
  const as = tokens.key(at + 1) === '(' ? tokens.after(at + 1) : at + 1;
  return tokens.key(as) === 'AS' && tokens.key(as + 1) === '(' ? as + 1 : undefined;
}

/** Whether the WITH here is that of CTEs, not of hints or options. */
export function opensCtes(p: Cursor): boolean {
  return p.peek(1) === 'XMLNAMESPACES' || cteQueryAt(p, p.at + 1) !== undefined || isUnknownBeforeCte(p, p.at + 1);
}

/** Unknown text that stands for the CTEs before another. */
export function isUnknownBeforeCte(p: Cursor, at: number): boolean {
  return p.tokens.isUnknown(at) && cteQueryAt(p, p.tokens.key(at + 1) === ',' ? at + 2 : at + 1) !== undefined;
}

/** Whether a `(` is here that holds a query, as `((SELECT 1) UNION …)` does and `((SELECT 1) + 1)` doesn't. */
export function opensQuery(p: Cursor): boolean {
  if (p.key !== '(' || p.at < p.noQueryBefore) return false;
  const { tokens } = p;
  let at = p.at + 1;
  while (tokens.key(at) === '(' && AFTER_QUERY.has(tokens.key(tokens.after(at)))) at++;
  if (tokens.key(at) === 'SELECT' || tokens.key(at) === 'WITH') return true;
  p.noQueryBefore = at;
  return false;
}

/** Takes `IF [NOT] EXISTS`, but not the start of the statement `IF EXISTS (query)`. */
export function takeExistenceClause(p: Cursor): boolean {
  if (p.key !== 'IF') return false;
  const exists = p.peek(1) === 'NOT' ? 2 : 1;
  if (p.peek(exists) !== 'EXISTS' || p.peek(exists + 1) === '(') return false;
  p.skip(exists + 1);
  return true;
}

/** Passes over one token, or over parentheses with all that they hold. */
export function passToken(p: Cursor): void {
  p.skip(p.tokens.after(p.at) - p.at);
}

/** Passes over the rest of a statement that starts with the keyword `verb`. */
export function passStatement(p: Cursor, verb: string): void {
  let openCases = 0;
  while (!endsStatement(p) || goesOn(p, verb) || (openCases > 0 && (p.key === 'ELSE' || p.key === 'END'))) {
    if (p.key === 'CASE') openCases++;
    else if (p.key === 'END') openCases--;
    if (!takeExistenceClause(p)) passToken(p);
  }
  p.endsLoosely = true;
}

/** Whether a word that could start a statement is a part of the one being passed over. */
function goesOn(p: Cursor, verb: string): boolean {
  const previous = p.peek(-1);
  const next = p.peek(1);
  const isDefinition = verb === 'CREATE' || verb === 'ALTER';
  switch (p.key) {
    case 'INSERT':
    case 'UPDATE':
    case 'DELETE':
      return isDefinition && BEFORE_EVENT.has(previous);
    case 'MERGE':
      return verb === 'ALTER' && (next === 'RANGE' || previous === ')');
    case 'BULK':
      return next !== 'INSERT';
    case 'WITH':
      return next === 'XMLNAMESPACES' && p.tokens.key(p.tokens.after(p.at + 2)) === 'FOR';

    case 'SET':
      if (next === '(') return isDefinition;
      return verb === 'ALTER' && p.peekKind(1) !== 'variable' && (p.peek(2) === '=' || previous === 'CONFIGURATION');
    case 'EXEC':
    case 'EXECUTE':
      return next === 'AS' && (previous === 'WITH' || previous === ',');
    case 'ALTER':
      return verb === 'ALTER' && PARTS.has(next);
    case 'DROP':
      return verb === 'ALTER' && !OBJECTS.has(next);
    case 'IF':
      return (isDefinition || verb === 'DROP') && next === 'EXISTS' && p.peek(2) !== '(';
    case 'ROLLBACK':
    case 'GRANT':
      return previous === 'WITH';
    case 'REVERT':
      return previous === 'NO';
    case 'BACKUP':
      return previous === 'FOR' || previous === 'FROM';
    default:
      return p.kind !== 'end' && p.key !== ';' && previous === '=';
  }
}
