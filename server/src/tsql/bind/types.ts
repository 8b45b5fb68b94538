// The types of columns, and of the expressions whose type is sure.
import type { TypeName } from '../tree';
import type { SqlType } from './objects';

export const plainType = (name: string): SqlType => ({ name, sizes: [] });

const SIZED = /^(n?(var)?char|(var)?binary)$/;
const BUILT_IN = new Set(
  `bigint binary bit char date datetime datetime2 datetimeoffset decimal float geography geometry hierarchyid image int json
   money nchar ntext numeric nvarchar real rowversion smalldatetime smallint smallmoney sql_variant sysname text time
   timestamp tinyint uniqueidentifier varbinary varchar vector xml cursor`.split(/\s+/),
);
const SYNONYMS = new Map([
  ['integer', 'int'],
  ['dec', 'decimal'],
  ['character', 'char'],
  ['timestamp', 'rowversion'],
]);

/** A text with no length has one character in a declaration, and 30 in a CAST. */
export function sqlType({ name, sizes }: TypeName, usualLength = 1): SqlType {
  const { parts } = name;
  const isBare = parts.length === 1 || parts[0]?.key === 'sys';
  const written = isBare ? (parts.at(-1)?.key ?? '') : parts.map(({ key }) => key).join('.');
  const known = SYNONYMS.get(written) ?? written;
  return shared(known, sizes.length === 0 && SIZED.test(known) ? [usualLength] : sizes);
}

const MOST_SHARED = 1000;
/** For each built-in type, by its sizes. A pipeline keeps the type of every column, and few of them differ. */
const SHARED = new Map([...BUILT_IN].map((name) => [name, new Map<number | string | undefined, SqlType>()]));

function shared(name: string, sizes: number[]): SqlType {
  const known = SHARED.get(name);
  const key = sizes.length > 1 ? `${sizes[0]} ${sizes[1]}` : sizes[0];
  if (!known || sizes.length > 2) return { name, sizes };
  const type = known.get(key) ?? { name, sizes };
  if (known.size < MOST_SHARED) known.set(key, type);
  return type;
}

export function isBuiltIn({ name }: SqlType): boolean {
  return BUILT_IN.has(name);
}

/** As it is declared, such as `nvarchar(max)`. */
export function typeText({ name, sizes }: SqlType): string {
  if (sizes.length === 0 || sizes.some(Number.isNaN)) return name;
  return `${name}(${sizes.map((size) => (size === Infinity ? 'max' : size)).join(', ')})`;
}

export function isSameType(one: SqlType | undefined, other: SqlType | undefined): boolean {
  if (one === other || !one || !other) return one === other;
  const { name, sizes } = other;
  return one.name === name && one.sizes.length === sizes.length && one.sizes.every((size, at) => size === sizes[at]);
}

/** How many characters or bytes it holds, if it is such a type. */
export function lengthOf({ name, sizes }: SqlType): number | undefined {
  if (name === 'sysname') return 128;
  return SIZED.test(name) ? sizes[0] : undefined;
}

const giving = (type: string, functions: string) =>
  functions.split(' ').map((name) => [name, plainType(type)] as const);
const RESULTS = new Map([
  ...giving('int', 'count year month day datediff checksum binary_checksum isnumeric isdate ascii unicode'),
  ...giving('bigint', 'count_big row_number rank dense_rank ntile datediff_big'),
  ...giving('datetime', 'getdate getutcdate'),
  ...giving('datetime2', 'sysdatetime sysutcdatetime'),
  ...giving('datetimeoffset', 'sysdatetimeoffset'),
  ...giving('date', 'datefromparts eomonth'),
  ...giving('uniqueidentifier', 'newid'),
]);
const KEEPS_TYPE = new Set(['isnull', 'nullif', 'min', 'max', 'lag', 'lead', 'first_value', 'last_value']);
const BY_ARGUMENT = new Map([
  ...['ltrim', 'rtrim', 'upper', 'lower'].map((name) => [name, varyingText] as const),
  ['sum', summed],
]);
const SUMS = new Map(
  Object.entries({
    tinyint: 'int',
    smallint: 'int',
    int: 'int',
    bigint: 'bigint',
    smallmoney: 'money',
    money: 'money',
    real: 'float',
    float: 'float',
  }),
);

/** What a built-in function gives for a first argument of that type. */
export function resultType(key: string, first: SqlType | undefined): SqlType | undefined {
  if (KEEPS_TYPE.has(key)) return first;
  return (first && BY_ARGUMENT.get(key)?.(first)) ?? RESULTS.get(key);
}

function varyingText(type: SqlType): SqlType | undefined {
  if (type.name === 'varchar' || type.name === 'nvarchar') return type;
  return /^n?char$/.test(type.name) ? { ...type, name: type.name.replace('char', 'varchar') } : undefined;
}

function summed({ name, sizes }: SqlType): SqlType | undefined {
  if (name === 'decimal' || name === 'numeric') return { name, sizes: [38, sizes[1] ?? 0] };
  const sum = SUMS.get(name);
  return sum === undefined ? undefined : plainType(sum);
}
