import type { Span } from '../base';
import type { Effect } from './effects/script';
import { effectsOf } from './effects/statements';
import { parse } from './parser/parse';
import { type Batch, batchesOf } from './syntax/batches';
import { eachRegion, type Region } from './syntax/regions';
import { endOf, Tokens } from './syntax/tokens';

export interface NameSite {
  /** A `table` may also be a view, a synonym or a table function. */
  kind: 'table' | 'procedure';
  /** What is typed of the name, all its parts, on both sides of the cursor. It is empty if nothing is. */
  span: Span;
}

const PLACEHOLDER = ' [any].[name]';
const REST_OF_QUOTED = /[^\]"[\r\n]*[\]"]/y;

/** Whether a table or a procedure is named at `offset`, which is so if a name put there would be read as one. */
export function nameSiteAt(sql: string, offset: number): NameSite | undefined {
  let batch: Batch | undefined;
  for (const next of batchesOf(sql)) if (next.start <= offset) batch = next;
  if (!batch || offset > batch.start + batch.text.length) return undefined;
  const before = sql.slice(batch.start, offset);
  let region: Region | undefined;
  for (region of eachRegion(before));
  const inRegion = region?.end === before.length && (!region.closed || region.kind === 'lineComment');
  if (inRegion && region?.kind !== 'bracket' && region?.kind !== 'quoted') return undefined;
  const tokens = new Tokens(before);
  const first = firstOfName(tokens);
  if (first === 0 || tokens.text(first).startsWith('#')) return undefined;
  const start = tokens.start(first);
  const effect = effectsOf(parse(before.slice(0, start) + PLACEHOLDER)).effects.at(-1);
  const kind = effect?.span.start === start + 1 ? kindOf(effect) : undefined;
  const restOfName = /(?:[\p{L}\p{M}\p{N}_$#.]|(?<=\.)\[[^\][\r\n]*\]){0,600}/uy;
  const afterQuotes = (inRegion && endOf(REST_OF_QUOTED, sql, offset)) || offset;
  const end = endOf(restOfName, sql, afterQuotes) ?? afterQuotes;
  return kind && { kind, span: { start: batch.start + start, end } };
}

/** The first of the touching words and dots that the text ends with. */
function firstOfName(tokens: Tokens): number {
  let first = tokens.length;
  while (first > 0 && tokens.end(first - 1) === tokens.start(first)) {
    const isPart = ['word', 'reserved', 'quoted', 'unclosed'].includes(tokens.kind(first - 1));
    const needsDot = first < tokens.length && tokens.key(first) !== '.';
    if (tokens.key(first - 1) !== '.' && (needsDot || !isPart)) break;
    first--;
  }
  return first;
}

function kindOf(effect: Effect): NameSite['kind'] | undefined {
  if (effect.kind === 'read') return 'table';
  if (effect.kind === 'call') return 'procedure';
  if (effect.kind === 'create' && !effect.alters) return undefined;
  if (effect.object === 'procedure') return 'procedure';
  return [undefined, 'table', 'view', 'function'].includes(effect.object) ? 'table' : undefined;
}
