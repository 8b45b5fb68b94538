// After FROM, JOIN, INTO, EXEC and the like: the names that the pipeline and the server's snapshot have.
import { databaseInGraph } from '../../project';
import { effectsOf, nameSiteAt, parse, quotedAsNeeded } from '../../tsql';
import type { Completion, Completions } from '../completion-item';
import { type ObjectName, objectNamesOf } from '../object-names';
import { type FileOffset, type Snapshot, tasksUsing } from '../snapshot';
import { sqlOf } from '../sql-text';

/** Of more than this, only those that fit what is typed are sent. */
const MOST_NAMES = 300;

/** Those on the same connection. */
export function storedNames({ pipeline, known }: Snapshot, { file, offset }: FileOffset): Completions | undefined {
  const sql = sqlOf(pipeline, file);
  const site = sql === undefined ? undefined : nameSiteAt(sql, offset);
  if (sql === undefined || !site) return undefined;
  const { span } = site;
  const [task] = tasksUsing(pipeline, file);
  const { settings } = task;
  const before = sql.slice(0, span.start);
  const used = /\buse\b/i.test(before) ? effectsOf(parse(`${before} x`)).effects.at(-1)?.database : undefined;
  const database = (used ?? databaseInGraph(task)).toLowerCase();
  const isProcedure = site.kind === 'procedure';
  const all = (known?.names ?? objectNamesOf(pipeline)).filter(
    (one) =>
      one.connId === settings.connId &&
      one.isProcedure === isProcedure &&
      // After a USE, the connection's own database has no name to reach it by.
      !(one.isOnServer && database && !one.database),
  );
  const rest = (before + sql.slice(span.end)).toLowerCase();
  const isIncomplete = all.length > MOST_NAMES;
  const items: Completion[] = [];
  for (const one of isIncomplete ? fitting(all, sql.slice(span.start, offset)) : all) {
    // The last check may have seen the name that is being typed, half done.
    if (one.onlyIn === file && !hasWord(rest, one.name)) continue;
    const parts = !one.database || one.database === database ? one.parts.slice(-2) : one.parts;
    const label = parts.map(quotedAsNeeded).join('.');
    if (items.push({ label, kind: isProcedure ? 'function' : 'table', detail: one.detail }) === MOST_NAMES) break;
  }
  return { span, items, isIncomplete };
}

function hasWord(text: string, word: string): boolean {
  const escaped = word.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return new RegExp(`(?<![\\p{L}\\p{N}_])${escaped}(?![\\p{L}\\p{N}_])`, 'u').test(text);
}

/** Those whose name begins as typed, and then those that have its letters in order. */
function* fitting(all: ObjectName[], typed: string): Generator<ObjectName> {
  const [last = '', schema] = typed
    .toLowerCase()
    .replace(/[[\]"]/g, '')
    .split('.')
    .reverse();
  const begins = (one: ObjectName): boolean => one.name.startsWith(last) && (!schema || one.schema === schema);
  for (const one of all) if (begins(one)) yield one;
  const letters = (schema ?? '') + last;
  for (const one of all) if (!begins(one) && hasInOrder(one.schema + one.name, letters)) yield one;
}

function hasInOrder(text: string, letters: string): boolean {
  let next = 0;
  for (const letter of letters) {
    next = text.indexOf(letter, next) + 1;
    if (!next) return false;
  }
  return true;
}
