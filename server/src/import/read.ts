// Reads the metadata tables from PostgreSQL, all as they stood at one moment.
import type pg from 'pg';
import { messageOf } from '../base';
import type { PostgresAddress } from './address';
import { COLUMNS, type Metadata, type MetadataTable, type Note } from './rows';

const TABLES = Object.keys(COLUMNS) as MetadataTable[];

/** What tasks and their order can do without, and what its absence means. */
const OPTIONAL: Record<string, string> = {
  template: 'Each cmd is taken as SQL.',
  schedule: 'No pipeline has a schedule.',
  id_template: 'No template is read for its rows.',
  active: 'Every row is taken as active.',
  config: 'Nothing is lost by that.',
};

/** With row security off, a policy that would hide rows is an error instead. */
const BEGIN = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
  SET LOCAL row_security = off; SET LOCAL lock_timeout = '30s'`;

/** Unlike information_schema, the catalog also shows what the user may not read. */
const CATALOG = `SELECT nspname AS schema, relname AS table, attname AS column
  FROM pg_catalog.pg_class c
  JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  JOIN pg_catalog.pg_attribute a ON attrelid = c.oid AND NOT attisdropped
  WHERE relname = ANY ($1) AND relkind IN ('r', 'p', 'v', 'm', 'f')`;

interface CatalogRow {
  schema: string;
  table: MetadataTable;
  column: string;
}

export type MetadataResult = { metadata: Metadata; notes: Note[] } | { problem: string };

export async function readMetadata(address: PostgresAddress, schema: string): Promise<MetadataResult> {
  // Adopting and comparing share this folder's index, and need no driver.
  const { Client } = (await import('pg')).default;
  // It warns whenever it finds the password in ~/.pgpass, which is nothing a user should act on.
  process.noDeprecation ||= true;
  let client: pg.Client | undefined;
  try {
    client = new Client({ ...address, fallback_application_name: 'sqldag import' });
    // A lost connection also fails the query in hand.
    client.on('error', () => {});
    await client.connect();
    return await readTables(client, schema);
  } catch (error) {
    const source = client ? `the database ${client.database} at ${client.host}:${client.port}` : 'the metadata';
    return { problem: `Can't read ${source}: ${causeOf(error, schema)}` };
  } finally {
    await client?.end();
  }
}

async function readTables(client: pg.Client, schema: string): Promise<MetadataResult> {
  await client.query(BEGIN);
  const catalog = (await client.query<CatalogRow>(CATALOG, [TABLES])).rows;
  const found = catalog.filter((row) => row.schema === schema);
  if (!found.length) {
    const other = catalog.find(({ table }) => table === 'seq_dag_task')?.schema;
    const advice = other ? `Try --schema ${other}` : 'No other schema has them either';
    throw new Error(`it has no metadata tables in the schema '${schema}'. ${advice}`);
  }

  const has = (table: MetadataTable, column?: string) =>
    found.some((row) => row.table === table && row.column === (column ?? row.column));
  const absent = TABLES.flatMap((table): { table: MetadataTable; column?: string }[] =>
    has(table)
      ? ['id', ...COLUMNS[table]].filter((column) => !has(table, column)).map((column) => ({ table, column }))
      : [{ table }],
  ).map(({ table, column }) => ({
    table,
    what: column ? `column ${schema}.${table}.${column}` : `table ${schema}.${table}`,
    meaning: OPTIONAL[column ?? table],
  }));
  const needed = absent.filter(({ meaning }) => !meaning);
  if (needed.length) throw new Error(`it has no ${needed.map(({ what }) => what).join(', no ')}`);

  const tables: [MetadataTable, unknown[]][] = [];
  for (const table of TABLES) {
    const list = ['id', ...COLUMNS[table]].map(
      (column) =>
        `${has(table, column) ? `t.${column}` : 'NULL'}::${column === 'active' ? 'boolean' : 'text'} AS ${column}`,
    );
    const query = `SELECT ${list.join(', ')} FROM ${client.escapeIdentifier(schema)}.${table} t ORDER BY t.id`;
    tables.push([table, has(table) ? (await client.query(query)).rows : []]);
  }
  const notes = absent.map(({ table, what, meaning }) => ({ table, message: `There is no ${what}. ${meaning}` }));
  return { metadata: Object.fromEntries(tables) as Metadata, notes };
}

function causeOf(error: unknown, schema: string): string {
  // A name with several addresses fails once for each, and the error that holds them has no message.
  const message = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\.$/, '');
  const advice: [sign: RegExp, text: string][] = [
    [/client password must be a/, 'the server asks for a password. Set PGPASSWORD.'],
    [/^permission denied for (?!database)/, `${message}. The user needs USAGE on ${schema}, and SELECT on its tables.`],
    [/pg_hba.*(no encryption|SSL off)/, `${message}. If the server insists on TLS, set PGSSLMODE=verify-full.`],
    [/ECONNREFUSED|ENOENT.*PGSQL/, 'no server is listening there.'],
    [/ENOTFOUND|EAI_AGAIN/, 'no host of that name was found.'],
    [/^timeout expired|ETIMEDOUT/, 'the server did not answer in time.'],
  ];
  return advice.find(([sign]) => sign.test(message))?.[1] ?? `${message}.`;
}
