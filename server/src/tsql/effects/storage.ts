// What a table is stored in or loaded through. These objects belong to a database, and to no schema.

import { nameAt, unquoted } from '../syntax/names';
import type { TokenRange, Tokens } from '../syntax/tokens';
import type { StorageKind } from '../tree';
import type { EffectRecorder } from './recorder';
import { STORAGE_KINDS } from './script';

type NameListener = Pick<EffectRecorder, 'tokens' | 'need'>;

const OPTIONS = new Map<string, StorageKind>([
  ['DATA_SOURCE', 'external data source'],
  ['ERRORFILE_DATA_SOURCE', 'external data source'],
  ['FORMATFILE_DATA_SOURCE', 'external data source'],
  ['FILE_FORMAT', 'external file format'],
  ['CREDENTIAL', 'database scoped credential'],
]);
const KEYWORDS = STORAGE_KINDS.map((object) => ({ object, words: object.toUpperCase().split(' ') }));

/** The kind that these keywords spell, and the index after them. */
export function storageKindAt(tokens: Tokens, at: number): { object: StorageKind; end: number } | undefined {
  const found = KEYWORDS.find(({ words }) => words.every((word, index) => tokens.key(at + index) === word));
  return found && { object: found.object, end: at + found.words.length };
}

/** Records those that a definition or a bulk load names. */
export function needStorage(recorder: NameListener, { first, end }: TokenRange): void {
  const { tokens } = recorder;
  for (let at = first; at < end; at++) {
    const key = tokens.key(at);
    const option = tokens.key(at + 1) === '=' ? OPTIONS.get(key) : undefined;
    if (option) needOption(recorder, at + 2, option);
    else if (key === 'PARTITION' && tokens.key(at - 1) === 'AS')
      recorder.need(nameAt(tokens, at + 1), 'partition function');
    else if (key === 'ON' && isPartitioning(tokens, first, at))
      recorder.need(nameAt(tokens, at + 1), 'partition scheme');
  }
}

function needOption(recorder: NameListener, at: number, object: StorageKind): void {
  const { tokens } = recorder;
  const isText = tokens.kind(at) === 'string';
  if (!isText && !tokens.isName(at)) return;
  const name = isText ? tokens.text(at).replace(/^N?'|'$/gi, '') : unquoted(tokens, at);
  recorder.need({ parts: [name], first: at, end: at + 1 }, object);
}

/** `ON scheme (column)`, but not an index's `ON table (column)`, nor a join's `ON f(x)`. */
function isPartitioning(tokens: Tokens, first: number, on: number): boolean {
  if (!tokens.isName(on + 1) || tokens.key(on + 2) !== '(' || tokens.key(on + 4) !== ')') return false;
  if ([on - 1, on - 2].some((at) => /^(INDEX|STATISTICS)$/.test(tokens.key(at)))) return false;
  for (let at = on; at > first; at--) {
    if (tokens.key(at) === 'JOIN') return false;
    if (tokens.key(at) === 'ON' && at < on) break;
  }
  return true;
}
