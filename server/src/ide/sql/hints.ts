// Before each value of an INSERT, the column that it goes into.
import { append, groupBy, type Span } from '../../base';
import { type Node, pieceAt, sourceOf } from '../../jinja';
import type { Pipeline } from '../../project';
import type { Expression, Query, RowSource, SelectItem, Star, Values } from '../../tsql';
import { touches } from '../cursor';
import { type Hint, shortened } from '../hints';
import { type Snapshot, tasksUsing } from '../snapshot';
import { type Bound, boundFile } from './bound';
import { isNamed } from './names';

const LABEL_LENGTH = 48;
const SILENT_TAGS = new Set<Node['kind']>(['macro', 'import', 'from', 'set']);

/** The columns that one place of a rendering fills, and whether the values there have their names already. */
interface Filled {
  offset: number;
  columns: string;
  isObvious: boolean;
}

/** One value of a row. */
interface Slot {
  start: number;
  /** The key of the name that it goes by. */
  key: string | undefined;
  /** It may be any number of values. */
  isUnsure: boolean;
}

/** Jinja branches that disagree are all named, as are the columns of a `*` or of a loop. */
export function columnHints(snapshot: Snapshot, file: string, range: Span): Hint[] {
  if (!mayInsert(snapshot.pipeline, file)) return [];
  const filled = boundFile(snapshot, file).flatMap((bound) => filledIn(bound, file, range));
  return [...groupBy(filled, ({ offset }) => offset)]
    .filter(([, all]) => !all.every(({ isObvious }) => isObvious))
    .sort(([a], [b]) => a - b)
    .map(([offset, all]) => {
      const whole = [...new Set(all.map(({ columns }) => columns))].join(' | ');
      const label = shortened(whole.replace(/\s+/g, ' '), LABEL_LENGTH);
      return { offset, label: `${label}:`, ...(label !== whole && { tooltip: whole }) };
    });
}

/** Other files, such as one of macros that many tasks import, need no binding for their hints. */
function mayInsert(pipeline: Pipeline, file: string): boolean {
  const prints = (node: Node) => (node.kind === 'text' ? /\S/.test(node.text) : !SILENT_TAGS.has(node.kind));
  if (!pipeline.template(file)?.body.some(prints)) return false;
  const templates = tasksUsing(pipeline, file).flatMap(({ templatePath }) => pipeline.loadedWith(templatePath));
  return templates.some((path) => /insert/i.test(pipeline.template(path)?.text ?? ''));
}

function filledIn({ rendering: { pieces }, binding }: Bound, file: string, range: Span): Filled[] {
  const stars = new Map(binding.stars.map(({ star, sources }) => [star, sources]));
  const byOffset = new Map<number, { name: string; isObvious: boolean }[]>();
  for (const { start, rows, columns } of binding.inserts) {
    const opening = pieceAt(pieces, start);
    for (const row of rowsOf(rows)) {
      const slots = row.flatMap((item) => slotsOf(item, stars));
      for (const [index, slot] of slots.entries()) {
        const column = columns[index];
        // What isn't known is taken for one value only if the count then comes out right.
        if (slots.length !== columns.length && (slot.isUnsure || !column || column.doubt === 'maybe')) break;
        const at = sourceOf(pieces, slot.start);
        if (!column || !isNamed(column) || at?.file !== file || !touches(range, at.offset) || slot.key === '') continue;
        // One tag prints the whole statement.
        if (!opening?.verbatim && opening === pieceAt(pieces, slot.start)) continue;
        append(byOffset, at.offset, { name: column.name, isObvious: slot.key === column.key });
      }
    }
  }
  return Array.from(byOffset, ([offset, all]) => ({
    offset,
    columns: [...new Set(all.map(({ name }) => name))].join(', '),
    isObvious: all.every(({ isObvious }) => isObvious),
  }));
}

/** Each row of VALUES, or each select list of a UNION. FOR XML and FOR JSON make one value of theirs. */
function rowsOf(rows: Query | Values): (SelectItem | Expression)[][] {
  if (rows.kind === 'values') return rows.rows.map(({ values }) => values);
  return rows.format ? [] : rows.arms.flatMap((arm) => (arm.kind === 'query' ? rowsOf(arm) : [arm.items]));
}

/** What isn't typed yet, and a `*` whose columns aren't known, have the key '', and get no hint. */
function slotsOf(item: SelectItem | Expression, stars: Map<Star, RowSource[]>): Slot[] {
  const { start } = item;
  if (item.kind === 'star') {
    return (stars.get(item) ?? []).flatMap(({ open, columns }) =>
      open
        ? { start, key: '', isUnsure: true }
        : columns.map(({ key, doubt }) => ({ start, key: key || undefined, isUnsure: !!doubt })),
    );
  }
  const [value, alias] = item.kind === 'value' ? [item.value, item.alias] : [item];
  const key = alias?.key ?? (value.kind === 'column' ? value.parts.at(-1)?.key : undefined);
  return [{ start, key: value.kind === 'missing' ? '' : key, isUnsure: value.kind === 'unknown' && !alias }];
}
