// What each task does, as a hash. By these the tasks of a parse-time DAG know that their run has one version.
import { createHash } from 'node:crypto';
import { memoized } from '../../base';
import type { Task } from '../../project';
import { type Entries, flat, type PythonCode } from './python';
import type { Scripts } from './scripts';
import { TEMPLATING } from './task-group';

/** They say when a task runs or who hears of it, and people change them to get a failed run going again. */
const INCIDENTAL = new Set(
  `retries retry_delay max_retry_delay retry_exponential_backoff execution_timeout failure_threshold trigger_rule pool
  pool_slots queue priority_weight depends_on_past owner email email_on_failure email_on_retry doc_md whole_xcom
  inlets outlets lineage includes`.split(/\s+/),
);

export function fingerprintsOf(
  calls: Map<Task, { keywords: Entries }>,
  ofDag: Entries,
  scripts: Scripts,
): Record<string, string> {
  const given = new Map(ofDag);
  const entriesOf = (code?: PythonCode): Entries => (typeof code === 'object' && code.entries) || [];
  const shared = hashOf([
    essential(entriesOf(given.get('default_args'))),
    essential(ofDag.filter(([name]) => TEMPLATING.includes(name) && name !== 'params')),
  ]);
  // The first argument of `Param` is the default. The rest are rules and a description.
  const defaultOf = (param?: PythonCode) => flat((typeof param === 'object' ? param.items[0] : param) ?? '');
  const params = hashOf(entriesOf(given.get('params')).map(([name, param]) => [name, defaultOf(param)]));
  const templates = memoized((names: string[]) => {
    const texts = names.map((name) => scripts.texts.get(name) ?? '');
    return { hash: hashOf([names, texts]), usesParams: texts.some((text) => text.includes('params')) };
  });
  return Object.fromEntries(
    [...calls].map(([task, { keywords }]) => {
      const code = essential(keywords);
      const loaded = templates(scripts.loadable(task));
      const sql = scripts.texts.get(scripts.nameOf(task)) ?? '';
      const usesParams = task.operator || loaded.usesParams || /param/.test(code + sql);
      return [task.id, hashOf([shared, task.operator, code, sql, loaded.hash, usesParams && params])];
    }),
  );
}

const essential = (entries: Entries): string =>
  entries.flatMap(([name, code]) => (code === undefined || INCIDENTAL.has(name) ? [] : `${name}=${flat(code)}`)).join();
const hashOf = (data: unknown): string => createHash('sha256').update(JSON.stringify(data)).digest('hex').slice(0, 16);
