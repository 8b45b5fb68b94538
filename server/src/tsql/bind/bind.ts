// Resolves every name in a script, statement by statement, over the objects that it starts with.
import type { ParsedScript, Query, Statement } from '../tree';
import { Binder, Locals, OutOfSteps } from './binder';
import type { Binding } from './binding';
import { bindChange } from './changes';
import { Database } from './database';
import type { Definition } from './definitions';
import type { Lookup, SqlObject } from './objects';
import { bindQuery } from './queries';
import { newColumn } from './shapes';
import { begin, bindStatements } from './statements';
import { inSchemaOf, storedRows } from './tables';

export interface BindOptions {
  lookup: Lookup;
  /** Without it, only the findings and the objects are kept. */
  records?: boolean;
  /** The temporary tables of a caller, for the body of a routine. */
  temporaries?: SqlObject[];
  /** What the script's one SELECT is stored as. */
  model?: Definition['model'];
  /** That of a USE before the script. */
  database?: string;
}

/** What a history adds to the columns of its SELECT. */
export const HISTORY_COLUMNS = ['valid_from', 'valid_to'];

const NESTED = { query: bindQuery, change: bindChange };

export function bind({ sql, batches }: ParsedScript, options: BindOptions): Binding {
  const { lookup, records = false, temporaries = [], model } = options;
  const database = new Database(lookup);
  database.current = options.database;
  const binder = new Binder(sql, database, records, NESTED, temporaries);
  // A file that sqlcmd brings in may declare anything.
  const runsFiles = sql.includes(':') && /^[ \t]*:r[ \t]/im.test(sql);
  try {
    for (const { statements } of batches) {
      const { cursors } = binder.locals;
      binder.spend(50 * cursors.size);
      binder.locals = new Locals();
      // A cursor with a name may be global, and outlive its batch.
      for (const [name, cursor] of cursors)
        if (!name.startsWith('@')) binder.locals.cursors.set(name, { ...cursor, isSure: false, isOlder: true });
      binder.locals.mayLackDeclarations = runsFiles;
      const [first] = statements;
      if (model && first?.kind === 'query' && statements.length === 1) bindModel(binder, first, model);
      else bindStatements(binder, statements);
    }
    binder.binding.objects = database.changed();
  } catch (thrown) {
    if (!(thrown instanceof OutOfSteps)) throw thrown;
    binder.binding.unbound = binder.statement;
  }
  return binder.binding;
}

function bindModel(
  binder: Binder,
  query: Query & Statement,
  { parts, kind, way }: NonNullable<BindOptions['model']>,
): void {
  begin(binder, query);
  const rows = inSchemaOf(binder, parts, () => bindQuery(binder, query, undefined));
  const stored = storedRows(binder, binder.database.at(parts).home, kind, rows, query);
  for (const name of way === 'history' ? HISTORY_COLUMNS : [])
    stored.columns.push(newColumn({ text: name, key: name }, { name: 'datetime2', sizes: [6] }, stored.home));
  binder.database.set(stored);
}
