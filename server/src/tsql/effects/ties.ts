// How a table's definition ties it to other tables: foreign keys, and the history of a temporal table.
import { nameAt, type ObjectName } from '../syntax/names';
import type { Statement } from '../syntax/statements';
import type { Tokens } from '../syntax/tokens';
import type { EffectRecorder } from './recorder';
import type { Tie } from './script';

/** The foreign key of `child` whose REFERENCES clause goes on at `at`, after the parent's name. */
export function foreignKeyAt(tokens: Tokens, at: number, child: ObjectName): Tie {
  const tie: Tie = { kind: 'foreign key', table: child.parts, passes: {} };
  let on = tokens.key(at) === '(' ? tokens.after(at) : at;
  while (tokens.key(on) === 'ON' && /^(DELETE|UPDATE)$/.test(tokens.key(on + 1))) {
    const event = tokens.key(on + 1) === 'DELETE' ? 'delete' : 'update';
    const action = tokens.key(on + 2);
    if (action !== 'NO') tie.passes[event] = action === 'CASCADE' ? event : 'update';
    on += action === 'CASCADE' ? 3 : 4;
  }
  return tie;
}

/** The server creates the table of `HISTORY_TABLE = name` if it is missing. */
export function scanHistoryTable(recorder: EffectRecorder, statement: Statement, table: ObjectName): void {
  const { tokens, context } = recorder;
  for (let at = table.end; at < statement.end; at++) {
    if (tokens.key(at) !== 'HISTORY_TABLE' || tokens.key(at + 1) !== '=') continue;
    context.conditional = true;
    const history = recorder.create(nameAt(tokens, at + 2), 'table', statement);
    if (!history) return;
    history.implied = true;
    history.tie = { kind: 'history', table: table.parts, passes: { delete: 'insert', update: 'insert' } };
  }
}
