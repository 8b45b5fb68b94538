// `xcom: tuples`. A row is stored as any other, so that a column's name still tells a secret, with its types under the
// one key that no column has. The operators' `tuples.py` makes the same values; test/cases/xcom-tuples.json holds both to it.
import type { Data } from '../data';
import { dateOf } from '../dates/moment';
import { parseIso } from '../dates/parse';
import { utc } from '../dates/zones';
import { fromData } from '../values/collections';
import { floatRepr } from '../values/float';
import { parseFloatText } from '../values/numbers';
import { Decimal, Tuple, type Value } from '../values/value';
import type { RunState } from './state';

const TYPES = '';

export function tupleRow(cells: Map<string, Data>, types: string[]): Data {
  return new Map([...cells, [TYPES, types]]);
}

/** The row as a pull gives it, if it is one of these. `instead` stands in for a cell that is not to be read. */
export function pulledTuple(
  run: RunState,
  row: Data,
  instead: (column: string, cell: Data) => Value | undefined,
): Value | undefined {
  const types = row instanceof Map ? row.get(TYPES) : undefined;
  if (!(row instanceof Map) || !Array.isArray(types)) return undefined;
  const cells = [...row].filter(([column]) => column !== TYPES);
  const values = cells.map(
    ([column, cell], at) =>
      instead(column, cell) ?? (typeof cell === 'string' ? (typed(run, cell, types[at]) ?? cell) : fromData(cell)),
  );
  return run.isAirflow3 ? new Tuple(values) : values;
}

/** Undefined for a value that Airflow would refuse or alter, which stays exact text. */
function typed(run: RunState, text: string, type: Data | undefined): Value | undefined {
  switch (type) {
    case 'float':
    case 'real':
      return parseFloatText(text);
    case 'decimal':
    case 'numeric':
    case 'money':
    case 'smallmoney':
      return decimal(text);
    case 'date': {
      const midnight = parseIso(text);
      return midnight && dateOf(midnight);
    }
    case 'smalldatetime':
    case 'datetime':
    case 'datetime2':
    case 'datetimeoffset':
      return datetime(run, text);
  }
}

/** Airflow stores a fraction as a float. */
function decimal(text: string): Decimal | undefined {
  if (/^-?\d+$/.test(text)) return text.replace('-', '').length <= 18 ? new Decimal(text, BigInt(text)) : undefined;
  const number = Number(text);
  const digits = (written: string) => written.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '');
  if (!/^-?\d+\.\d+$/.test(text) || Math.abs(number) >= 1e15 || digits(String(number)) !== digits(text))
    return undefined;
  return new Decimal(number !== 0 && Math.abs(number) < 1 ? String(number).toUpperCase() : floatRepr(number), number);
}

/** Airflow stores seconds since 1970 as a float, and no offset but UTC's. Before 2.8 it takes any time for UTC. */
function datetime(run: RunState, text: string): Value | undefined {
  const [, local = '', zone] = /^(\S+ [\d:]+\.\d{6})\d?( \+00:00)?$/.exec(text) ?? [];
  const moment = parseIso(local);
  if (!moment) return undefined;
  const { year, microsecond } = moment.fields;
  if (microsecond ? year < 1700 || year > 2240 : year === 1) return undefined;
  return zone || run.pendulum === 2 ? moment.with({ zone: utc(run.pendulum) }) : moment;
}
