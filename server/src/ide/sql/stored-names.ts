// After FROM, JOIN, INTO, EXEC and the like: the names that the pipeline and the server's snapshot have.
import type { DataObject } from '../../catalog';
import { effectsOf, nameSiteAt, parse, quotedAsNeeded } from '../../tsql';
import type { Completion, Completions } from '../completion-item';
import { type Known, knownOf } from '../known';
import { type FileOffset, type Snapshot, tasksUsing } from '../snapshot';
import { sqlOf } from '../sql-text';

/** Of more than this, only those that fit what is typed are sent. */
const MOST_NAMES = 300;

interface Candidate {
  /** In lower case. */
  schema: string;
  name: string;
  item(): Completion | undefined;
}

/** Where a name is typed, and what may stand there. */
interface Wanted {
  file: string;
  connId: string;
  /** In lower case, or '' for the connection's own. */
  database: string;
  isProcedure: boolean;
  /** The file's SQL without that name, in lower case. */
  rest: string;
}

/** Those on the same connection: first what the pipeline creates, then what it names, and then the server's others. */
export function storedNames({ pipeline, known }: Snapshot, { file, offset }: FileOffset): Completions | undefined {
  const sql = sqlOf(pipeline, file);
  const site = sql === undefined ? undefined : nameSiteAt(sql, offset);
  if (sql === undefined || !site) return undefined;
  const { span } = site;
  const [{ settings }] = tasksUsing(pipeline, file);
  const before = sql.slice(0, span.start);
  const used = /\buse\b/i.test(before) ? effectsOf(parse(`${before} x`)).effects.at(-1)?.database : undefined;
  const all = candidates(known ?? knownOf(pipeline), {
    file,
    connId: settings.connId,
    database: (used ?? settings.database ?? '').toLowerCase(),
    isProcedure: site.kind === 'procedure',
    rest: (before + sql.slice(span.end)).toLowerCase(),
  });
  const isIncomplete = all.length > MOST_NAMES;
  const items: Completion[] = [];
  for (const candidate of isIncomplete ? fitting(all, sql.slice(span.start, offset)) : all) {
    const item = candidate.item();
    if (item && items.push(item) === MOST_NAMES) break;
  }
  return { span, items, isIncomplete };
}

function candidates({ objects, server }: Known, wanted: Wanted): Candidate[] {
  const { connId, database, isProcedure } = wanted;
  const fits = (kind: string): boolean =>
    isProcedure ? kind === 'procedure' : /table|view|function|synonym/.test(kind);
  const itemOf = (parts: string[], detail?: string): Completion => ({
    label: parts.map(quotedAsNeeded).join('.'),
    kind: isProcedure ? 'function' : 'table',
    detail,
  });
  const [created, named]: [Candidate[], Candidate[]] = [[], []];
  for (const object of objects) {
    const { kind, schema, name, parts, onServer } = object;
    // The snapshot has that one, in its own spelling.
    if (!kind && onServer) continue;
    if (!name || object.connId !== connId || (kind && !fits(kind))) continue;
    const item = (): Completion | undefined => {
      if (!isNamedElsewhere(object, wanted)) return undefined;
      if (!kind && object.mentions.some(({ role }) => role === 'call') !== isProcedure) return undefined;
      const creator = object.uses.find(({ role }) => role === 'create')?.task;
      const isNear = !object.database || object.database === database;
      return itemOf(isNear ? parts.slice(-2) : parts, kind && (creator ? `${kind} of ${creator}` : kind));
    };
    (kind ? created : named).push({ schema, name, item });
  }
  for (const within of server?.databases ?? []) {
    const own = within.database?.toLowerCase() ?? '';
    // After a USE, the connection's own database has no name to reach it by.
    if (within.connection !== connId || (!own && database)) continue;
    for (const { kind, schema, name } of within.entries.values()) {
      if (!fits(kind)) continue;
      const parts = within.database && own !== database ? [within.database, schema, name] : [schema, name];
      named.push({
        schema: schema.toLowerCase(),
        name: name.toLowerCase(),
        item: () => itemOf(parts, `${kind} on the server`),
      });
    }
  }
  return created.concat(named);
}

/** The last check may have seen the name that is being typed, half done. */
function isNamedElsewhere({ kind, name, mentions }: DataObject, { file, rest }: Wanted): boolean {
  if (kind || mentions.some(({ at }) => at.file !== file)) return true;
  return new RegExp(`(?<![\\p{L}\\p{N}_])${name.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')}(?![\\p{L}\\p{N}_])`, 'u').test(
    rest,
  );
}

/** Those whose name begins as typed, and then those that have its letters in order. */
function* fitting(all: Candidate[], typed: string): Generator<Candidate> {
  const [last = '', schema] = typed
    .toLowerCase()
    .replace(/[[\]"]/g, '')
    .split('.')
    .reverse();
  const begins = (one: Candidate): boolean => one.name.startsWith(last) && (!schema || one.schema === schema);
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
