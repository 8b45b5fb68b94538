import type { TaskSettings } from '../config';
import { type Data, dataToJson, incompleteXcom, parseData, type TemplateContext, tupleRow, WITHHELD } from '../jinja';
import { jsonOrNull, type RunContext } from '../render';
import type { Column } from '../sqlserver';
import { INTEGERS, type ResultSet, TIMES } from './results';

type Xcoms = TemplateContext['xcoms'];

/** Each task's new XCom as JSON, or undefined if it gave none. */
export type NewXcoms = Map<string, string | undefined>;

/** As in Airflow, running a task drops its earlier XComs, whether or not it gives a new one. */
export function withXcoms(xcoms: RunContext['xcoms'], replaced: NewXcoms): RunContext['xcoms'] {
  const kept = Object.entries(xcoms).filter(([task]) => !replaced.has(task));
  const added = [...replaced].flatMap(([task, json]) => (json === undefined ? [] : [[task, { return_value: json }]]));
  return Object.fromEntries([...kept, ...added]);
}

/**
 * The XComs of a run as one try sees them. It takes in only those that are asked for, so a try pays for what it pulls
 * and not for all that the run has made.
 */
export class PulledXcoms extends Map<string, Map<string, Data>> {
  constructor(
    private readonly atStart: Xcoms,
    private readonly replaced: NewXcoms,
  ) {
    super();
  }

  override get(task: string): Map<string, Data> | undefined {
    const values = super.get(task) ?? this.current(task);
    if (values) this.set(task, values);
    return values;
  }

  private current(task: string): Map<string, Data> | undefined {
    if (!this.replaced.has(task)) return this.atStart.get(task);
    const json = this.replaced.get(task);
    return json === undefined ? undefined : new Map([['return_value', parseData(json)]]);
  }
}

export function xcomJson({ columns, rows, count }: ResultSet, form?: TaskSettings['xcom']): string {
  const fields = withKeys(columns);
  const kept = rows.map((row) => new Map(fields.map(({ key, type }, at) => [key, cell(row[at] ?? null, type)])));
  if (count > rows.length) return dataToJson(incompleteXcom(kept, count));
  const types = columns.map(({ type }) => type);
  return dataToJson(form === 'tuples' ? kept.map((row) => tupleRow(row, types)) : kept);
}

/** Without the cells that hold a secret; undefined if it has one elsewhere. `isSecret` is asked of JSON. */
export function withoutSecrets(json: string, isSecret: (json: string) => boolean): string | undefined {
  if (!isSecret(json)) return json;
  const keptOf = (row: Data): Data =>
    row instanceof Map
      ? new Map([...row].map(([key, cell]) => [key, isSecret(dataToJson(new Map([[key, cell]]))) ? WITHHELD : cell]))
      : row;
  const rows = jsonOrNull(json);
  const kept = Array.isArray(rows) ? dataToJson(rows.map(keptOf)) : json;
  return isSecret(kept) ? undefined : kept;
}

/** An empty or repeated name becomes `column_N`, as in `xcom_keys` of the Airflow operator. */
export function withKeys(columns: Column[]): { key: string; type: string }[] {
  const names = columns.map(({ name }) => name);
  return columns.map(({ name, type }, at) => {
    if (name && names.indexOf(name) === at) return { key: name, type };
    let key = `column_${at + 1}`;
    while (names.includes(key)) key += '_';
    return { key, type };
  });
}

function cell(text: string | null, type: string): Data {
  if (text === null) return null;
  if (type === 'bit') return text === '1';
  if (INTEGERS.has(type)) return BigInt(text);
  if (!TIMES.has(type)) return text;
  // Six digits, as Python writes them, and the seventh where it matters.
  const fraction = (digits: string) => digits.replace(/0+$/, '').padEnd(6, '0');
  return text.replace(/(\d\d:\d\d:\d\d)\.?(\d*)/, (_, time, digits) => `${time}.${fraction(digits)}`);
}
