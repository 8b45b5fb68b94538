// What every operator takes, as task keys and `args`.
import { same } from '../../base';
import type { Data } from '../../jinja';
import { type Arguments, isTagged, type Value, type WrittenTask } from '../written';
import type { Context } from './context';
import { docOf } from './dag-keys';
import type { Subject } from './findings';
import { type Keys, keysOf } from './keys';
import { paramsOf } from './params';
import { argumentsOf, assetOf, dataOf, durationOrData, itemsIn, type Place } from './values';

type Convert = (value: Value, place: Place) => Data | undefined;

const assets: Convert = (value, place) => (itemsIn(value) ?? [value]).flatMap((item) => assetOf(item, place) ?? []);

const TASK_KEYS = new Map<string, Convert>([
  ['trigger_rule', dataOf],
  ['retries', dataOf],
  ['retry_delay', durationOrData],
  ['execution_timeout', durationOrData],
  ['owner', dataOf],
  ['email', addresses],
  ['email_on_failure', dataOf],
  ['email_on_retry', dataOf],
  ['depends_on_past', dataOf],
  ['inlets', assets],
  ['outlets', assets],
]);

export function taskSettings(task: WrittenTask, { dag, findings }: Context): { keys: Keys; args: Keys } {
  const subject = findings.task(task.id);
  const isImplied = ([name, value]: [string, Value]): boolean =>
    (name === 'start_date' && isSameDate(value, dag.startDate)) ||
    (name === 'end_date' && isSameDate(value, dag.endDate)) ||
    (name === 'trigger_rule' && !!task.teardown);
  const { doc_md, ...own } = Object.fromEntries(Object.entries(task.settings).filter((entry) => !isImplied(entry)));
  const { keys, args } = settingsOf(own, subject);
  const params = paramsOf(task.params, subject);
  const more = keysOf({
    setup: task.setup,
    teardown: task.teardown && true,
    on_failure_fail_dagrun: task.teardown?.failsRun || undefined,
    params: params.size ? params : undefined,
    doc: typeof doc_md === 'string' && !doc_md.includes('\n') ? doc_md : docOf(doc_md, subject),
  });
  return { keys: new Map([...keys, ...more]), args };
}

export function settingsOf(settings: Arguments, subject: Subject): { keys: Keys; args: Keys } {
  const keys = keysOf(
    [...TASK_KEYS].map(([name, convert]) => {
      const value = settings[name];
      return [name, value == null ? undefined : convert(value, { name, subject })];
    }),
  );
  const others = Object.entries(settings).filter(([name]) => !TASK_KEYS.has(name));
  return { keys, args: argumentsOf(Object.fromEntries(others), subject) };
}

/** Airflow splits a text, and no item of a list. */
function addresses(value: Value, place: Place): Data | undefined {
  if (typeof value !== 'string') return dataOf(itemsIn(value) ?? value, place);
  const all = value.split(/[,;]/).flatMap((address) => address.trim() || []);
  return all.length === 1 ? all[0] : all;
}

/** Two calls of `now()` give two times. */
function isSameDate(own: Value, ofDag: Value): boolean {
  if (!isTagged(own) || !isTagged(ofDag) || own.type !== 'datetime' || ofDag.type !== 'datetime')
    return same(own, ofDag);
  return (own.moving && ofDag.moving) || Date.parse(own.iso) === Date.parse(ofDag.iso);
}
