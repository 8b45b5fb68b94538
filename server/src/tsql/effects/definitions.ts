// CREATE, ALTER, DROP and GRANT.

import { wordSet } from '../syntax/keywords';
import { nameAt, type ObjectName } from '../syntax/names';
import { findKey, isExistenceClause, objectWordAt } from '../syntax/phrases';
import { isRoutine, type Statement } from '../syntax/statements';
import type { Tokens } from '../syntax/tokens';
import type { ObjectKind } from '../tree';
import { scanQuery } from './query';
import type { EffectRecorder } from './recorder';
import { needStorage, storageKindAt } from './storage';
import { scanHistoryTable } from './ties';

const KINDS = new Map<string, ObjectKind>([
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
const SECURABLES = new Map<string, ObjectKind | undefined>([...KINDS, ['OBJECT', undefined]]);
const INDEX_WORDS = wordSet(
  'UNIQUE CLUSTERED NONCLUSTERED COLUMNSTORE PRIMARY SELECTIVE XML SPATIAL FULLTEXT VECTOR JSON',
);
/** `CREATE DATABASE SCOPED CREDENTIAL` and the like make no database. */
const NOT_DATABASES = wordSet('SCOPED AUDIT ENCRYPTION');
const AFTER_NOT_DATABASES = wordSet('CREDENTIAL CONFIGURATION SPECIFICATION KEY');

/** What a CREATE, ALTER or DROP is of. `nameFrom` is where its name should be. */
export interface DdlObject {
  object: ObjectKind;
  nameFrom: number;
  name?: ObjectName;
  /** It has IF EXISTS, or unknown text in that place. */
  guarded: boolean;
}

export function ddlObjectOf(tokens: Tokens, { verbAt }: Statement): DdlObject | undefined {
  const storage = storageKindAt(tokens, verbAt + 1);
  const wordAt = storage ? storage.end - 1 : objectWordAt(tokens, verbAt);
  const object = storage?.object ?? KINDS.get(tokens.key(wordAt));
  if (!object) return undefined;
  if (NOT_DATABASES.has(tokens.key(wordAt + 1)) && AFTER_NOT_DATABASES.has(tokens.key(wordAt + 2))) return undefined;
  let nameFrom = wordAt + 1;
  if (isExistenceClause(tokens, nameFrom)) nameFrom += tokens.key(nameFrom + 1) === 'NOT' ? 3 : 2;
  else if (tokens.isUnknown(nameFrom) && tokens.key(nameFrom + 2) === '.' && !tokens.startsLine(nameFrom + 1))
    nameFrom++;
  const guarded = nameFrom > wordAt + 1;
  // A schema with no name of its own is named after its owner.
  if (tokens.key(nameFrom) === 'AUTHORIZATION') nameFrom++;
  return { object, nameFrom, name: nameAt(tokens, nameFrom), guarded };
}

export function scanDefinition(recorder: EffectRecorder, statement: Statement): void {
  const subject = ddlObjectOf(recorder.tokens, statement);
  if (subject?.object !== 'view' && !isRoutine(recorder.tokens, statement)) needStorage(recorder, statement);
  if (!subject) {
    scanIndex(recorder, statement);
    return;
  }
  recorder.context.conditional ||= subject.guarded;
  if (statement.verb === 'DROP') scanDrop(recorder, subject);
  else if (isRoutine(recorder.tokens, statement)) scanRoutine(recorder, statement, subject);
  else if (statement.verb === 'CREATE' || subject.object === 'view') scanCreate(recorder, statement, subject);
  else scanAlter(recorder, statement, subject);
  if (subject.object === 'table' && subject.name) scanHistoryTable(recorder, statement, subject.name);
}

/** Synapse's `RENAME OBJECT [::] old TO new`. */
export function scanRenameObject(recorder: EffectRecorder, { verbAt }: Statement): void {
  const { tokens } = recorder;
  const old = nameAt(tokens, verbAt + (tokens.key(verbAt + 2) === '::' ? 3 : 2));
  if (tokens.key(verbAt + 1) !== 'OBJECT' || !old) return;
  const fresh = tokens.key(old.end) === 'TO' ? nameAt(tokens, old.end + 1) : undefined;
  if (fresh) recorder.rename(old, { ...fresh, parts: [...old.parts.slice(0, -1), ...fresh.parts.slice(-1)] });
  else recorder.need(old);
}

/** What follows ON in a GRANT, an index or ENABLE TRIGGER has to exist. */
export function needSecurable(recorder: EffectRecorder, statement: Statement, object?: ObjectKind): void {
  const on = findKey(recorder.tokens, 'ON', statement.first, statement.end);
  if (on !== undefined) needAt(recorder, on + 1, object);
}

function needAt(recorder: EffectRecorder, at: number, object?: ObjectKind): void {
  const { tokens } = recorder;
  const key = tokens.key(at);
  const name = nameAt(tokens, at);
  if (tokens.key(at + 1) === '::') {
    if (SECURABLES.has(key)) recorder.need(nameAt(tokens, at + 2), SECURABLES.get(key));
    // A class of several words, such as SYMMETRIC KEY::k, is no name.
  } else if (name && ![name.end + 1, name.end + 2].some((later) => tokens.key(later) === '::'))
    recorder.need(name, object);
}

function scanIndex(recorder: EffectRecorder, statement: Statement): void {
  const { tokens } = recorder;
  let at = statement.verbAt + 1;
  while (INDEX_WORDS.has(tokens.key(at)) || tokens.isUnknown(at)) at++;
  recorder.context.conditional ||= isExistenceClause(tokens, at + 1);
  if (/^(INDEX|STATISTICS|AUTHORIZATION)$/.test(tokens.key(at))) needSecurable(recorder, statement);
}

function scanDrop(recorder: EffectRecorder, subject: DdlObject): void {
  const { tokens } = recorder;
  for (let { name } = subject; name; name = tokens.key(name.end) === ',' ? nameAt(tokens, name.end + 1) : undefined) {
    recorder.write(name, 'drop', subject.object);
  }
}

const TRIGGER_EVENTS = ['insert', 'update', 'delete'] as const;

function scanRoutine(recorder: EffectRecorder, statement: Statement, { object, name, nameFrom }: DdlObject): void {
  const { tokens, context } = recorder;
  const rest = name?.end ?? nameFrom;
  context.body = recorder.outerBody;
  const creation = recorder.create(name, object, { ...statement, end: tokens.length }, statement.verb === 'ALTER');
  if (creation && object === 'trigger' && tokens.key(rest) === 'ON') {
    creation.target = recorder.need(nameAt(tokens, rest + 1), 'table');
    creation.events = TRIGGER_EVENTS.filter((verb) => findKey(tokens, verb.toUpperCase(), rest, statement.end));
  }
  if (creation) creation.deferred = !bindsAtOnce(tokens, rest, statement.end);
  // The types of its parameters must exist when it is created.
  scanQuery(recorder, statement, rest);
  context.body = creation ?? recorder.outerBody;
}

function bindsAtOnce(tokens: Tokens, from: number, end: number): boolean {
  const returns = findKey(tokens, 'RETURNS', from, end);
  const isInline = returns !== undefined && tokens.key(returns + 1) === 'TABLE';
  return isInline || findKey(tokens, 'SCHEMABINDING', from, end) !== undefined;
}

function scanCreate(recorder: EffectRecorder, statement: Statement, { object, name, nameFrom }: DdlObject): void {
  const { tokens, context } = recorder;
  const rest = name?.end ?? nameFrom;
  const creation = recorder.create(name, object, statement, statement.verb === 'ALTER');
  const { body } = context;
  if (object === 'view' || object === 'synonym') context.body = creation ?? body;
  if (object === 'synonym' && creation && tokens.key(rest) === 'FOR') {
    creation.target = recorder.need(nameAt(tokens, rest + 1));
  } else scanQuery(recorder, statement, rest, object === 'table' ? name : undefined);
  if (object === 'table' && findKey(tokens, 'SELECT', rest, statement.end)) recorder.write(name, 'into');
  context.body = body;
}

function scanAlter(recorder: EffectRecorder, statement: Statement, { object, name }: DdlObject): void {
  const { tokens } = recorder;
  if (!name) return;
  if (object !== 'table') {
    recorder.need(name, object);
    if (tokens.key(name.end) !== 'TRANSFER') return;
    const hasClass = tokens.key(name.end + 2) === '::';
    const moved =
      hasClass && tokens.key(name.end + 1) !== 'OBJECT' ? undefined : nameAt(tokens, name.end + (hasClass ? 3 : 1));
    if (moved) recorder.rename(moved, { ...moved, parts: [...name.parts, ...moved.parts.slice(-1)] });
    else needAt(recorder, name.end + 1);
    return;
  }
  const to = tokens.key(name.end) === 'SWITCH' ? findKey(tokens, 'TO', name.end, statement.end) : undefined;
  recorder.write(name, to ? 'switch' : 'alter');
  if (to) {
    recorder.readImplied(name);
    recorder.write(nameAt(tokens, to + 1), 'switch');
  } else scanQuery(recorder, statement, name.end, name);
}
