// EXEC: calls of procedures, and dynamic SQL.

import type { Span } from '../../base';
import { wordSet } from '../syntax/keywords';
import { nameAt, type ObjectName, partOf } from '../syntax/names';
import { nameParts } from '../syntax/quoting';
import type { Statement } from '../syntax/statements';
import type { Tokens } from '../syntax/tokens';
import type { EffectRecorder } from './recorder';

/** SQL that is written out in literals. */
export interface LiteralSql {
  sql: string;
  /** From offsets in `sql` to offsets in the text that holds the literals. */
  place: (span: Span) => Span;
  /** The database of `db.sys.sp_executesql`. */
  database?: string;
}

const UNRESERVED_VERBS = wordSet('THROW GO ENABLE DISABLE COPY RECEIVE SEND GET MOVE RENAME');

/** The index of the procedure's name in `EXEC [@status =] name`. */
export function procedureAt(tokens: Tokens, execAt: number): number {
  return tokens.kind(execAt + 1) === 'variable' && tokens.key(execAt + 2) === '=' ? execAt + 3 : execAt + 1;
}

/** Records the EXEC at `execAt`, or returns the SQL that it runs if that can be read. */
export function scanExecute(recorder: EffectRecorder, execAt: number, end: number): LiteralSql | undefined {
  const { tokens } = recorder;
  const at = procedureAt(tokens, execAt);
  if (tokens.key(at) !== '(' && tokens.kind(at) !== 'variable')
    return scanCall(recorder, execAt, nameAt(tokens, at), end);
  // What runs AT a linked server names that server's tables.
  const isLocal = tokens.key(at) === '(' && tokens.key(tokens.after(at)) !== 'AT';
  return (isLocal ? literalAt(tokens, at + 1) : undefined) ?? unreadable(recorder, execAt, end);
}

/** The first statement of a batch may be a procedure's name and its arguments, with no EXEC. */
export function bareCallOf(tokens: Tokens, { first, end, verb }: Statement): ObjectName | undefined {
  const name =
    verb === ':' || UNRESERVED_VERBS.has(verb) || tokens.isUnknown(first) ? undefined : nameAt(tokens, first);
  if (!name || name.end >= end) return name;
  const isValue = ['variable', 'string', 'number'].includes(tokens.kind(name.end));
  const isOneWord = name.end + 1 === end || tokens.key(name.end + 1) === ',';
  return isValue || isOneWord || /^(-|WITH)$/.test(tokens.key(name.end)) ? name : undefined;
}

export function scanCall(
  recorder: EffectRecorder,
  first: number,
  name: ObjectName | undefined,
  end: number,
): LiteralSql | undefined {
  if (!name || partOf(name) !== 'sp_executesql') {
    if (name && partOf(name) === 'sp_rename') scanRename(recorder, name.end, end);
    recorder.call(name);
    return undefined;
  }
  const { tokens } = recorder;
  const literal = name.parts.length < 4 ? literalAt(tokens, statementArgumentAt(tokens, name.end, end)) : undefined;
  return literal ? { ...literal, database: name.parts.at(-3) || undefined } : unreadable(recorder, first, end);
}

/** Only a table's or view's own name counts: a column's has three parts, or is said to be one. */
function scanRename(recorder: EffectRecorder, first: number, end: number): void {
  const { tokens } = recorder;
  const literals: { text: string; at: number }[] = [];
  for (let at = first; at < end; at++) {
    if (tokens.kind(at) === 'string') literals.push({ text: literalAt(tokens, at)?.sql ?? '', at });
    else if (tokens.key(at) === '+' || (tokens.kind(at) === 'variable' && tokens.key(at + 1) !== '=')) return;
  }
  const [old, fresh, type] = literals;
  const parts = old && nameParts(old.text);
  if (!parts || !fresh || !(type ? /^object$/i.test(type.text) : parts.length < 3)) return;
  recorder.rename(
    { parts, first: old.at, end: old.at + 1 },
    { parts: [...parts.slice(0, -1), fresh.text], first: fresh.at, end: fresh.at + 1 },
  );
}

function unreadable(recorder: EffectRecorder, first: number, end: number): undefined {
  recorder.script.dynamic.push(recorder.located(first, end));
}

function statementArgumentAt(tokens: Tokens, from: number, end: number): number {
  if (tokens.key(from + 1) !== '=') return from;
  for (let at = from; at < end; at++) {
    if (tokens.key(at + 1) === '=' && /^@(stmt|statement)$/i.test(tokens.text(at))) return at + 2;
  }
  return from + 2;
}

/** One literal, or only literals joined by `+`. */
function literalAt(tokens: Tokens, first: number): LiteralSql | undefined {
  let last = first;
  while (tokens.kind(last) === 'string' && tokens.key(last + 1) === '+') last += 2;
  if (tokens.kind(last) !== 'string') return undefined;
  const texts: string[] = [];
  for (let at = first; at <= last; at += 2) texts.push(tokens.sql.slice(insideOf(tokens, at), tokens.end(at) - 1));
  const sql = texts.map((text) => text.replaceAll("''", "'")).join('');
  const offsets = new Int32Array(sql.length);
  for (let at = first, index = 0; at <= last; at += 2) {
    const end = tokens.end(at) - 1;
    for (let offset = insideOf(tokens, at); offset < end; offset += tokens.sql[offset] === "'" ? 2 : 1) {
      offsets[index++] = offset;
    }
  }
  const closingQuote = tokens.end(last) - 1;
  const place = ({ start, end }: Span): Span => ({
    start: offsets[start] ?? closingQuote,
    end: (offsets[end - 1] ?? closingQuote) + (sql[end - 1] === "'" ? 2 : 1),
  });
  return { sql, place };
}

/** The offset after a string's opening quote. */
function insideOf(tokens: Tokens, at: number): number {
  return tokens.sql.indexOf("'", tokens.start(at)) + 1;
}
