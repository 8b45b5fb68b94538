// The strings that are sure to name a column or a temporary table, as in sp_rename, COL_LENGTH and OBJECT_ID.
import type { Span } from '../../base';
import {
  type Execute,
  eachChild,
  eachRegion,
  isStatement,
  nameParts,
  pathAt,
  renameIn,
  type TreeNode,
} from '../../tsql';
import type { Reading } from './reading';
import type { Found, Search } from './search';
import { holds, wordFinder } from './words';

/** Its span holds any brackets. `isPart`: it is read as a part of a dotted name, and so may need them. */
export interface NameInString extends Span {
  isPart: boolean;
}

/** A string that has the word. `path` leads to it from its own statement. */
interface Literal extends Span {
  text: string;
  path: TreeNode[];
}

const TAKES_COLUMN = /^(col_length|columnproperty)$/;
const TAKES_TABLE = /^(object_id|col_length|ident_(current|seed|incr))$/;
export const READS_CATALOG = /\b(sys\W{1,3}\w*columns|syscolumns|information_schema|col_name|\w+extendedproperty)\b/i;

export function namesInStrings(search: Search, found: Found, reading: Reading): NameInString[] {
  return literalsIn(search, found, reading).flatMap((literal) => nameIn(search, found, reading, literal) ?? []);
}

/** Those of the tables and procedures that the found entities are, or belong to. */
export function tableNames({ word }: Search, { entities }: Found) {
  const names = new Set(
    [...entities].flatMap(({ home }) => (home && home.kind !== 'variable' ? home.parts.slice(-1) : [])),
  );
  return [...[...names].map(wordFinder), ...([...entities].some(({ kind }) => kind === 'table') ? [word] : [])];
}

export function literalsIn(search: Search, { entities }: Found, reading: Reading): Literal[] {
  const { rendering, script, uses } = reading;
  if (![...entities].some(({ home, kind }) => home || kind === 'table') || !search.word.isIn(rendering.sql)) return [];
  const literals: Literal[] = [];
  for (const { kind, start, end } of eachRegion(rendering.sql)) {
    const text = rendering.sql.slice(start + 1, end - 1).replaceAll("''", "'");
    if (kind !== 'string' || !search.word.isIn(text) || uses.some((use) => holds(use, { start, end }))) continue;
    const path = pathAt(script, start + 1);
    literals.push({ start, end, text, path: path.slice(Math.max(0, path.findLastIndex(isStatement))) });
  }
  return literals;
}

export function nameIn(search: Search, found: Found, reading: Reading, literal: Literal): NameInString | undefined {
  const { key } = search;
  const { path, text, start, end } = literal;
  const whole = text.toLowerCase() === key ? { start: start + 1, end: end - 1, isPart: false } : undefined;
  const call = path.at(-2);
  const [called, [first, second] = []] = call?.kind === 'call' ? [call.name.parts.at(-1)?.key ?? '', call.args] : [''];
  if (key.startsWith('#')) {
    const isOurs = found.entities.has(reading.entities.named(key, start));
    return isOurs && TAKES_TABLE.test(called) && first && holds(first, literal)
      ? lastPart(search, reading, literal)
      : undefined;
  }
  if (key.startsWith('@')) return undefined;
  if (TAKES_COLUMN.test(called) && first)
    return second && holds(second, literal) && tablesNamed(found, reading, first).ours ? whole : undefined;
  const execute = path.findLast((node): node is Execute => node.kind === 'execute');
  const rename = execute && renameIn(reading.rendering.sql, execute);
  if (rename && rename.kind !== 'unknown') {
    const table = rename.kind === 'column' ? rename.table : rename.from.slice(0, -1);
    if (!table.length || !isOurs(found, reading, table, start)) return undefined;
    return whole ?? lastPart(search, reading, literal);
  }
  // As in `FROM sys.columns WHERE object_id = OBJECT_ID('dw.Orders') AND name = 'Amount'`.
  const around = execute ?? path.find((node) => node.kind === 'query');
  if (!whole || !around || !READS_CATALOG.test(textOf(reading, around))) return undefined;
  const { ours, others } = tablesNamed(found, reading, around);
  const mayBeTable = tableNames(search, found).some((name) => name.isIn(text));
  return ours && !others && !mayBeTable ? whole : undefined;
}

function lastPart({ key, word }: Search, { rendering: { sql } }: Reading, literal: Literal): NameInString | undefined {
  const last =
    nameParts(literal.text)?.at(-1)?.toLowerCase() === key &&
    word.spansIn(sql.slice(literal.start, literal.end)).at(-1);
  if (!last) return undefined;
  const quotes = Number(/["[]/.test(sql[literal.start + last.start - 1] ?? ''));
  return { start: literal.start + last.start - quotes, end: literal.start + last.end + quotes, isPart: true };
}

/** How many of a node's own strings name a table of the search, and how many another. One string may be another's schema. */
export function tablesNamed(found: Found, reading: Reading, node: TreeNode): { ours: number; others: number } {
  const names: string[][] = [];
  const visit = (one: TreeNode): void => {
    const parts =
      one.kind === 'string' &&
      nameParts(
        textOf(reading, one)
          .replace(/^N?'|'$/gi, '')
          .replaceAll("''", "'"),
      );
    if (parts) names.push(parts);
    eachChild(one, (child) => isStatement(child) || visit(child));
  };
  visit(node);
  const words = [...new Set(names.flatMap((parts) => (parts.length === 1 ? parts : [])))];
  const homes = [...found.entities].flatMap(({ home }) => home ?? []);
  const counts = { ours: 0, others: 0 };
  for (const parts of names) {
    const isLike = homes.some((home) => home.parts.at(-1)?.toLowerCase() === parts.at(-1)?.toLowerCase());
    const qualified = isLike && parts.length === 1 ? words.map((schema) => [schema, ...parts]) : [];
    const known = qualified.find(
      (name) => reading.objectNamed(name, node.start).kind || isOurs(found, reading, name, node.start),
    );
    if (isOurs(found, reading, known ?? parts, node.start)) counts.ours++;
    else if (known || (parts.length > 1 && reading.objectNamed(parts, node.start).kind)) counts.others++;
  }
  return counts;
}

function isOurs({ entities }: Found, reading: Reading, parts: string[], offset: number): boolean {
  return entities.has(reading.entities.within(reading.objectNamed(parts, offset).home, offset));
}

export function textOf({ rendering }: Reading, { start, end }: Span): string {
  return rendering.sql.slice(start, end);
}
