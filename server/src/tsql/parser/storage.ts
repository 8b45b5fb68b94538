// What a table is stored in or loaded through, as named among options that are otherwise passed over.
import type { Name, StorageKind, StorageName } from '../tree';
import { type Cursor, NONE } from './cursor';
import { nameAt } from './names';

const OPTIONS = new Map<string, StorageKind>([
  ['DATA_SOURCE', 'external data source'],
  ['ERRORFILE_DATA_SOURCE', 'external data source'],
  ['FORMATFILE_DATA_SOURCE', 'external data source'],
  ['FILE_FORMAT', 'external file format'],
  ['CREDENTIAL', 'database scoped credential'],
]);

/** Those named from the token `first` up to the current one. */
export function storageSince(p: Cursor, first: number): StorageName[] {
  let found: StorageName[] = NONE;
  for (let at = first + 1; at < p.at; at++) {
    const object = storageAfter(p, at);
    const name = object && nameAt(p, at + 1);
    if (!object || !name) continue;
    if (found === NONE) found = [];
    found.push({ object, name });
  }
  return found;
}

function storageAfter({ tokens }: Cursor, at: number): StorageKind | undefined {
  switch (tokens.key(at)) {
    case '=':
      return OPTIONS.get(tokens.key(at - 1));
    case 'PARTITION':
      return tokens.key(at - 1) === 'AS' ? 'partition function' : undefined;
    case 'ON': {
      // `ON scheme (column)`, but not an index's `ON table (column)`.
      const hasColumn = tokens.isName(at + 1) && tokens.key(at + 2) === '(' && tokens.key(at + 4) === ')';
      const isOfIndex = [at - 1, at - 2].some((before) => /^(INDEX|STATISTICS)$/.test(tokens.key(before)));
      return hasColumn && !isOfIndex ? 'partition scheme' : undefined;
    }
    default:
      return undefined;
  }
}

export function historySince(p: Cursor, first: number): Name | undefined {
  for (let at = first; at < p.at; at++)
    if (p.tokens.key(at) === 'HISTORY_TABLE' && p.tokens.key(at + 1) === '=') return nameAt(p, at + 2);
  return undefined;
}
