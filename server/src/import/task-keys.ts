// An operator's keyword arguments, or a DAG's `default_args`, as task keys.

import { argumentsOf, type PythonExpression } from './python-parser';
import type { Report } from './rows';
import { dataOf, durationOf } from './template';
import { refusalOf } from './validation';

export type Keys = Record<string, unknown>;

const DURATIONS = new Set(['retry_delay', 'execution_timeout']);
const SAME_NAME = new Set(
  'retries trigger_rule owner email email_on_failure email_on_retry depends_on_past'.split(' '),
);

/** What has no task key goes in `args`, as far as the task takes it. `operator` is a task's own, if it isn't ours. */
export function taskKeysOf(
  keywords: Iterable<[string, PythonExpression]>,
  operator: string | undefined,
  report: Report,
): Keys {
  const keys: Keys = operator ? { operator } : {};
  for (const [name, expression] of keywords) {
    if (name === 'params') {
      keys.params = paramsOf(expression, report);
      continue;
    }
    const key = name === 'doc_md' ? 'doc' : name;
    const isTaskKey = SAME_NAME.has(key) || DURATIONS.has(key) || key === 'doc' || (key === 'database' && !operator);
    const rule = /^(?:\w+\.)*TriggerRule\.(\w+)$/.exec(expression.source)?.[1]?.toLowerCase();
    const value = DURATIONS.has(key) ? durationOf(expression) : (rule ?? dataOf(expression));
    if (isTaskKey && expression.source === 'None') continue;
    const added = isTaskKey ? { [key]: value } : { args: { [key]: value } };
    const task = operator ? { operator, ...added } : { sql: 'SELECT 1', ...added };
    if (value === undefined || refusalOf({ tasks: { task } })) report(notCarried(name));
    else if (isTaskKey) keys[key] = value;
    else keys.args = { ...(keys.args as Keys), [key]: value };
  }
  return keys;
}

/** Each is a literal, or a `Param` of literals. */
export function paramsOf(expression: PythonExpression, report: Report): Keys {
  if (expression.kind !== 'dict') {
    report(notCarried('params'));
    return {};
  }
  const carried = [...expression.entries].flatMap(([name, written]) => {
    const value = declarationOf(written);
    if (value !== undefined && !refusalOf({ params: { [name]: value } })) return [[name, value]];
    report(notCarried(`param ${name}`));
    return [];
  });
  return Object.fromEntries(carried);
}

/** The value is not shown, since it may be a secret. */
export function notCarried(name: string): string {
  return `Its ${name} is not carried over.`;
}

function declarationOf(written: PythonExpression): unknown {
  const { source } = written;
  // A bare mapping could be read as keywords.
  if (written.kind === 'dict') return dataOf({ source, kind: 'dict', entries: new Map([['default', written]]) });
  if (written.kind !== 'call') return dataOf(written);
  if (!/(^|\.)Param$/.test(written.name)) return undefined;
  return dataOf({ source, kind: 'dict', entries: argumentsOf(written, ['default', 'description']) });
}
