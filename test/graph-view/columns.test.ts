import { describe, expect, test } from 'vitest';
import { FromGraph } from '../../client/src/graph/messages';
import { litOnPath } from '../../client/webview/graph/columns/tables';
import { pathStatus } from '../../client/webview/graph/columns/words';
import { mermaidOf } from '../../client/webview/graph/mermaid';
import { edgeTitle } from '../../client/webview/graph/tips';
import { type ViewChoices, viewOf } from '../../client/webview/graph/view';
import { storedColumnsAt } from '../../server/src/ide';
import { type Files, fixture } from '../support/fixture';
import { columnsOfFiles, graphOfFiles, nameOf, ORDERS } from './graphs';

/** Each link as `task: sources > label = expression > …`. */
function links(files: Files, table: string, column: string, side: 'upstream' | 'downstream') {
  const { path } = columnsOfFiles(files, table, column);
  const label = ({ table, name }) => `${path.tables.find(({ id }) => id === table).label}.${name}`;
  return path[side].links.map(({ task, from, to, steps }) => {
    const sources = from.map((source) => ('why' in source ? `? ${source.at.text}` : label(source))).join(', ');
    const passed = steps.map((step, at) => `${at < steps.length - 1 ? step.label : label(to)} = ${step.at.text}`);
    return `${task}: ${[sources, ...passed].join(' > ')}`;
  });
}

function drawn(files: Files, table: string, column?: string, choices: Partial<ViewChoices> = {}) {
  const columns = columnsOfFiles(files, table, column);
  const { scene } = viewOf(graphOfFiles(files), { folds: {}, showTables: false, ...choices }, columns);
  const [lit, nodes] = [litOnPath(scene), [...scene.byKey.values()]];
  return {
    scene,
    edges: scene.edges
      .filter((edge) => lit.has(edge))
      .map(edgeTitle)
      .sort(),
    dimmed: nodes.filter((node) => !lit.has(node) && node.type !== 'group').map(nameOf),
    cards: Object.fromEntries(nodes.flatMap(({ name, table }) => (table?.open ? [[name, table.open]] : []))),
  };
}

describe("a table's columns", () => {
  test('come in their order, with their types', () => {
    expect(columnsOfFiles(ORDERS, 'dw.Sales').table).toMatchObject({
      isOpen: false,
      columns: [
        { name: 'Id', type: 'int' },
        { name: 'Amount', type: 'decimal(18, 2)' },
        { name: 'LoadedAt', type: 'datetime2' },
      ],
    });
  });

  test('are those that tasks name where no file defines it', () => {
    const { table } = columnsOfFiles(ORDERS, 'src.Orders');
    expect([table.isOpen, table.columns.map(({ name }) => name).sort()]).toEqual([true, ['Id', 'Price', 'Quantity']]);
  });

  test('are told from those of a namesake on another connection', () => {
    const files = {
      'sqldag.yml': 'tasks: {b: {conn_id: other}}',
      'a.sql': 'CREATE TABLE s.T (A int); INSERT s.T VALUES (1)',
      'b.sql': 'CREATE TABLE s.T (B int); INSERT s.T VALUES (1)',
    };
    for (const task of ['a', 'b']) {
      const columns = columnsOfFiles(files, { label: 's.T', task });
      expect(columns.table.columns[0].name).toBe(task.toUpperCase());
      const { scene } = viewOf(graphOfFiles(files), { folds: {}, showTables: true }, columns);
      expect(scene.edges.filter(({ to }) => to.table?.open).map(edgeTitle)).toEqual([`${task} → s.T`]);
    }
  });

  test('fill a card only so far, and the one that is lit is always on it', () => {
    const names = Array.from({ length: 300 }, (_, index) => `C${index} int`);
    const files = { 'a.sql': `CREATE TABLE s.Wide (${names}); INSERT s.Wide (C250) VALUES (1)` };
    expect(drawn(files, 's.Wide').cards['s.Wide']).toMatchObject({ rows: { length: 12 }, more: 288 });
    const lit = drawn(files, 's.Wide', 'c250').cards['s.Wide'];
    expect(lit).toMatchObject({ rows: [{ name: 'C250', mark: 'chosen' }], more: 299 });
  });
});

describe("a column's path", () => {
  test('has each step through a temporary table, a procedure and a CTE', () => {
    expect(links(ORDERS, 'dw.Sales', 'Amount', 'upstream')).toEqual([
      'load.sales: src.Orders.Quantity, src.Orders.Price > #work.Total = Quantity * Price > dw.Sales.Amount = Total',
    ]);
    expect(links(ORDERS, 'dw.Sales', 'Amount', 'downstream')).toEqual([
      'report: dw.Sales.Amount > sums.Total = SUM(Amount) > rpt.Totals.Total = Total',
    ]);
  });

  test('says where a column gets values from no column', () => {
    expect(links(ORDERS, 'dw.Sales', 'LoadedAt', 'upstream')).toEqual([
      'load.sales:  > dw.Sales.LoadedAt = SYSUTCDATETIME()',
    ]);
  });

  test('lights its tables and tasks row by row, and leaves the rest dim', () => {
    const { edges, dimmed, scene } = drawn(ORDERS, 'dw.Sales', 'Amount');
    expect(edges).toEqual([
      'dw.Sales.Amount → report',
      'load.sales → dw.Sales.Amount',
      'report → rpt.Totals.Total',
      'src.Orders.Price → load.sales',
      'src.Orders.Quantity → load.sales',
    ]);
    expect(dimmed.sort()).toEqual(['other', 'tables']);
    expect(mermaidOf(scene)).toMatch(/dw\.Sales.*Amount/);
    expect(drawn(ORDERS, 'dw.Sales', 'Amount', { isPathAlone: true })).toMatchObject({ edges, dimmed: [] });
    expect(drawn(ORDERS, 'dw.Sales', 'Amount', { showTables: true }).edges).toEqual(edges);
    expect(drawn(ORDERS, 'dw.Sales', 'Amount', { folds: { load: true } }).edges).toContain('load → dw.Sales.Amount');
  });

  test("shows what can't be followed, with why", () => {
    const files = {
      'a.sql': 'CREATE TABLE s.T (A int); INSERT s.T (A) EXEC far.Rows',
      'b.sql': 'DECLARE @sql nvarchar(max) = (SELECT Body FROM s.Jobs); EXEC (@sql); EXEC far.Tidy',
    };
    const { path } = columnsOfFiles(files, 's.T', 'A');
    expect(path.upstream.links[0].from).toMatchObject([{ why: expect.stringContaining('far.Rows') }]);
    expect(path.unfollowed.shown.map(({ task, why }) => `${task}: ${why}`).sort()).toEqual([
      'a: no file defines far.Rows',
      'b: its SQL is put together at run time',
      'b: no file defines far.Tidy',
    ]);
    expect(pathStatus(path)).toBe('A: 0 columns upstream, 0 downstream, 1 unknown');
    expect(drawn(files, 's.T', 'A').edges).toEqual(['a → s.T.A', 'unknown source → a']);
  });

  test('counts a column that is made from itself once, and not as its own source', () => {
    const { path } = columnsOfFiles({ 'a.sql': 'UPDATE s.T SET A = A + B' }, 's.T', 'A');
    expect([path.upstream.links[0].from.map(({ name }) => name), path.downstream.links]).toEqual([['A', 'B'], []]);
    expect(pathStatus(path)).toBe('A: 1 column upstream, 0 downstream');
  });

  test('has no loop when it is alone, though one task takes it through several tables', () => {
    const files = { 'all.sql': 'INSERT s.B (X) SELECT X FROM s.A; INSERT s.C (X) SELECT X FROM s.B' };
    const { edges } = drawn(files, 's.B', 'X', { isPathAlone: true }).scene;
    const chain = [edges.find(({ from }) => from.name === 's.A').from];
    for (const _ of edges) chain.push(edges.find(({ from }) => from === chain.at(-1)).to);
    expect([chain.map(nameOf), new Set(chain).size]).toEqual([['(s.A)', 'all', '(s.B)', 'all', '(s.C)'], 5]);
  });

  test('has one row for a column that tasks spell differently', () => {
    const files = { 'a.sql': 'INSERT s.B (x) SELECT id FROM s.A', 'b.sql': 'INSERT s.C (y) SELECT X FROM s.B' };
    expect(drawn(files, 's.A', 'ID').edges).toEqual(['a → s.B.x', 'b → s.C.y', 's.A.id → a', 's.B.x → b']);
  });

  test('of a large pipeline starts alone with the nearest links, and counts the rest', () => {
    const step = (at: number) => [`t${at}.sql`, `SELECT A INTO s.T${at + 1} FROM s.T${at}`];
    const files = Object.fromEntries(Array.from({ length: 60 }, (_, at) => step(at)));
    const { path } = columnsOfFiles(files, 's.T0', 'A');
    expect([path.downstream.links.at(-1).task, path.downstream.more]).toEqual(['t49', 10]);
    expect(pathStatus(path)).toBe('A: 0 columns upstream, at least 50 downstream');
    expect(drawn(files, 's.T0', 'A')).toMatchObject({ dimmed: [], edges: { length: 100 } });
  });
});

const TABLES = 'CREATE TABLE s.A (X int, Y int); CREATE TABLE s.B (P int, Q int)';
test.each([
  ['SELECT a.$0X FROM s.A a', ['s.A.X']],
  ['INSERT s.B (P, $0Q) SELECT X, Y FROM s.A', ['s.B.Q']],
  ['{% if false %}SELECT $0Y FROM s.A{% endif %}', ['s.A.Y']],
  ['SELECT X + 1 AS $0Z INTO s.C FROM s.A', ['s.C.Z']],
  ['WITH c AS (SELECT X + 1 AS $0Z, Y FROM s.A) INSERT s.B SELECT Z, Y FROM c', ['s.B.P']],
  ['DECLARE $0@v int; SELECT @v = X FROM s.A; INSERT s.B VALUES (@v, @v + 1)', ['s.B.P', 's.B.Q']],
  ['CREATE TABLE #t ($0Z int); INSERT #t SELECT X FROM s.A; INSERT s.B SELECT 1, Z FROM #t', ['s.B.Q']],
  ['CREATE PROCEDURE s.Go AS BEGIN SELECT X AS Z INTO #t FROM s.A; INSERT s.B (P) SELECT $0Z FROM #t END', ['s.B.P']],
  ['WITH c AS (SELECT X + Y AS Z FROM s.A) SELECT $0Z FROM c', ['s.A.X', 's.A.Y']],
  ['INSERT s.B (P) SELECT a$0.X AS Z FROM s.A a', ['s.B.P']],
  ['SEL$0ECT X FROM s.A', []],
])('the column to follow from %s', (sql, expected) => {
  const { snapshot, cursor } = fixture({
    'sqldag.yml': 'flow: [tables >> use]',
    'tables.sql': TABLES,
    'use.sql': sql,
    'call.sql': 'EXEC s.Go',
  });
  expect(storedColumnsAt(snapshot, cursor).map(({ table, column }) => `${table.label}.${column}`)).toEqual(expected);
});

test("a model's alias is its column, and its task opens to it", () => {
  const files = { 'sqldag.yml': 'folders: {m: {materialize: view}}', 'm/v.sql': 'SELECT X + 1 AS $0Z FROM s.A' };
  const { snapshot, cursor } = fixture(files);
  const [{ id, object }] = graphOfFiles(files).tasks;
  const { table } = columnsOfFiles(files, { label: object, task: id });
  expect(table).toMatchObject({ kind: 'view', columns: [{ name: 'Z' }] });
  expect(storedColumnsAt(snapshot, cursor)).toMatchObject([{ table: { id: table.id }, column: 'Z' }]);
});

test.each([
  { type: 'askColumns', turn: 1, table: 's.T', limit: 50 },
  { type: 'askColumns', turn: 1, table: { label: 's.T' }, limit: -1 },
  {
    type: 'openPlace',
    title: '',
    places: [{ text: '', file: 'a.sql', line: 1, column: 1, end: { line: 0, column: 1 } }],
  },
])('the host drops the message %j', (message) => {
  expect(FromGraph.safeParse(message).success).toBe(false);
});
