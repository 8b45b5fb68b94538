// Reads assets, which Airflow 2 calls datasets: those of a schedule, and a task's `outlets` and `inlets`.
import { type Diagnostic, diagnostic, misspelling, replacement } from '../../base';
import { nameKey, nameParts } from '../../tsql';
import { formOf, valueProblems } from '../forms';
import type { KeyPath, YamlText } from '../yaml/text';
import type { Asset } from './types';

export interface AssetReading {
  yaml: YamlText;
  /** That of a `table` which names none. */
  connId: string;
  errors: Diagnostic[];
  /** Is told of each asset, and where it is written. */
  found?(asset: Asset, path: KeyPath): void;
}

const KEYS_BESIDE = { table: ['conn_id', 'extra'], uri: ['name', 'group', 'extra'], name: ['group', 'extra'] };
const KEYS = ['table', 'conn_id', 'uri', 'name', 'group', 'extra'];

/**
 * The same however the name is spelt. The host is known only from the connection, so the conn_id stands in its place.
 * Airflow and its providers leave a scheme that starts with `x-` alone, where they would check and rewrite `mssql://`.
 */
export function tableUri(connId: string, parts: string[]): string {
  const encoded = (part: string) => encodeURIComponent(nameKey(part).replace(/\p{Cs}/gu, '\ufffd'));
  return `x-mssql://${[connId, ...parts].map(encoded).join('/')}`;
}

/** One item stands for a list of it. */
export function itemPaths(yaml: YamlText, path: KeyPath): KeyPath[] {
  const value = yaml.dataAt(path) ?? [];
  return Array.isArray(value) ? value.map((_, index) => [...path, index]) : [path];
}

/** `isTable`: bare text is a table's name. */
export function readAsset(reading: AssetReading, path: KeyPath, isTable = false): Asset | undefined {
  const asset = isTable ? tableAt(reading, path, reading.connId) : assetAt(reading, path);
  if (asset) reading.found?.(asset, path);
  return asset;
}

function assetAt(reading: AssetReading, path: KeyPath): Asset | undefined {
  const { yaml, errors } = reading;
  const value = yaml.dataAt(path);
  if (typeof value === 'string') return bareAsset(reading, path, value);
  if (!(value instanceof Map))
    return refuse(reading, path, 'An asset is a URI, or a mapping such as { table: dw.Orders }.');
  if (formOf(value)) {
    errors.push(...valueProblems(yaml, path, 'dag'));
    if (value.has('$object') || value.has('$import')) return { kind: 'custom', value };
    return refuse(reading, path, "Of the keys that start with $, only '$object' and '$import' give an asset.");
  }
  const before = errors.length;
  const main = (['table', 'uri', 'name'] as const).find((key) => value.has(key));
  for (const name of value.keys()) {
    const at = yaml.keyAt([...path, name]);
    if (!KEYS.includes(name)) {
      const advice = `The keys of an asset are ${KEYS.join(', ')}.`;
      errors.push(misspelling('unknown-key', { name, ...at }, KEYS, `Unknown key '${name}'.`, advice));
    } else if (main && name !== main && !KEYS_BESIDE[main].includes(name)) {
      errors.push(diagnostic('invalid-value', at, `'${name}' can't stand beside '${main}'.`));
    }
  }
  if (errors.length > before) return undefined;
  if (!main) return refuse(reading, path, "An asset needs a 'table', a 'uri' or a 'name'.");

  const text = (key: string) => (value.has(key) ? textAt(reading, [...path, key]) : undefined);
  const [uri, name, group, connId] = [text('uri'), text('name'), text('group'), text('conn_id')];
  const extra = value.get('extra') ?? undefined;
  if (extra instanceof Map) errors.push(...valueProblems(yaml, [...path, 'extra'], 'dag'));
  else if (extra !== undefined) refuse(reading, [...path, 'extra'], "'extra' must be a mapping of keys to values.");
  if (errors.length > before) return undefined;
  if (main === 'table') {
    const table = tableAt(reading, [...path, 'table'], connId ?? reading.connId);
    return table && { ...table, extra };
  }
  if (name !== undefined && value.size === 1) return { kind: 'name', name };
  return { kind: 'uri', uri: uri ?? name ?? '', name, group, extra };
}

function bareAsset(reading: AssetReading, path: KeyPath, text: string): Asset | undefined {
  if (/[/:]/.test(text) || (nameParts(text)?.length ?? 0) < 2) {
    const uri = textAt(reading, path);
    return uri === undefined ? undefined : { kind: 'uri', uri };
  }
  // Taken for the wrong one, it would never start a run, and nothing would say why.
  const at = reading.yaml.valueAt(path);
  const [table, uri] = [`{ table: ${text} }`, `{ uri: ${text} }`];
  const isPlain = reading.yaml.bareTextAt(path) === reading.yaml.text.slice(at.span.start, at.span.end);
  const fixes = isPlain ? [table, uri].map((one) => replacement(`Use ${one}`, at, one)) : [];
  const message = `'${text}' could be a table or an asset's own name. Write ${table} or ${uri}.`;
  reading.errors.push(diagnostic('invalid-value', at, message, fixes));
  return undefined;
}

function tableAt(reading: AssetReading, path: KeyPath, connId: string): Extract<Asset, { kind: 'uri' }> | undefined {
  const table = reading.yaml.dataAt(path);
  const parts = typeof table === 'string' ? nameParts(table) : undefined;
  if (typeof table !== 'string' || !parts || parts.length > 3 || /^[#@]/.test(table)) {
    const message = 'A table is named as dw.Orders or Sales.dw.Orders, or as "[my schema].[my table]" in quotes.';
    return refuse(reading, path, message);
  }
  const [name = '', schema, database] = parts.toReversed();
  return { kind: 'uri', uri: tableUri(connId, [...(database ? [database] : []), schema || 'dbo', name]), table };
}

function textAt(reading: AssetReading, path: KeyPath): string | undefined {
  const value = reading.yaml.dataAt(path);
  const text = typeof value === 'string' || value === null ? value : reading.yaml.bareTextAt(path);
  if (!text?.trim()) return refuse(reading, path, 'This must be text, and not empty.');
  if (/\{\{.*\}\}/.test(text.slice(0, 3000))) {
    return refuse(reading, path, 'An asset is no template, so its tag would be taken literally.');
  }
  return text;
}

function refuse({ yaml, errors }: AssetReading, path: KeyPath, message: string): undefined {
  errors.push(diagnostic('invalid-value', yaml.valueAt(path), message));
}
