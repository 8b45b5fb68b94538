// Statements that the tree has no shape for. The common ones are read to their end, and the others passed over.
import { wordSet } from '../syntax/keywords';
import type { Command, CommandObject, Name, ObjectKind } from '../tree';
import { endsClause, endsStatement, opensCtes, opensQuery, passStatement, passToken } from './boundaries';
import { cursorName } from './changes';
import { type Cursor, NONE } from './cursor';
import { value, valuesInParentheses } from './expressions';
import { identifier, name, variable } from './names';
import { correct, expect, expected, takeComma } from './slips';
import { passOptions } from './sources';
import { storageSince } from './storage';

export const OBJECT_KINDS = new Map<string, ObjectKind>([
  ['TABLE', 'table'],
  ['VIEW', 'view'],
  ['PROC', 'procedure'],
  ['PROCEDURE', 'procedure'],
  ['FUNCTION', 'function'],
  ['TRIGGER', 'trigger'],
  ['SYNONYM', 'synonym'],
  ['TYPE', 'type'],
  ['SEQUENCE', 'sequence'],
  ['SCHEMA', 'schema'],
  ['DATABASE', 'database'],
]);
const SET_VALUES = wordSet(
  'ROWCOUNT TEXTSIZE DATEFIRST DATEFORMAT LANGUAGE LOCK_TIMEOUT DEADLOCK_PRIORITY CONTEXT_INFO',
);
const ISOLATION_WORDS = wordSet('ISOLATION LEVEL READ COMMITTED UNCOMMITTED REPEATABLE SNAPSHOT SERIALIZABLE');

export function commandOf(start: number, verb: string): Command {
  return {
    kind: 'command',
    start,
    end: start,
    verb,
    values: NONE,
    objects: NONE,
    columns: NONE,
    filter: undefined,
    guarded: false,
  };
}

export function addObject(
  found: Command,
  role: CommandObject['role'],
  object: ObjectKind | undefined,
  name: Name,
): void {
  if (found.objects === NONE) found.objects = [];
  found.objects.push({ role, object, name });
}

/** Passes over the rest of a command that starts at the token `first`, and keeps the storage that it names. */
export function passWithStorage(p: Cursor, found: Command, first: number): void {
  passStatement(p, p.tokens.key(first));
  for (const { object, name } of storageSince(p, first)) addObject(found, 'need', object, name);
}

export function command(p: Cursor): Command {
  const found = commandOf(p.start, p.key);
  p.next();
  commandRest(p, found);
  found.end = p.lastEnd;
  return found;
}

function commandRest(p: Cursor, found: Command): void {
  const { verb } = found;
  switch (verb) {
    case 'BREAK':
    case 'CONTINUE':
      break;
    case 'PRINT':
      found.values = [value(p)];
      break;
    case 'RETURN':
      if (!endsStatement(p) && !(p.lexeme.isUnknown && p.startsLine())) found.values = [value(p)];
      break;
    case 'THROW':
      if (!endsStatement(p)) thrown(p, found);
      break;
    case 'RAISERROR':
      raised(p, found);
      break;
    case 'GOTO':
      identifier(p, 'a label');
      break;
    case 'USE':
      if (p.key === 'FEDERATION' && !endsStatement(p)) passStatement(p, verb);
      else addObject(found, 'need', 'database', name(p, 'a database'));
      break;
    case 'BEGIN':
    case 'COMMIT':
    case 'ROLLBACK':
    case 'SAVE':
      transaction(p, found);
      break;
    case 'SET':
      setOption(p, found);
      break;
    case 'TRUNCATE':
      found.verb = 'TRUNCATE TABLE';
      expect(p, 'TABLE');
      addObject(found, 'truncate', 'table', name(p, 'a table'));
      passOptions(p);
      break;
    case 'OPEN':
    case 'CLOSE':
    case 'DEALLOCATE':
      if (p.key === 'ALL' || p.peek(1) === 'KEY') passStatement(p, verb);
      else if (p.kind === 'variable') found.values = [variable(p)];
      else {
        const { start, end } = cursorName(p);
        found.values = [{ kind: 'keyword', start, end }];
      }
      break;
    case 'WAITFOR':
      if (p.take('DELAY') || p.take('TIME')) found.values = [value(p)];
      else passStatement(p, verb);
      break;
    case 'GRANT':
    case 'DENY':
    case 'REVOKE':
      permission(p, found);
      break;
    case 'ENABLE':
    case 'DISABLE':
      found.verb = `${verb} TRIGGER`;
      while (p.key !== 'ON' && !endsStatement(p)) p.next();
      if (p.take('ON')) securable(p, found);
      passStatement(p, verb);
      break;
    case 'BULK':
    case 'COPY':
    case 'INSERT':
      bulkLoad(p, found);
      break;
    case 'UPDATE':
      found.verb = 'UPDATE STATISTICS';
      p.next();
      addObject(found, 'need', 'table', name(p, 'a table'));
      passStatement(p, verb);
      break;
    case 'RENAME':
      renameObject(p, found);
      break;
    case 'EXEC':
    case 'EXECUTE':
      found.verb = 'EXECUTE AS';
      passStatement(p, verb);
      break;
    case 'END':
      found.verb = 'END CONVERSATION';
      passStatement(p, verb);
      break;
    default:
      passStatement(p, verb);
  }
}

function thrown(p: Cursor, found: Command): void {
  const first = p.at;
  found.values = [value(p)];
  while (takeComma(p)) found.values.push(value(p));
  if (found.values.length !== 3)
    p.fail("THROW takes a number, a message and a state, as in THROW 50000, 'text', 1.", first);
  else if (found.values.some(({ kind }) => kind === 'call' || kind === 'cast' || kind === 'subquery') || isSum(found))
    p.fail('THROW takes only constants and variables. Compute the message into a variable first.', first - 1);
}

function isSum({ values }: Command): boolean {
  return values.some((one) => one.kind === 'operation' && one.operands.length > 1);
}

function raised(p: Cursor, found: Command): void {
  // Until 2012 it could be written with no parentheses.
  if (!p.is('(')) {
    passStatement(p, 'RAISERROR');
    return;
  }
  found.values = valuesInParentheses(p, []);
  if (p.key !== 'WITH' || opensCtes(p)) return;
  do {
    p.next();
    identifier(p, 'LOG, NOWAIT or SETERROR');
  } while (p.is(','));
}

function transaction(p: Cursor, found: Command): void {
  const { verb } = found;
  if (verb === 'BEGIN' && (p.key === 'DIALOG' || p.key === 'CONVERSATION')) {
    found.verb = `BEGIN ${p.key}`;
    passStatement(p, verb);
    return;
  }
  if (verb === 'BEGIN' || verb === 'SAVE') found.verb = `${verb} TRANSACTION`;
  p.take('DISTRIBUTED');
  if (p.kind === 'word' && !p.startsLine()) correct(p, ['TRANSACTION', 'TRAN']);
  if (p.take('TRAN') || p.take('TRANSACTION')) {
    if (p.kind === 'variable') found.values = [variable(p)];
    else if (p.kind === 'number' || p.key === '-') while (!endsStatement(p)) p.next();
    else if (p.isName() && !endsClause(p) && !(p.lexeme.isUnknown && p.startsLine())) p.next();
  } else if (!p.take('WORK') && p.kind === 'variable') found.values = [variable(p)];
  if (p.takeBoth('WITH', 'MARK')) {
    if (p.kind === 'string' || p.kind === 'variable') p.next();
  } else passOptions(p);
}

function setOption(p: Cursor, found: Command): void {
  const option = p.key === 'TRAN' ? 'TRANSACTION' : p.key;
  found.verb = `SET ${option}`.trimEnd();
  if (endsStatement(p) || p.kind === 'mark') expected(p, 'a variable or an option');
  if (p.take('IDENTITY_INSERT')) addObject(found, 'need', 'table', name(p, 'a table'));
  else if (option === 'TRANSACTION') {
    p.next();
    while (ISOLATION_WORDS.has(p.key)) p.next();
    return;
  } else if (option === 'OFFSETS') {
    // Its list is of words that start statements.
    do p.skip(2);
    while (p.key === ',');
  } else if (SET_VALUES.has(option)) {
    p.next();
    if (p.kind === 'variable') found.values = [variable(p)];
    else if (p.isName()) p.next();
    else value(p);
    if (p.key === ',') passStatement(p, 'SET');
    return;
  } else if (p.peek(1) === '=' || p.peek(1) === '.') {
    // After a statement that was passed over, it may be a clause of that.
    if (!p.inDoubt) p.fail('SET changes a variable, which starts with @. To change a column, use UPDATE table SET.');
  }
  while (p.key !== 'ON' && p.key !== 'OFF' && !endsStatement(p) && p.key !== 'FROM' && !opensQuery(p)) p.next();
  if (
    !p.take('ON') &&
    !p.take('OFF') &&
    /^(NOCOUNT|XACT_ABORT|IDENTITY_INSERT|ANSI_\w+|QUOTED_IDENTIFIER)$/.test(option)
  )
    expected(p, 'ON or OFF');
  if (p.key === ',') passStatement(p, 'SET');
}

function permission(p: Cursor, found: Command): void {
  // A permission's name is made of the words that start statements.
  while (p.key !== 'ON' && p.key !== 'TO' && p.key !== 'FROM' && p.key !== ';' && p.kind !== 'end') passToken(p);
  if (p.take('ON')) securable(p, found);
  passStatement(p, found.verb);
}

/** What follows the ON of a GRANT, an index or a trigger has to exist. */
export function securable(p: Cursor, found: Command): void {
  if (p.peek(1) === '::') {
    const { key } = p;
    p.skip(2);
    if (key === 'OBJECT' || OBJECT_KINDS.has(key)) addObject(found, 'need', OBJECT_KINDS.get(key), name(p, 'a name'));
    return;
  }
  // A class of several words, such as SYMMETRIC KEY::k, is no name.
  if (p.peek(2) === '::' || p.peek(3) === '::' || p.key === 'DATABASE' || p.key === 'ALL') return;
  if (p.isName() || p.key === '.' || endsStatement(p)) addObject(found, 'need', undefined, name(p, 'a table'));
}

function bulkLoad(p: Cursor, found: Command): void {
  const first = p.at - 1;
  const second = found.verb === 'BULK' ? 'INSERT' : found.verb === 'COPY' ? 'INTO' : 'BULK';
  found.verb = `${found.verb} ${second}`;
  expect(p, second);
  addObject(found, 'insert', 'table', name(p, 'a table'));
  passWithStorage(p, found, first);
}

/** Synapse's `RENAME OBJECT [::] old TO new`. */
function renameObject(p: Cursor, found: Command): void {
  if (p.take('OBJECT')) {
    found.verb = 'RENAME OBJECT';
    p.take('::');
    const old = name(p, 'a table');
    const fresh = p.take('TO') ? name(p, 'the new name') : undefined;
    addObject(found, fresh ? 'from' : 'need', undefined, old);
    if (fresh)
      addObject(found, 'to', undefined, { ...fresh, parts: [...old.parts.slice(0, -1), ...fresh.parts.slice(-1)] });
  }
  passStatement(p, 'RENAME');
}

export function label(p: Cursor): Command {
  const found = commandOf(p.start, ':');
  p.skip(2);
  found.end = p.lastEnd;
  return found;
}
