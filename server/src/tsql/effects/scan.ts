import { batchesOf, shifted } from '../syntax/batches';
import { nameAt } from '../syntax/names';
import { Nesting } from '../syntax/nesting';
import { type Statement, statementsOf } from '../syntax/statements';
import { Tokens } from '../syntax/tokens';
import { Catches } from './catches';
import { needSecurable, scanDefinition, scanRenameObject } from './definitions';
import { bareCallOf, type LiteralSql, scanCall, scanExecute } from './execute';
import { scanQuery } from './query';
import { EffectRecorder, type ScanContext } from './recorder';
import type { Script } from './script';
import { needStorage } from './storage';

/** Finds what a script does to the objects of a database. It takes any text, and never throws. */
export function scan(sql: string): Script {
  const script: Script = { effects: [], dynamic: [], silentCatches: [], raises: [] };
  const names = new Set<string>();
  let database: string | undefined;
  for (const { text, start } of batchesOf(sql)) {
    const context: ScanContext = { names, database, body: undefined, conditional: false, avoidable: false };
    const recorder = new EffectRecorder(script, passingTokens(text), (span) => shifted(span, start), context);
    scanBatch(recorder, false);
    if (script.unread) break;
    database = context.database;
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

function scanBatch(recorder: EffectRecorder, isDynamic: boolean): void {
  const { tokens, context, script } = recorder;
  const nesting = new Nesting(tokens);
  const catches = new Catches(recorder);
  const { conditional, avoidable } = context;
  let isFirst = true;
  for (const statement of statementsOf(tokens)) {
    if (recorder.isFullAt(statement.first)) return;
    context.conditional = conditional || nesting.conditional;
    context.avoidable = avoidable || catches.mayHideErrors;
    if (isDynamic && tokens.isUnknown(statement.first))
      script.dynamic.push(recorder.located(statement.first, statement.end));
    const called = isFirst ? bareCallOf(tokens, statement) : undefined;
    isFirst = false;
    const literal = called
      ? scanCall(recorder, statement.first, called, statement.end)
      : scanStatement(recorder, statement);
    const raisesBefore = script.raises.length;
    if (literal) scanLiteral(recorder, literal);
    if (script.raises.length > raisesBefore) catches.noteRaise();
    catches.pass(statement);
    nesting.pass(statement);
  }
  if (tokens.isCut) recorder.stopAt(tokens.length - 1);
}

/** The recursion is shallow, because each level doubles the quotes. */
function scanLiteral({ script, place, context }: EffectRecorder, literal: LiteralSql): void {
  const inner = { ...context, database: literal.database ?? context.database };
  scanBatch(new EffectRecorder(script, new Tokens(literal.sql), (span) => place(literal.place(span)), inner), true);
}

/** Returns the dynamic SQL that the statement runs, if that can be read. */
function scanStatement(recorder: EffectRecorder, statement: Statement): LiteralSql | undefined {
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
    case 'USE': {
      const name = nameAt(tokens, verbAt + 1);
      recorder.need(name, 'database');
      if (name) recorder.context.database = name.parts[0];
      break;
    }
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
