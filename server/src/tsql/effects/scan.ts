import type { Span } from '../../base';
import { splitBatches } from '../syntax/batches';
import { nameAt } from '../syntax/names';
import { Nesting } from '../syntax/nesting';
import { type Statement, statementsOf } from '../syntax/statements';
import { Tokens } from '../syntax/tokens';
import { Catches } from './catches';
import { needSecurable, scanDefinition, scanRenameObject } from './definitions';
import { bareCallOf, type Literal, scanCall, scanExecute } from './execute';
import { scanQuery } from './query';
import { Recorder, type Setting } from './recorder';
import type { Script } from './script';
import { needStorage } from './storage';

/** Finds what a script does to the objects of a database. It takes any text, and never throws. */
export function scan(sql: string): Script {
  return scanPart(sql, undefined, sql.length);
}

/** A semicolon after which nothing that came before matters, but for the last USE. */
export interface Rest {
  at: number;
  database: string | undefined;
}

/** From a rest, or else from the start, up to `end`. It adds the rests that it meets to `rests`. */
export function scanPart(sql: string, from: Rest | undefined, end: number, rests?: Rest[]): Script {
  const script: Script = { effects: [], dynamic: [], silentCatches: [], raises: [] };
  const first = from?.at ?? 0;
  let database = from?.database;
  for (const batch of splitBatches(sql.slice(first, end))) {
    const start = first + batch.start;
    const place = (span: Span) => ({ start: start + span.start, end: start + span.end });
    const setting: Setting = { database, body: undefined, conditional: false, avoidable: false };
    const kind = from && start === first ? 'continued' : 'whole';
    scanBatch(new Recorder(script, passingTokens(batch.text), place, setting), kind, rests);
    database = setting.database;
  }
  if (script.effects.length > 1) script.effects.sort((one, other) => one.span.start - other.span.start);
  return script;
}

const LONGEST_KEPT = 100_000;
let lastTokens: Tokens | undefined;

/** They are good until the next call: using their memory again is faster than getting more. */
function passingTokens(sql: string): Tokens {
  if (sql.length > LONGEST_KEPT) return new Tokens(sql);
  lastTokens = new Tokens(sql, lastTokens);
  return lastTokens;
}

function scanBatch(recorder: Recorder, kind: 'whole' | 'continued' | 'dynamic', rests?: Rest[]): void {
  const { tokens, setting, script } = recorder;
  const statements = statementsOf(tokens);
  const nesting = new Nesting();
  const catches = new Catches(recorder);
  const { conditional, avoidable } = setting;
  for (let index = 0; index < statements.length; index++) {
    const statement = statements[index] as Statement;
    setting.conditional = conditional || nesting.conditional;
    setting.avoidable = avoidable || catches.mayHideErrors;
    if (kind === 'dynamic' && tokens.isGap(statement.first))
      script.dynamic.push(recorder.located(statement.first, statement.end));
    const called = index === 0 && kind !== 'continued' ? bareCallOf(tokens, statement) : undefined;
    const literal = called
      ? scanCall(recorder, statement.first, called, statement.end)
      : scanStatement(recorder, statement);
    const raisesBefore = script.raises.length;
    if (literal) scanLiteral(recorder, literal);
    if (script.raises.length > raisesBefore) catches.noteRaise();
    catches.pass(statement);
    const wasNested = nesting.depth > 0;
    nesting.pass(statement, statements.at(index + 1));
    if (rests && tokens.key(statement.end) === ';' && !wasNested && !nesting.depth && !setting.body && catches.isIdle)
      rests.push({ at: recorder.located(statement.end, statement.end + 1).span.start, database: setting.database });
  }
}

/** The recursion is shallow, because each level doubles the quotes. */
function scanLiteral({ script, place, setting }: Recorder, literal: Literal): void {
  const inner = { ...setting, database: literal.database ?? setting.database };
  scanBatch(new Recorder(script, new Tokens(literal.sql), (span) => place(literal.place(span)), inner), 'dynamic');
}

/** Returns the dynamic SQL that the statement runs, if that can be read. */
function scanStatement(recorder: Recorder, statement: Statement): Literal | undefined {
  const { tokens } = recorder;
  const { verb, verbAt, end } = statement;
  const next = tokens.key(verbAt + 1);
  switch (verb) {
    case 'CREATE':
    case 'ALTER':
    case 'DROP':
      scanDefinition(recorder, statement);
      break;
    case 'GRANT':
    case 'DENY':
    case 'REVOKE':
    case 'ENABLE':
    case 'DISABLE':
      needSecurable(recorder, statement);
      break;
    case 'TRUNCATE':
      if (next === 'TABLE') recorder.write(nameAt(tokens, verbAt + 2), 'truncate');
      break;
    case 'BULK':
    case 'COPY':
      if (verbAt + 2 < end) recorder.write(nameAt(tokens, verbAt + 2), 'insert');
      needStorage(recorder, statement);
      break;
    case 'RENAME':
      scanRenameObject(recorder, statement);
      break;
    case 'USE':
      scanUse(recorder, verbAt + 1);
      break;
    case 'EXEC':
    case 'EXECUTE':
      return scanExecute(recorder, verbAt, end);
    case 'INSERT':
      scanQuery(recorder, statement);
      for (let at = verbAt; at < end; at = tokens.after(at)) {
        if (tokens.key(at) === 'EXEC' || tokens.key(at) === 'EXECUTE') return scanExecute(recorder, at, end);
      }
      break;
    default:
      if ((verb === 'UPDATE' && next === 'STATISTICS') || (verb === 'SET' && next === 'IDENTITY_INSERT')) {
        recorder.need(nameAt(tokens, verbAt + 2), 'table');
      } else scanQuery(recorder, statement);
  }
  return undefined;
}

function scanUse(recorder: Recorder, at: number): void {
  const name = nameAt(recorder.tokens, at);
  recorder.need(name, 'database');
  if (name) recorder.setting.database = name.parts[0];
}
