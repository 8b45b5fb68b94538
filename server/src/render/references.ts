// What a preview or a local run takes for the values that Airflow reads while it parses the DAG.
import { weaklyMemoized } from '../base';
import { type DagSettings, type Param, resolveReference, type TaskSettings } from '../config';
import type { Data } from '../jinja';

export type Read<Value> = { value: Value } | { problem: string };

type Variables = ReadonlyMap<string, string>;

const asRecord = weaklyMemoized((variables: Variables) => Object.fromEntries(variables));

function readReference(reference: Data, variables: Variables): Read<Data> {
  return resolveReference(reference, asRecord(variables));
}

export function valueIn<Value>(read: Read<Value>): Value | undefined {
  return 'value' in read ? read.value : undefined;
}

/** The defaults that references give, as far as the variables tell. */
export function readDefaults(params: Map<string, Param>, variables: Variables): [string, Data][] {
  return referring(params).flatMap(({ name, reference = null }) => {
    const read = readReference(reference, variables);
    return 'value' in read ? [[name, read.value] as [string, Data]] : [];
  });
}

/** Why a param whose default is a reference has none here. */
export function whyNoDefault({ reference }: Param, variables: Variables): string | undefined {
  const read = reference === undefined ? undefined : readReference(reference, variables);
  return read && 'problem' in read ? read.problem : undefined;
}

export function readConnId({ connId, references }: TaskSettings, variables: Variables): Read<string> {
  return setting('conn_id', references?.conn_id, variables, connId, 'text', (value) => textOf(value) || undefined);
}

export function readOwner({ owner = 'airflow', references }: TaskSettings, variables: Variables): Read<string> {
  return setting('owner', references?.owner, variables, owner, 'text', textOf);
}

/** Infinity if the DAG sets none. */
export function readMaxActiveTasks({ dagArgs }: DagSettings, variables: Variables): Read<number> {
  const count = (value: Data) => (typeof value === 'bigint' && value > 0 ? Number(value) : undefined);
  const wanted = "a whole number from 1 on, as with 'as: int'";
  return setting('max_active_tasks', dagArgs.get('max_active_tasks'), variables, Infinity, wanted, count);
}

/** Airflow turns text into the number. */
export function readRetries({ retries = 0, references }: TaskSettings, variables: Variables): Read<number> {
  const count = (value: Data) =>
    /^\s*\d{1,9}\s*$/.test(String(value)) ? Number(value) : value === null ? 0 : undefined;
  return setting('retries', references?.retries, variables, retries, 'a whole number', count);
}

const referring = weaklyMemoized((params: Map<string, Param>) =>
  [...params.values()].filter(({ reference }) => reference !== undefined),
);

function setting<Value>(
  key: string,
  reference: Data | undefined,
  variables: Variables,
  written: Value,
  wanted: string,
  convert: (value: Data) => Value | undefined,
): Read<Value> {
  if (reference === undefined) return { value: written };
  const read = readReference(reference, variables);
  if ('problem' in read) return { problem: `'${key}' can't be read. ${read.problem}` };
  const value = convert(read.value);
  return value === undefined ? { problem: `'${key}' must be ${wanted}, and what it reads here is not.` } : { value };
}

function textOf(value: Data): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
