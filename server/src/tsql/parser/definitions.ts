// CREATE, ALTER and DROP.
import { wordSet } from '../syntax/keywords';
import type {
  AlterTable,
  Command,
  CreateTable,
  CreateType,
  CreateView,
  DefiningVerb,
  Drop,
  Name,
  ObjectKind,
  Query,
  StatementBody,
  StorageKind,
} from '../tree';
import { endsStatement, opensQuery, passStatement, passToken, takeExistenceClause } from './boundaries';
import { addObject, commandOf, OBJECT_KINDS, passWithStorage, securable } from './commands';
import { type Cursor, NONE } from './cursor';
import { columnList, identifier, name, typeName } from './names';
import { query, queryOf, selectOf } from './queries';
import { routine } from './routines';
import { correct, expect, expected, replacing, takeComma } from './slips';
import { passGroup, passOptions, tableSource } from './sources';
import { historySince, storageSince } from './storage';
import { columnDefinition, indexColumns, storageOption, strayReferences, tableBody, tableElement } from './tables';

const STORAGE_KINDS: StorageKind[] = [
  'partition function',
  'partition scheme',
  'external data source',
  'external file format',
  'database scoped credential',
];
const STORAGE_WORDS = STORAGE_KINDS.map((object) => ({ object, words: object.toUpperCase().split(' ') }));
const INDEX_WORDS = wordSet(
  'UNIQUE CLUSTERED NONCLUSTERED COLUMNSTORE PRIMARY SELECTIVE XML SPATIAL FULLTEXT VECTOR JSON',
);
/** The word before INDEX, if that has a name and key columns. */
const PLAIN_INDEX = /^(CREATE|UNIQUE|(NON)?CLUSTERED)$/;
/** `ALTER DATABASE SCOPED CONFIGURATION` and the like name no database. */
const NOT_DATABASES = /^(SCOPED|AUDIT|ENCRYPTION) (CREDENTIAL|CONFIGURATION|SPECIFICATION|KEY)$/;
/** What other dialects, or a forgotten ADD, put after the name in ALTER TABLE. */
const NO_ALTERATIONS = wordSet('RENAME MODIFY CHANGE COLUMN CONSTRAINT PRIMARY FOREIGN UNIQUE DEFAULT');
const COMMON_TYPES = wordSet('INT BIGINT BIT DECIMAL NUMERIC FLOAT CHAR VARCHAR NVARCHAR DATE DATETIME DATETIME2');
const COMMON_OBJECTS = wordSet('TABLE VIEW PROCEDURE FUNCTION TRIGGER INDEX SCHEMA DATABASE');

/** What all definitions start with. `first` is the index of the verb. */
interface Head {
  start: number;
  first: number;
  name: Name;
  guarded: boolean;
}

export function definition(p: Cursor): StatementBody {
  const { start, at: first, key } = p;
  p.next();
  const verb = definingVerb(p, key);
  if (p.kind === 'word' && !OBJECT_KINDS.has(p.key)) correct(p, COMMON_OBJECTS);
  const object = objectKind(p) ?? mistakenKind(p);
  if (!object) return otherDefinition(p, start, first);
  if (key === 'CREATE' && p.key === 'IF' && object !== 'database' && p.peek(1) === 'NOT' && p.peek(3) !== '(')
    p.fail(
      `T-SQL has no CREATE … IF NOT EXISTS. Put a test before it, such as IF ${object === 'schema' ? 'SCHEMA' : 'OBJECT'}_ID('name') IS NULL.`,
    );
  const guarded = takeExistenceClause(p) || takeUnknownGuard(p);
  if (key === 'DROP') return drop(p, start, object, guarded);
  // A schema with no name of its own is named after its owner.
  if (object === 'schema') p.take('AUTHORIZATION');
  if (object === 'database' && p.take('CURRENT')) return alterDatabase(p, commandOf(start, 'ALTER DATABASE'), first);
  const head: Head = { start, first, name: name(p, `the name of the ${object}`), guarded };
  if (object === 'procedure' || object === 'function' || object === 'trigger')
    return routine(p, { start, verb, object, name: head.name, guarded });
  if (object === 'view' && !/^(REBUILD|DISABLE)$/.test(p.key)) return view(p, head, verb);
  if (object === 'table') {
    if (verb === 'create or alter')
      p.fail('A table has no CREATE OR ALTER. Use CREATE TABLE or ALTER TABLE.', first + 1);
    return key === 'CREATE' ? createTable(p, head) : alterTable(p, head);
  }
  if (key === 'CREATE' && object === 'type') return createType(p, head);
  if (key === 'CREATE' && object === 'synonym') {
    expect(p, 'FOR');
    return { kind: 'create synonym', start, name: head.name, guarded, target: name(p, 'an object'), end: p.lastEnd };
  }
  return namedDefinition(p, head, object);
}

function definingVerb(p: Cursor, key: string): DefiningVerb {
  if (key !== 'CREATE') return 'alter';
  if (!p.take('OR')) return 'create';
  if (p.key === 'REPLACE') {
    p.fail('T-SQL has no CREATE OR REPLACE. Write CREATE OR ALTER.', p.at, replacing(p, p.at, 'Use ALTER', 'ALTER'));
    p.next();
  } else expect(p, 'ALTER');
  return 'create or alter';
}

function objectKind(p: Cursor): ObjectKind | undefined {
  if (p.key === 'PARTITION' || p.key === 'EXTERNAL' || p.key === 'DATABASE') {
    const storage = STORAGE_WORDS.find(({ words }) => words.every((word, ahead) => p.peek(ahead) === word));
    if (storage) {
      p.skip(storage.words.length);
      return storage.object;
    }
    if (NOT_DATABASES.test(`${p.peek(1)} ${p.peek(2)}`)) return undefined;
  }
  const ahead = p.key === 'EXTERNAL' || p.key === 'MATERIALIZED' || p.lexeme.isUnknown ? 1 : 0;
  const object = OBJECT_KINDS.get(p.peek(ahead));
  if (object) p.skip(ahead + 1);
  return object;
}

/** Reports a table that is defined in another dialect's words, or without the word TABLE. */
function mistakenKind(p: Cursor): 'table' | undefined {
  if ((p.key === 'TEMP' || p.key === 'TEMPORARY') && p.peek(1) === 'TABLE') {
    p.fail(`T-SQL has no ${p.key} TABLE. Write TABLE, and start its name with #.`);
    p.skip(2);
    return 'table';
  }
  if (!p.isName() || p.lexeme.hasUnknown || (p.key !== '' && !p.key.startsWith('#'))) return undefined;
  expected(p, 'TABLE, VIEW or another kind of object');
  return 'table';
}

/** Unknown text before a dotted name stands for IF EXISTS. */
function takeUnknownGuard(p: Cursor): boolean {
  if (!p.lexeme.isUnknown || p.peek(2) !== '.' || p.tokens.startsLine(p.at + 1)) return false;
  p.next();
  return true;
}

function drop(p: Cursor, start: number, object: ObjectKind, guarded: boolean): Drop {
  const names = [name(p, `the name of the ${object}`)];
  while (takeComma(p)) names.push(name(p, `the name of the ${object}`));
  if (object === 'trigger' && p.take('ON') && !p.take('DATABASE')) p.takeBoth('ALL', 'SERVER');
  if (object === 'schema' && !p.take('CASCADE')) p.take('RESTRICT');
  return { kind: 'drop', start, end: p.lastEnd, object, names, guarded };
}

/** A schema, database, sequence or storage, whose options the tree leaves out. */
function namedDefinition(p: Cursor, { start, first, name: named, guarded }: Head, object: ObjectKind): Command {
  const verb = p.tokens.key(first);
  const found = commandOf(start, `${verb} ${object.toUpperCase()}`);
  found.guarded = guarded;
  addObject(found, verb === 'CREATE' ? 'create' : 'need', object, named);
  if (verb === 'ALTER' && object === 'database') return alterDatabase(p, found, first);
  if (object !== 'schema') passWithStorage(p, found, first);
  else if (p.take('TRANSFER')) transfer(p, found, named);
  else if (p.take('AUTHORIZATION')) identifier(p, 'its owner');
  found.end = p.lastEnd;
  return found;
}

function alterDatabase(p: Cursor, found: Command, first: number): Command {
  p.take('SET');
  passWithStorage(p, found, first);
  found.end = p.lastEnd;
  return found;
}

function transfer(p: Cursor, found: Command, schema: Name): void {
  const hasClass = p.peek(1) === '::' || p.peek(3) === '::';
  if (hasClass && !p.takeBoth('OBJECT', '::')) {
    securable(p, found);
    passStatement(p, 'ALTER');
    return;
  }
  const moved = name(p, 'an object');
  addObject(found, 'from', undefined, moved);
  addObject(found, 'to', undefined, { ...moved, parts: [...schema.parts, ...moved.parts.slice(-1)] });
}

/** An index, statistics, or an object of administration. */
function otherDefinition(p: Cursor, start: number, first: number): Command {
  const verb = p.tokens.key(first);
  let ahead = 0;
  while (INDEX_WORDS.has(p.peek(ahead)) || p.tokens.isUnknown(p.at + ahead)) ahead++;
  const word = p.peek(ahead);
  const isOnObject = word === 'INDEX' || word === 'STATISTICS' || word === 'AUTHORIZATION';
  const found = commandOf(start, `${verb} ${isOnObject ? word : p.key}`.trimEnd());
  if (endsStatement(p)) expected(p, 'TABLE, VIEW or another kind of object');
  if (isOnObject) {
    p.skip(ahead + 1);
    found.guarded = takeExistenceClause(p);
    const needsColumns = verb === 'CREATE' && word === 'INDEX' && PLAIN_INDEX.test(p.tokens.key(first + ahead));
    if (needsColumns) identifier(p, "the index's name");
    while (p.key !== 'ON' && !endsStatement(p)) p.next();
    if (verb === 'CREATE' ? expect(p, 'ON') : p.take('ON')) securable(p, found);
    if (verb === 'ALTER') p.take('SET');
    if (verb === 'CREATE' && p.tokens.key(first + 1) !== 'FULLTEXT') {
      const index = { columns: NONE, value: undefined };
      if (needsColumns && !p.is('(')) expected(p, "'(' and the index's columns");
      indexColumns(p, index);
      found.columns = index.columns;
      found.filter = index.value;
    }
  } else if (p.key === 'DATABASE' && p.peek(1) === 'SCOPED') {
    p.skip(3);
    p.takeBoth('FOR', 'SECONDARY');
    p.take('SET');
  }
  passWithStorage(p, found, first);
  found.end = p.lastEnd;
  return found;
}

function view(p: Cursor, { start, name, guarded }: Head, verb: DefiningVerb): CreateView {
  const columns = p.key === '(' && !opensQuery(p) ? columnList(p).names : undefined;
  if (p.key === 'WITH' || p.lexeme.isUnknown) while (!p.is('AS') && !endsStatement(p)) passToken(p);
  const hasQuery = expect(p, 'AS') || p.key === 'SELECT' || p.key === 'WITH';
  const found = hasQuery ? query(p) : undefined;
  if (p.takeBoth('WITH', 'CHECK')) expect(p, 'OPTION');
  return { kind: 'create view', start, end: p.lastEnd, name, guarded, verb, columns, query: found };
}

function createTable(p: Cursor, { start, first, name: named, guarded }: Head): CreateTable {
  let hasOthers = p.takeBoth('AS', 'FILETABLE');
  const { tokens } = p;
  const hasBody = p.key === '(';
  let after = tokens.after(p.at);
  if (tokens.key(after) === 'WITH') after = tokens.after(after + 1);
  const body = hasBody ? tableBody(p, tokens.key(after) === 'AS') : { columns: NONE, constraints: NONE };
  if (!hasBody && !hasOthers && p.key !== 'AS' && p.key !== 'WITH') expected(p, "'(' and its columns");
  if (p.broken && body.constraints !== NONE) strayReferences(p, body);
  const optionsAt = p.at;
  for (;;) {
    if (p.takeBoth('AS', 'NODE') || p.takeBoth('AS', 'EDGE')) hasOthers = true;
    else if (p.takeBoth('FEDERATED', 'ON')) passGroup(p);
    else if (p.lexeme.isUnknown && !p.startsLine()) p.next();
    else if (!storageOption(p)) break;
  }
  for (let at = optionsAt; at < p.at; at++) hasOthers ||= tokens.key(at) === 'LEDGER';
  const storage = storageSince(p, first);
  const history = historySince(p, optionsAt);
  const rows = p.take('AS') ? (p.takeBoth('CLONE', 'OF') ? clone(p) : query(p)) : undefined;
  const { columns, constraints } = body;
  return {
    kind: 'create table',
    start,
    end: p.lastEnd,
    name: named,
    guarded,
    columns,
    constraints,
    storage,
    history,
    query: rows,
    hasOthers,
  };
}

/** Fabric's `AS CLONE OF t` is given as `SELECT * FROM t`. */
function clone(p: Cursor): Query {
  const { start } = p;
  const original = tableSource(p, name(p, 'a table'), undefined);
  const select = selectOf(start, [{ kind: 'star', start, end: start, of: undefined }], [original]);
  select.end = p.lastEnd;
  if (p.take('AT')) p.next();
  return queryOf(p, start, NONE, [select]);
}

function alterTable(p: Cursor, { start, first, name: named, guarded }: Head): AlterTable {
  const found: AlterTable = {
    kind: 'alter table',
    start,
    end: start,
    name: named,
    guarded,
    columns: [],
    constraints: [],
    storage: NONE,
    history: undefined,
    altered: undefined,
    dropped: NONE,
    switchTo: undefined,
  };
  if (!p.takeBoth('WITH', 'CHECK')) p.takeBoth('WITH', 'NOCHECK');
  correct(p, ['ADD', 'ALTER', 'DROP']);
  if (p.key === 'ADD' && p.peek(2) === 'CLUSTER') passStatement(p, 'ALTER');
  else if (p.take('ADD')) {
    if (p.key === 'COLUMN') {
      p.fail('T-SQL adds a column with ADD alone. Remove COLUMN.', p.at, replacing(p, p.at, 'Remove COLUMN', ''));
      p.next();
    }
    do tableElement(p, found);
    while (takeComma(p));
  } else if (p.takeBoth('ALTER', 'COLUMN')) alterColumn(p, found);
  else if (p.take('DROP')) dropFromTable(p, found);
  else if (p.take('SWITCH')) {
    while (p.key !== 'TO' && !endsStatement(p)) passToken(p);
    if (expect(p, 'TO')) found.switchTo = name(p, 'a table');
    passStatement(p, 'ALTER');
  } else if (NO_ALTERATIONS.has(p.key) || COMMON_TYPES.has(p.peek(1)) || (p.key === 'ALTER' && p.peek(1) !== 'INDEX')) {
    if (p.key === 'RENAME') p.fail("ALTER TABLE can't rename. Use EXEC sp_rename.");
    expected(p, 'ADD, ALTER COLUMN or DROP');
    p.take('ALTER');
    strayReferences(p, found);
  } else {
    if (p.key === 'SET' || p.key === 'ENABLE' || p.key === 'DISABLE' || p.key === 'MERGE') p.next();
    else if (!p.takeBoth('ALTER', 'INDEX') && endsStatement(p)) expected(p, 'ADD, ALTER COLUMN or DROP');
    passStatement(p, 'ALTER');
  }
  found.storage = storageSince(p, first);
  found.history = historySince(p, first);
  found.end = p.lastEnd;
  return found;
}

function alterColumn(p: Cursor, found: AlterTable): void {
  if (p.peek(1) !== 'ADD' && p.peek(1) !== 'DROP') {
    found.altered = columnDefinition(p, found, false);
    return;
  }
  // It gains or loses a property, such as a mask.
  if (p.peek(1) === 'ADD' && (p.peek(2) === 'HIDDEN' || p.peek(2) === 'SPARSE')) {
    const name = identifier(p, 'a column');
    const unchanged = { type: undefined, nullable: undefined, filled: undefined, value: undefined };
    found.altered = { start: name.start, end: name.end, name, ...unchanged, hidden: true };
    p.next();
  } else p.skip(2);
  passStatement(p, 'ALTER');
}

function dropFromTable(p: Cursor, found: AlterTable): void {
  found.dropped = [];
  let isColumn = false;
  do {
    if (p.key === 'COLUMN' || p.key === 'CONSTRAINT' || p.key === 'INDEX') {
      isColumn = p.key === 'COLUMN';
      p.next();
    }
    if (takeExistenceClause(p)) found.guarded = true;
    if (p.takeBoth('PERIOD', 'FOR')) p.next();
    else if (isColumn) found.dropped.push(identifier(p, 'a column'));
    else identifier(p, 'a constraint');
    passOptions(p);
  } while (takeComma(p));
}

function createType(p: Cursor, { start, name, guarded }: Head): CreateType {
  const table = p.takeBoth('AS', 'TABLE') ? tableBody(p) : undefined;
  const base = !table && p.take('FROM') ? typeName(p) : undefined;
  if (table) passOptions(p);
  else passStatement(p, 'CREATE');
  return { kind: 'create type', start, end: p.lastEnd, name, guarded, table, base };
}
