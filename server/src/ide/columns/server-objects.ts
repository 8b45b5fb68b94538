// What a rename means for the server: the objects that only it has, and the statement that it needs.
import type { FileSpan } from '../../base';
import { addressIn, type Entry, SNAPSHOT, snapshotOf } from '../../catalog';
import { lineageOf } from '../../lineage';
import type { Task } from '../../project';
import { type Home, literal, quotedAsNeeded } from '../../tsql';
import type { Doubt } from './doubts/doubt';
import type { Search } from './search';

/** The line of the snapshot that has an object's column or parameter. */
export function placeInSnapshot({ pipeline, key }: Search, home: Home, task: Task): FileSpan | undefined {
  const snapshot = snapshotOf(pipeline);
  const [name = '', schema = '', database = '', server] = home.parts.toReversed();
  const entry = home.kind === 'stored' && snapshot?.entryAt(task.settings.connId, { server, database, schema, name });
  if (!snapshot || !entry) return undefined;
  const { columns = [], parameters = [] } = entry.described ?? {};
  const own = [...columns, ...parameters].find((one) => one.name.toLowerCase() === key);
  if (!own) return undefined;
  const { span } = snapshot.placeOf(entry);
  const [text, quoted] = [pipeline.text(SNAPSHOT) ?? '', JSON.stringify(own.name)];
  const names = /"name":\s*("(?:[^"\\]|\\.)*")/g;
  names.lastIndex = span.end;
  for (const { 0: whole, 1: written, index } of text.matchAll(names)) {
    const end = index + whole.length - 1;
    if (written === quoted) return { file: SNAPSHOT, span: { start: end - quoted.length + 2, end } };
  }
  return { file: SNAPSHOT, span };
}

/** The snapshot tells which tables a view or routine uses, but holds none of its text. */
export function usersOnServer({ pipeline, schema }: Search, home: Home, task: Task): Doubt[] {
  const snapshot = snapshotOf(pipeline);
  if (!snapshot) return [];
  const lookup = schema.lookupFor(task);
  const meaningOf = (entry: Entry, written: string): string[] => {
    const { server, database, schema: own, name } = addressIn(entry, written);
    return (own ? [own] : [entry.schema, 'dbo']).map((one) => {
      const object = lookup([...(server ? [server] : []), database, one, name], '', true);
      return (object.target ? lookup(object.target, database, true) : object).home.id;
    });
  };
  const inFolder = new Set(
    lineageOf(pipeline).objects.flatMap((object) =>
      object.mentions.some(({ role }) => role === 'create') ? schema.idOf(object) : [],
    ),
  );
  const databases = snapshot.databases.filter(({ connection }) => connection === task.settings.connId);
  return databases
    .flatMap(({ entries }) => [...entries.values()])
    .flatMap((entry): Doubt[] => {
      const { uses = [], target } = entry.described ?? {};
      const names = uses.flatMap(({ action, name }) => (action === 'truncate' || action === 'drop' ? [] : name));
      if (entry.kind === 'trigger' && target) names.push(target);
      if (
        !names.some((name) => meaningOf(entry, name).includes(home.id)) ||
        meaningOf(entry, entry.key).some((id) => inFolder.has(id))
      )
        return [];
      const why = `lists the ${entry.kind} ${entry.key}, which uses ${home.label} and is only on the server. Add its definition to the folder first`;
      return [{ at: snapshot.placeOf(entry), why }];
    });
}

/** Of several tables, one may be another's history, which the server renames with it, or exist only during a run. */
export function renamingSql(tables: Home[], from: string, to: string): string {
  const statements = tables.map(({ parts }) => {
    const database = parts.at(-3) ? `${quotedAsNeeded(parts.at(-3) ?? '')}.` : '';
    const table = parts.slice(-2).map(quotedAsNeeded).join('.');
    const guard = tables.length > 1 ? `IF COL_LENGTH(${literal(database + table)}, ${literal(from)}) IS NOT NULL ` : '';
    const column = literal(`${table}.${quotedAsNeeded(from)}`);
    return `${guard}EXEC ${database && `${database}sys.`}sp_rename ${column}, ${literal(to)}, 'COLUMN';`;
  });
  return statements.join('\n');
}
