// The pipelines that are measured. As in real folders, no two files are alike: shapes, sizes, columns and tags differ, and
// many have no Jinja. All of it is valid T-SQL whose tables are defined in the folder. A seed always gives the same files.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** @typedef {keyof typeof TYPES} Kind */
/** @typedef {{ kind: Kind, name: string }} Column */
/** @typedef {{ schema: string, name: string, columns: Column[], full: string }} Table */

const MANIFEST =
  'dag_id: workload\nschedule: "0 6 * * *"\nstart_date: 2025-01-01\nparams:\n  full_reload: false\n  lookback: 7\n';
const MACROS =
  "{% macro report(table, run) -%}\nPRINT CONCAT({{ run | sql }}, N': loaded ', {{ table | sql }});\n{%- endmacro %}\n";

let state = 1;

/**
 * Tasks in ten unnumbered layers, ordered by their tables alone. Each reads two tables of the layer before it.
 * @param {string} folder
 * @param {number} count a multiple of 10
 */
export function writeLayers(folder, count) {
  return write(
    folder,
    [...'abcdefghij'].map((letter) => `layer_${letter}`),
    count / 10,
  );
}

/**
 * A task from the middle of the layers that has tags.
 * @param {string} folder
 */
export function templateIn(folder) {
  const files = readdirSync(path.join(folder, 'layer_e')).map((name) => path.join(folder, 'layer_e', name));
  return files.sort().find((file) => readFileSync(file, 'utf8').startsWith('{%')) ?? '';
}

/**
 * The same tasks in two numbered folders, so that each of the second waits for all of the first.
 * @param {string} folder
 * @param {number} width
 */
export function writeStages(folder, width) {
  return write(folder, ['1_extract', '2_load'], width);
}

/**
 * @param {string} folder
 * @param {string[]} layers
 * @param {number} width
 */
function write(folder, layers, width) {
  /** @type {(file: string, text: string) => void} */
  const save = (file, text) => {
    mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    writeFileSync(path.join(folder, file), text);
  };
  state = Number(process.env.SQLDAG_SEED ?? 1);
  let previous = Array.from({ length: Math.min(width, 50) }, (_, index) => newTable('src', index));
  save('sources.sql', previous.map(definition).join(''));
  for (const layer of layers) {
    const tables = Array.from({ length: width }, (_, index) => newTable(layer.replace(/^\d_/, ''), index));
    for (const table of tables)
      save(`${layer}/load_${table.name.toLowerCase()}.sql`, task(table, pick(previous), pick(previous)));
    previous = tables;
  }
  save('_macros/etl.sql', MACROS);
  save('sqldag.yml', MANIFEST);
  return folder;
}

function random() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return state / 2 ** 32;
}

/** @type {(limit: number) => number} */
const below = (limit) => Math.floor(random() * limit);
/** @type {<Item>(items: Item[]) => Item} */
const pick = (items) => /** @type {(typeof items)[number]} */ (items[below(items.length)]);
/** @type {(items: string[]) => string} */
const list = (items) => items.join(',\n    ');

const NOUNS = 'Order Invoice Claim Visit Policy Stock Route Ledger Member Quote Refund Supplier Meter Lease'.split(' ');
const TYPES = { Amount: 'decimal(18, 2)', Units: 'int', Name: 'nvarchar(200)', Code: 'varchar(30)', Date: 'date' };
/** @type {Record<Kind, ((column: string) => string)[]>} */
const EXPRESSIONS = {
  Amount: [
    (c) => `ROUND(${c} * 1.${below(90) + 10}, 2)`,
    (c) => `COALESCE(${c}, 0)`,
    (c) => `IIF(${c} < ${below(50)}, 0, ${c})`,
  ],
  Units: [(c) => `ISNULL(${c}, ${below(9)})`, (c) => `CASE WHEN ${c} > ${below(999)} THEN NULL ELSE ${c} END`],
  Name: [(c) => `NULLIF(LTRIM(RTRIM(${c})), N'')`, (c) => `UPPER(LEFT(${c}, ${below(150) + 20}))`],
  Code: [(c) => `CASE ${c} WHEN 'A${below(99)}' THEN 'open' WHEN 'Z${below(99)}' THEN 'closed' ELSE ${c} END`],
  Date: [(c) => `DATEADD(day, -${below(30)}, ${c})`, (c) => `EOMONTH(${c})`],
};

/** @type {(schema: string, index: number) => Table} */
function newTable(schema, index) {
  const kinds = /** @type {Kind[]} */ (Object.keys(TYPES));
  const columns = Array.from({ length: 5 + Math.floor(random() ** 3 * 70) }, (_, i) => {
    const kind = kinds[i] ?? pick(kinds);
    return { kind, name: `${pick(NOUNS)}${kind}${i}` };
  });
  const name = `${pick(NOUNS)}${index}`;
  return { schema, name, columns, full: `${schema}.${name}` };
}

/** @type {(table: Table) => string} */
const definition = ({ full, columns }) => `IF OBJECT_ID(N'${full}') IS NULL
CREATE TABLE ${full} (
    ${list(['Id bigint NOT NULL PRIMARY KEY', 'BookedOn date NOT NULL', ...columns.map((c) => `${c.name} ${TYPES[c.kind]} NULL`)])}
);
GO
`;

/** @type {(target: Table, left: Table, right: Table, since: string) => string} */
function body(target, left, right, since) {
  /** @type {(column: Column) => string} */
  const value = ({ kind }) => {
    const { alias, table } = pick([
      { alias: 'a', table: left },
      { alias: 'a', table: left },
      { alias: 'b', table: right },
    ]);
    const source = `${alias}.${pick(table.columns.filter((c) => c.kind === kind)).name}`;
    return random() < 0.5 ? source : pick(EXPRESSIONS[kind])(source);
  };
  const names = ['Id', 'BookedOn', ...target.columns.map((c) => c.name)];
  const select = (into = '') => `SELECT
    ${list(['a.Id', 'a.BookedOn', ...target.columns.map((c) => `${value(c)} AS ${c.name}`)])}${into}
FROM ${left.full} AS a
LEFT JOIN ${right.full} AS b ON b.Id = a.Id -- not every row has a match
WHERE a.BookedOn >= ${since}`;
  const assignments = () => list(names.slice(1).map((name) => `${name} = s.${name}`));
  return pick([
    () => `TRUNCATE TABLE ${target.full}\nINSERT INTO ${target.full} (${names.join(', ')})\n${select()}\n`,
    () => `DELETE FROM ${target.full} WHERE BookedOn >= ${since};
WITH ranked AS (
SELECT q.*, ROW_NUMBER() OVER (PARTITION BY q.Id ORDER BY q.BookedOn DESC) AS Position
FROM (${select()}) AS q
)
INSERT ${target.full} (${names.join(', ')})
SELECT ${names.join(', ')} FROM ranked WHERE Position = 1;\n`,
    () => `MERGE ${target.full} AS t
USING (${select()}) AS s ON s.Id = t.Id
WHEN MATCHED THEN UPDATE SET
    ${assignments()}
WHEN NOT MATCHED THEN INSERT (${names.join(', ')})
VALUES (${names.map((name) => `s.${name}`).join(', ')});\n`,
    () => `${select('\nINTO #changed')};
BEGIN TRY
    BEGIN TRANSACTION;
    UPDATE t SET
    ${assignments()}
    FROM ${target.full} AS t JOIN #changed AS s ON s.Id = t.Id;
    INSERT ${target.full} SELECT * FROM #changed AS s WHERE NOT EXISTS (SELECT 1 FROM ${target.full} AS t WHERE t.Id = s.Id);
    COMMIT;
END TRY
BEGIN CATCH
    IF @@TRANCOUNT > 0 ROLLBACK;
    THROW;
END CATCH\n`,
  ])();
}

/** @type {(target: Table, left: Table, right: Table) => string} */
function task(target, left, right) {
  const head = `/* Loads ${target.full} from ${left.full}. One row for each id. */\n${definition(target)}`;
  if (random() < 0.2) {
    const procedure = `${target.schema}.Load${target.name}`;
    return `${head}DROP PROCEDURE IF EXISTS ${procedure};\nGO\nCREATE PROCEDURE ${procedure} @Since date AS\nBEGIN\nSET NOCOUNT ON;
${body(target, left, right, '@Since')}END\nGO\nEXEC ${procedure} @Since = '2020-01-01';\n`;
  }
  if (random() < 0.3)
    return `${head}DECLARE @since date = DATEADD(day, -${below(60) + 1}, GETDATE());\n${body(target, left, right, '@since')}`;
  const since = pick([
    `'{{ macros.ds_add(ds, -${below(400) + 1}) }}'`,
    `'{{ data_interval_start.subtract(days=params.lookback + ${below(400)}) | ds }}'`,
    `{% if params.full_reload %}'19${below(90) + 10}-01-01'{% else %}'<< ds >>'{% endif %}`,
  ]);
  return `{% import '_macros/etl.sql' as etl %}${head}DECLARE @since date = ${since};
${body(target, left, right, '@since')}{{ etl.report('${target.full}', run_id) }}\n`;
}

/**
 * One procedure of that many lines, whose steps are like the tasks, and a file beside it with their tables.
 * @param {string} file
 * @param {number} lines
 */
export function writeProcedure(file, lines) {
  const tables = Array.from({ length: 20 }, (_, index) => newTable('nightly', index));
  let steps = '';
  for (let step = 0; steps.split('\n').length < lines; step++)
    steps += body(pick(tables), pick(tables), pick(tables), '@Since').replaceAll('#changed', `#changed${step}`);
  writeFileSync(path.join(path.dirname(file), 'nightly_tables.sql'), tables.map(definition).join(''));
  writeFileSync(file, `CREATE OR ALTER PROCEDURE nightly.LoadAll @Since date AS\nBEGIN\n${steps}END\n`);
  return file;
}

/**
 * Rows as SSMS scripts them, until the file has that many characters.
 * @param {string} file
 * @param {number} length
 */
export function writeDump(file, length) {
  let text = '';
  for (let id = 1; text.length < length; id++) {
    text += `INSERT [ref].[Places] ([Id], [Name], [Since], [Area]) VALUES (${id}, N'Place ${id.toString(36)}', CAST(N'2024-01-15' AS Date), ${id % 977}.5)\r\n`;
    if (id % 100 === 0) text += 'GO\r\n';
  }
  writeFileSync(file, text);
  return file;
}
