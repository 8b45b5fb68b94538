// Moves what most tasks have in common to `defaults`.
import { groupBy } from '../../base';
import { type Data, dataToJson } from '../../jinja';
import { type Keys, keysAt } from './keys';

/** `takes`: whether a default of that name would reach it. Undefined where that is not known. */
export interface Entry {
  keys: Keys;
  takes(name: string): boolean | undefined;
}

const SHARED_KEYS = `conn_id database transaction xcom placeholders owner email email_on_failure email_on_retry
  depends_on_past retries retry_delay execution_timeout`.split(/\s+/);

/**
 * Changes the entries. `unset` has what a task that lacks a key or an argument must say to go without the default, and
 * only arguments that it names are shared.
 */
export function hoistDefaults(entries: Entry[], unset: { keys: Keys; args: Keys }): Keys {
  const defaults: Keys = new Map();
  for (const name of SHARED_KEYS) {
    if (entries.some(({ takes }) => takes(name) === undefined)) continue;
    const takers = entries.filter(({ takes }) => takes(name)).map(({ keys }) => keys);
    hoist(name, takers, unset.keys.get(name), defaults);
  }
  const args: Keys = new Map();
  const ownArgs = entries.map(({ keys }) => keysAt(keys, 'args'));
  for (const [name, value] of unset.args) hoist(name, ownArgs, value, args);
  for (const [index, { keys }] of entries.entries()) {
    const own = ownArgs[index];
    keys.delete('args');
    if (own?.size) keys.set('args', own);
  }
  return args.size ? defaults.set('args', args) : defaults;
}

function hoist(name: string, holders: Keys[], unset: Data | undefined, defaults: Keys): void {
  const having = holders.filter((keys) => keys.has(name));
  const lacking = holders.filter((keys) => !keys.has(name));
  const [commonest] = [...groupBy(having, (keys) => dataToJson(keys.get(name) ?? null)).values()].sort(
    (a, b) => b.length - a.length,
  );
  if (!commonest || commonest.length <= lacking.length + 1 || (lacking.length && unset === undefined)) return;
  defaults.set(name, commonest[0].get(name) ?? null);
  for (const keys of commonest) keys.delete(name);
  for (const keys of lacking) keys.set(name, unset ?? null);
}
