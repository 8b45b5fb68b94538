import { type Diagnostic, type FileSpan, groupBy, weaklyMemoized } from '../base';
import { readParams } from './params';
import { durationSeconds, type TaskKeys } from './schema/keys';
import type { Param, TaskSettings } from './settings';
import type { KeyPath, YamlText } from './yaml/text';
import type { Validated } from './yaml/validate';

/** One place that gives a task settings: `defaults`, a folder, a header or an entry of `tasks`. */
export interface Layer {
  keys: TaskKeys;
  yaml: YamlText;
  path: KeyPath;
  params: Map<string, Param>;
  /** What is wrong in it. */
  diagnostics: Diagnostic[];
}

/** By the first two steps of their paths, as those of an entry of `tasks` are. */
const problemsByEntry = weaklyMemoized((problems: Validated<unknown>['problems']) =>
  groupBy(problems, ({ path }) => entryKey(path)),
);

function entryKey(path: KeyPath): string {
  return path.slice(0, 2).join('\n');
}

export function layerAt({ yaml, problems }: Validated<unknown>, path: KeyPath, keys: TaskKeys): Layer {
  const diagnostics = (path.length < 2 ? problems : (problemsByEntry(problems).get(entryKey(path)) ?? []))
    .filter((problem) => path.every((step, index) => problem.path[index] === step))
    .map((problem) => problem.diagnostic);
  return { keys, yaml, path, params: readParams(yaml, [...path, 'params'], diagnostics), diagnostics };
}

/** Each makes a task something more than plain SQL, and a task has only one. */
export const KIND_KEYS = ['materialize', 'check', 'branch', 'operator'] as const;

export function kindKeysOf(keys: TaskKeys): (typeof KIND_KEYS)[number][] {
  return KIND_KEYS.filter((key) => keys[key] !== undefined && keys[key] !== 'none');
}

export function isInherited({ path }: Layer): boolean {
  return path[0] === 'defaults' || path[0] === 'folders';
}

/** Layers go from the farthest to the nearest, which wins. A folder's tasks with no keys of their own share both. */
export const mergedKeys = weaklyMemoized((layers: Layer[]): Readonly<TaskKeys> => {
  const merged: TaskKeys = {};
  for (const { keys } of layers) {
    if (kindKeysOf(keys).length) for (const key of KIND_KEYS) delete merged[key];
    Object.assign(merged, keys);
  }
  return merged;
});

export function taskSettings(keys: TaskKeys): TaskSettings {
  const seconds = (duration?: string): number | undefined => (duration ? durationSeconds(duration) : undefined);
  return {
    connId: keys.conn_id ?? 'mssql_default',
    database: keys.database,
    dateFormat: keys.dateformat,
    triggerRule: keys.trigger_rule ?? 'all_success',
    retries: keys.retries,
    retryDelay: seconds(keys.retry_delay),
    executionTimeout: seconds(keys.execution_timeout),
    failureThreshold: keys.failure_threshold,
    owner: keys.owner,
    email: keys.email,
    emailOnFailure: keys.email_on_failure,
    emailOnRetry: keys.email_on_retry,
    dependsOnPast: keys.depends_on_past,
    doc: keys.doc,
  };
}

/** Where the nearest layer that has a key writes its value, or one item of that. */
export function settingIn(layers: Layer[], key: keyof TaskKeys, index?: number): FileSpan | undefined {
  const layer = layers.findLast((one) => one.keys[key] !== undefined);
  return index === undefined
    ? layer?.yaml.valueAt([...layer.path, key])
    : layer?.yaml.itemAt([...layer.path, key], index);
}
