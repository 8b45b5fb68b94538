// From a script's text to its tree, a batch at a time.
import { attached } from '../../base';
import { PARSE_LIMITS } from '../limits';
import { batchesOf } from '../syntax/batches';
import { Tokens } from '../syntax/tokens';
import type { ParsedScript, SyntaxFault } from '../tree';
import { change } from './changes';
import { Cursor, type Rules } from './cursor';
import { enclosedQuery, query } from './queries';
import { statementList } from './statements';

const RULES: Rules = { query, enclosedQuery, change, routineBody };

/** It takes any text, and never throws. */
export function parse(sql: string): ParsedScript {
  const script: ParsedScript = { sql, batches: [], errors: [], unread: undefined };
  let room: number = PARSE_LIMITS.size;
  for (const { text, start, repeat } of batchesOf(sql)) {
    const p = new Cursor(passingTokens(text), start, script, RULES, room);
    p.spend(6);
    script.batches.push({ start, end: start + text.length, statements: statementList(p, 'batch'), repeat });
    if (p.tokens.isCut) script.unread ??= p.spanOf(p.tokens.length - 1);
    for (const error of errorsOf(p)) if (script.errors.length < PARSE_LIMITS.errors) script.errors.push(error);
    if (script.unread) break;
    room = p.room;
  }
  return script;
}

/** The same, kept as long as the rendering is. */
export const parsed: (rendering: { sql: string }) => ParsedScript = attached(({ sql }) => parse(sql));

const LONGEST_KEPT = 100_000;
let lastTokens: Tokens | undefined;

/** They are good until the next call: using their memory again is faster than getting more. */
function passingTokens(sql: string): Tokens {
  if (sql.length > LONGEST_KEPT) return new Tokens(sql);
  lastTokens = new Tokens(sql, lastTokens);
  return lastTokens;
}

function routineBody(p: Cursor) {
  p.inDoubt = p.broken;
  p.blocksInDoubt ||= p.broken;
  return statementList(p, 'routine');
}

function errorsOf(p: Cursor): SyntaxFault[] {
  const { tokens, errors } = p;
  if (tokens.isCut) return [];
  if (errors.length > 1) errors.sort((one, other) => one.start - other.start);
  const last = tokens.length - 1;
  if (tokens.openComment === undefined && tokens.kind(last) !== 'unclosed') return errors;
  const opener = tokens.openComment ?? unclosedQuoteAt(p);
  const start = p.offset + opener;
  // What the rest of the batch lacks, or seems to have, comes of the same slip.
  const boundary =
    p.script.batches.at(-1)?.statements.findLast((statement) => statement.start <= start)?.start ?? start;
  const earlier = errors.filter(({ end }) => end <= boundary);
  if (tokens.hasUnknown) return earlier;
  const mark =
    tokens.openComment === undefined ? (/['"[]/.exec(tokens.sql.slice(opener, opener + 2))?.[0] ?? "'") : '/*';
  const [what, closer] =
    mark === '/*' ? ['comment', '*/'] : mark === "'" ? ['string', "'"] : ['name', mark === '[' ? ']' : '"'];
  const advice = mark === "'" ? " A quote inside a string is written twice: ''." : '';
  const end = tokens.sql.indexOf(mark, opener) + mark.length + p.offset;
  return [
    ...earlier,
    { code: 'sql-syntax', start, end, message: `This ${what} is never closed. Add its ${closer}.${advice}` },
  ];
}

/** A missing quote turns all later strings inside out, so the slip is most likely in the last one before an error. */
function unclosedQuoteAt({ tokens, errors, offset }: Cursor): number {
  const last = tokens.length - 1;
  let suspect = last;
  for (let at = 0; at < last; at++) {
    if (tokens.kind(at) !== 'string') continue;
    const touchesWord = tokens.end(at) === tokens.start(at + 1) && tokens.kind(at + 1) !== 'mark';
    if (touchesWord || (tokens.text(at).includes('\n') && tokens.start(at) + offset < (errors[0]?.start ?? 0)))
      suspect = at;
    if (touchesWord) break;
  }
  return tokens.start(suspect);
}
