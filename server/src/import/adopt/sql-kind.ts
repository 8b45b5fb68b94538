// Whether one of our own tasks does just what a written SQL task does, and which.
import type { Data } from '../../jinja';
import { parse } from '../../tsql';
import { isTagged, type Value, type WrittenSql, type WrittenTask } from '../written';
import { type Keys, keysOf } from './keys';
import { itemsIn } from './values';

/** `keys` make it a check or a branch. `whyNot` ends the sentence "It keeps its operator, since". */
export type SqlKind = { keys: Keys } | { whyNot: string };

const OTHER_PROVIDER = /^airflow\.providers\.(?!common\.sql\.|microsoft\.mssql\.)/;
const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)$/;

export function sqlKind(task: WrittenTask, sql: WrittenSql, renderings: string[], airflow: string): SqlKind {
  const { operator, args, connectionType } = sql;
  const classes = [task.class.type === 'import' ? task.class.path : '', ...task.bases];
  if (classes.some((path) => OTHER_PROVIDER.test(path))) return { whyNot: 'that is for another database' };
  if (connectionType !== undefined && !['mssql', 'odbc'].includes(connectionType))
    return { whyNot: `its connection is of the type ${connectionType}` };
  if (task.mapped) return { whyNot: 'it is mapped' };
  if (typeof args.parameters === 'string' || JSON.stringify(sql).includes('"type":"output"'))
    return { whyNot: 'its SQL or its parameters come from another task or a template' };
  if (runsScripts(sql)) return { keys: new Map() };

  const keys = judgement(sql, airflow);
  if (!keys) return { whyNot: `our checks judge otherwise than this ${operator}` };
  if (args.retry_on_failure === false) return { whyNot: 'our checks are retried like any task' };
  // Airflow reads the first result set and commits nothing. We read the last, and commit.
  return sql.scripts.length === 1 && renderings.every(isOneQuery)
    ? { keys }
    : { whyNot: 'its SQL is not just one SELECT' };
}

export function runsScripts({ operator }: WrittenSql): boolean {
  return operator === 'SQLExecuteQueryOperator' || operator === 'MsSqlOperator';
}

function judgement({ operator, args }: WrittenSql, airflow: string): Keys | undefined {
  if (operator === 'BranchSQLOperator') {
    const [ifTrue, ifFalse] = [args.follow_task_ids_if_true, args.follow_task_ids_if_false].map(idsIn);
    return ifTrue && ifFalse && keysOf({ branch: keysOf({ if_true: ifTrue, if_false: ifFalse }) });
  }
  const check =
    (operator === 'SQLCheckOperator' && keysOf({ type: 'truthy' })) ||
    (operator === 'SQLValueCheckOperator' && valueCheck(args.pass_value, args.tolerance)) ||
    (operator === 'SQLThresholdCheckOperator' && thresholdCheck(args.min_threshold, args.max_threshold, airflow));
  return check ? keysOf({ check }) : undefined;
}

function valueCheck(passValue: Value | undefined, tolerance: Value | undefined): Keys | undefined {
  const [value, fraction] = [textOf(passValue), textOf(tolerance)];
  if (value === undefined || (tolerance != null && !NUMBER.test(fraction ?? ''))) return undefined;
  // Airflow compares with how Python prints a cell, and some versions turn a negative number's bounds around.
  const isEqual = NUMBER.test(value)
    ? !(fraction && value.startsWith('-'))
    : !fraction && !/^(True|False|None)$|^\d+[-:]\d|\{[{%]/.test(value);
  return isEqual
    ? keysOf({ type: 'value', pass_value: scalar(value), tolerance: fraction && scalar(fraction) })
    : undefined;
}

function thresholdCheck(min: Value | undefined, max: Value | undefined, airflow: string): Keys | undefined {
  const [least, most] = [textOf(min), textOf(max)];
  const isBound = (text: string): boolean => NUMBER.test(text) || (isOneQuery(text) && /^\s*select\b/i.test(text));
  if (least === undefined || most === undefined || !isBound(least) || !isBound(most)) return undefined;
  // The providers that came with these take a result of 0 for no row.
  if (/^2\.[7-9]\./.test(airflow) && !(Number(least) > 0 || Number(most) < 0)) return undefined;
  return keysOf({ type: 'threshold', min_threshold: scalar(least), max_threshold: scalar(most) });
}

function textOf(value: Value | undefined): string | undefined {
  if (isTagged(value)) return value.type === 'number' ? value.text : undefined;
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

/** A number needs no quotes, if it keeps its digits. */
function scalar(text: string): Data {
  if (/^(0|-?[1-9]\d*)$/.test(text)) return BigInt(text);
  return NUMBER.test(text) && String(Number(text)) === text ? Number(text) : text;
}

function idsIn(value: Value | undefined): string[] | undefined {
  const items = itemsIn(value) ?? (value == null ? [] : [value]);
  return items.every((item) => typeof item === 'string') ? items : undefined;
}

function isOneQuery(sql: string): boolean {
  const { batches } = parse(sql);
  const [first, ...others] = batches.flatMap(({ statements }) => statements);
  return first?.kind === 'query' && !others.length && !first.arms.some((arm) => arm.kind === 'select' && arm.into);
}
