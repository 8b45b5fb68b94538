// Editing a manifest that states the whole DAG.
import { expect, test } from 'vitest';
import { completions, definition, hover, rename } from '../../server/src/ide';
import { edited, fixture, problems } from '../support/fixture';

const MANIFEST = `discover: false
data_edges: false
groups: { in: {}, in.deep: {}, old: { prefix: false } }
tasks:
  in.orders: { file: sql/orders.sql }
  in.deep.x: { sql: PRINT 1 }
  orders: { file: sql/report.sql, group: old }
  mail: { operator: a.B, args: { a: { $output: in.orders }, b: "{{ ti.xcom_pull(task_ids='in.orders') }}" } }
flow: [in.orders >> orders, in.deep >> old]
edge_labels: { in.orders >> orders: rows }
`;
const FILES = {
  'sqldag.yml': MANIFEST,
  'sql/orders.sql': 'SELECT 1',
  'sql/report.sql': "-- {{ ti.xcom_pull('in.orders') }}",
};

/** With the cursor after the first `before`. */
const at = (before: string, typed = '') =>
  fixture({ ...FILES, 'sqldag.yml': MANIFEST.replace(before, () => `${before}${typed}$0`) });

test.for<[string, string, RegExp, string]>([
  ['  in.ord', 'sales', /in\.orders/g, 'in.sales'],
  ['  ord', 'report', /(?<= )orders/g, 'report'],
  ['groups: { i', 'extract', /\bin\b/g, 'extract'],
  ['flow: [in.orders >> orders, in.de', 'low', /in\.deep/g, 'in.low'],
  ['group: ol', 'legacy', /\bold\b/g, 'legacy'],
])('a rename at %j to %s moves no file', ([before, name, old, fresh]) => {
  const { pipeline, cursor } = at(before);
  const { edits, moves, problem } = rename(pipeline, cursor, name);
  expect([problem, moves]).toEqual([undefined, []]);
  const renamed = edited(FILES, edits);
  expect(renamed).toEqual(
    Object.fromEntries(Object.entries(FILES).map(([file, text]) => [file, text.replace(old, fresh)])),
  );
  expect(problems(renamed).filter((found) => !found.includes('cannot-preview'))).toEqual([]);
});

test('a group leads to its entry', () => {
  const { pipeline, cursor } = at('in.deep >> ol');
  expect(definition(pipeline, cursor)?.targets).toMatchObject([{ span: { start: MANIFEST.indexOf('old: {') } }]);
});

test.for([
  ['group: ol', '', 'old'],
  ['in.deep >> ol', '', 'in.deep'],
  ['$output: in', '', 'in.deep.x'],
  ['$output: in.orders', ', k', 'key'],
  ['args: { ', 'c: { $d', '$datetime'],
  ['sql: PRINT 1', ', owner: { $', '$var'],
  ['sql: PRINT 1', ', owner: { $var: a, as: ', 'int'],
])('after %j and %j, %s is offered', ([before = '', typed = '', label]) => {
  const closed = typed.includes('{') ? (before.startsWith('args') ? ' }, ' : ' }') : '';
  const { snapshot, cursor } = fixture({
    'sqldag.yml': MANIFEST.replace(before, () => `${before}${typed}$0${closed}`),
  });
  expect(completions(snapshot, cursor)?.items.map((item) => item.label)).toContain(label);
});

test('a form is explained', () => {
  const { snapshot, cursor } = at('$out');
  expect(hover(snapshot, cursor)?.markdown).toContain('XCom');
});
