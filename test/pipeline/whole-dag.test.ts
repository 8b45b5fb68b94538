// A manifest that states the whole DAG: `discover: false` and `groups`.
import { describe, expect, test } from 'vitest';
import { renderTask } from '../../server/src/render';
import { edgesOf } from '../support/edges';
import { type Files, pipelineOf, problems, RUN } from '../support/fixture';

const whole = (manifest: string, files: Files = {}): Files => ({
  'sqldag.yml': `discover: false\ndata_edges: false\n${manifest}`,
  ...files,
});
const NOTHING = '{ sql: PRINT 1 }';
const tasksOf = (files: Files) =>
  [...pipelineOf(files).tasks.values()].map(({ id, name, group = '-' }) => `${id} is ${name} in ${group}`).sort();

test('only entries are tasks, whatever lies beside them', () => {
  const files = whole('tasks: { b: { file: 1_in/01_a.sql }, a: { file: 1_in/02_b.sql }, c: { file: 1_in/02_b.sql } }', {
    '1_in/01_a.sql': 'INSERT t VALUES (1)',
    '1_in/02_b.sql': 'PRINT 1',
    '2_out/stray.sql': '{{ broken',
    'run.sql': ':r 1_in/01_a.sql\n:r 1_in/02_b.sql',
    'V1__one.sql': 'PRINT 1',
    'flyway.conf': '',
  });
  expect(tasksOf(files)).toEqual(['a is a in -', 'b is b in -', 'c is c in -']);
  expect(edgesOf(pipelineOf(files))).toEqual([]);
  expect(problems(files)).toEqual([]);
});

test('ids stay as they are written', () => {
  const ids = [
    'orders',
    'in.orders',
    'in.v1.2',
    'in.deep.in',
    'v1.2',
    'größe',
    '\u212b',
    '01_a',
    'constructor',
    '2024',
  ];
  const files = whole(`
groups: { in: {}, in.deep: {}, old: { prefix: false }, inner: { group: old }, in.flat: { prefix: false } }
flow: [orders >> in.orders >> \u212b, in >> inner]
tasks:
${ids.map((id) => `  "${id}": ${NOTHING}`).join('\n')}
  in.top: { sql: PRINT 1, group: false }
  old.x: { sql: PRINT 1, group: old }
  inner.y: ${NOTHING}
  z: { sql: PRINT 1, group: in.flat }`);
  expect(problems(files)).toEqual([]);
  expect(tasksOf(files)).toEqual(
    [
      ...['orders', 'v1.2', 'größe', '\u212b', '01_a', 'constructor', '2024', 'in.top'].map(
        (id) => `${id} is ${id} in -`,
      ),
      'in.orders is orders in in',
      'in.v1.2 is v1.2 in in',
      'in.deep.in is in in in.deep',
      'old.x is old.x in old',
      'inner.y is y in inner',
      'z is z in in.flat',
    ].sort(),
  );
  expect(edgesOf(pipelineOf(files))).toEqual([
    'in.deep.in > inner.y',
    'in.orders > inner.y',
    'in.orders > \u212b',
    'in.v1.2 > inner.y',
    'orders > in.orders',
    'z > inner.y',
  ]);
});

test('a branch and a pull give no edge, an $output does, and none that is implied is dropped', () => {
  const files = whole(`
flow: [pick >> a >> b, pick >> c, a >> d, b >> d]
tasks:
  pick: { sql: SELECT 1, branch: { if_true: [b], if_false: [c] } }
  a: ${NOTHING}
  b: ${NOTHING}
  c: ${NOTHING}
  d: { sql: "PRINT '{{ ti.xcom_pull('pick') }}'" }
  e: { operator: a.B, args: { rows: [{ $output: d }] } }`);
  expect(edgesOf(pipelineOf(files))).toEqual(['a > b', 'a > d', 'b > d', 'd > e', 'pick > a', 'pick > c']);
});

test("a group's task keys are defaults for all below it, and groups work beside folders", () => {
  const { tasks } = pipelineOf({
    'sqldag.yml': `groups: { g: { retries: 2, owner: me }, g.h: { retries: 3 } }\ntasks: { g.h.a: { file: in/1_a.sql } }`,
    'in/1_a.sql': '',
    'in/2_b.sql': '',
  });
  expect([...tasks.keys()].sort()).toEqual(['g.h.a', 'in.2_b']);
  expect(tasks.get('g.h.a')?.settings).toMatchObject({ retries: 3, owner: 'me' });
});

describe('a file is read as Airflow reads it', () => {
  test.for([
    ['---\nconn_id: x\n---\nSELECT 1', '---\nconn_id: x\n---\nSELECT 1'],
    ["PRINT '<< ds >>'", "PRINT '<< ds >>'"],
    ["{{ ti.xcom_pull('g.orders') }} {{ ti.xcom_pull('orders') }}", '7 None'],
  ])('%j', ([sql = '', expected]) => {
    const manifest = `groups: { g: {} }\ntasks: { a: { file: a.sql }, b: { sql: ${JSON.stringify(sql)} }, g.orders: ${NOTHING} }`;
    const pipeline = pipelineOf(whole(manifest, { 'a.sql': sql }));
    const context = { ...RUN, xcoms: { 'g.orders': { return_value: '7' } }, tasksOfRun: new Set(['orders']) };
    for (const task of [pipeline.tasks.get('a'), pipeline.tasks.get('b')]) {
      expect(task).toMatchObject({ model: undefined, settings: { connId: 'mssql_default' } });
      expect(renderTask(pipeline, task, context).sql).toBe(expected);
    }
  });

  test("another task's name is no table", () => {
    const manifest = 'tasks: { a: { file: a.sql }, orders: { sql: SELECT 1 AS n, materialize: table } }';
    expect(problems(whole(manifest, { 'a.sql': 'SELECT * FROM {{ orders }}' }))).toEqual([
      'a.sql: unknown-name: orders',
    ]);
  });

  test('a header is refused, since its keys would do nothing', () => {
    const files = whole('tasks: { a: { file: a.sql } }', { 'a.sql': '/* sqldag\nenabled: false\n*/ PRINT 1' });
    expect(problems(files)).toEqual(['a.sql: misplaced-header: /* sqldag']);
  });
});

test.for([
  ['tasks: { a: { retries: 1 }, b: { sql: PRINT 1 } }', 'invalid-value: a'],
  ['tasks: { a b: { sql: PRINT 1 } }', 'invalid-value: a b'],
  ['folders: { in: {} }\ntasks: { b: { sql: PRINT 1 } }', 'invalid-value: folders'],
  ['tasks: { a: { sql: PRINT 1, group: nope } }', 'invalid-value: nope'],
  ['groups: { g: {} }\ntasks: { a: { sql: PRINT 1, group: g }, g.b: { sql: PRINT 1 } }', 'invalid-value: a'],
  ['groups: { g.h: {} }\ntasks: { g.h.a: { sql: PRINT 1 } }', 'invalid-value: g.h'],
  ['groups: { g: { group: g, prefix: false } }\ntasks: { a: { sql: PRINT 1, group: g } }', 'invalid-value: g'],
  ['groups: { g: { group_args: { tooltip: x } } }\ntasks: { g.a: { sql: PRINT 1 } }', 'invalid-value: tooltip'],
  ['groups: { g: {} }\ntasks: { g.a: { sql: PRINT 1 }, g: { sql: PRINT 1 } }', 'duplicate-id: g'],
])('%j is refused', ([manifest = '', expected]) => {
  expect(problems(whole(manifest))).toEqual([`sqldag.yml: ${expected}`]);
});
