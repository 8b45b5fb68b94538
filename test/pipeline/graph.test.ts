import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { loading } from '../../server/src/checks/pipeline/loading';
import { graphOf } from '../../server/src/graph';
import { upstreamIds } from '../../server/src/graph/task-graph';
import type { Pipeline } from '../../server/src/project/pipeline';
import { reasonsOf } from '../support/edges';
import { type Files, pipelineOf, problems } from '../support/fixture';

const sqlFiles = (...paths: string[]): Files => Object.fromEntries(paths.map((path) => [path, 'SELECT 1']));
const header = (yaml: string) => `/* sqldag\n${yaml}\n*/\nSELECT 1`;
const ids = (files: Files) => [...pipelineOf(files).tasks.keys()];
const edgesOf = (pipeline: Pipeline) =>
  [...upstreamIds(pipeline)].flatMap(([to, sources]) => sources.map((from) => `${from} > ${to}`)).sort();

function checkEdges(files: Files, expected: string[]) {
  expect(problems(files)).toEqual([]);
  expect(edgesOf(pipelineOf(files))).toEqual(expected.toSorted());
}

describe('ids', () => {
  test('a folder is a group without its number, and a file keeps its own', () => {
    expect(ids(sqlFiles('01_deploy/02_tables.sql', '2. Load it/dbo.Größe (1).SQL', 'a/v1.2/c.sql'))).toEqual([
      'deploy.02_tables',
      'Load_it.dbo.Größe__1_',
      'a.v1_2.c',
    ]);
  });

  test('an accent gives the same id, composed or not', () => {
    expect(ids(sqlFiles('cafe\u0301.sql'))).toEqual(['caf\u00e9']);
  });

  test('group: false changes ids only, and is not inherited', () => {
    const files = {
      ...sqlFiles('1_a/x.sql', '2_b/y.sql', '2_b/c/z.sql'),
      'sqldag.yml': 'folders: {2_b: {group: false}}',
    };
    checkEdges(files, ['a.x > y', 'a.x > c.z']);
  });

  test('hidden, built, excluded, generated, included, disabled and nested files are no tasks', () => {
    const files = {
      ...sqlFiles('_lib/a.sql', '_b.sql', '.git/c.sql', 'bin/d.sql', 'x/obj/e.sql', 'node_modules/f.sql', 'dags/g.sql'),
      ...sqlFiles('scratch/h.sql', 'part.sql', 'other/i.sql'),
      'other/sqldag.yml': '',
      'off.sql': header('enabled: false'),
      'main.sql': "{% include 'part.sql' %}",
      'sqldag.yml': 'exclude: [scratch/**]',
    };
    expect(ids(files)).toEqual(['main']);
  });

  test.each([
    [['1_a/x.sql', '2_a/y.sql'], 'the folder 1_a and the folder 2_a'],
    [['a b.sql', 'a_b.sql'], 'the file a b.sql and the file a_b.sql'],
    [['a.sql', 'a/x.sql'], 'the folder a and the file a.sql'],
  ])('a clash of %j names both', (paths, both) => {
    expect(checkPipeline(pipelineOf(sqlFiles(...paths)))).toMatchObject([
      { code: 'duplicate-id', message: expect.stringContaining(both) },
    ]);
  });

  test('files that include each other are still reported', () => {
    expect(problems({ 'a.sql': "{% include 'b.sql' %}", 'b.sql': "{% include 'a.sql' %}" })).toContainEqual(
      expect.stringContaining('render-error'),
    );
  });

  test('a manifest under another spelling is an error', () => {
    expect(problems({ 'a.sql': '', 'sqldag.yaml': 'dag_id: x' })).toEqual(['sqldag.yaml: invalid-value: ']);
  });

  test('entries share a file, or have none', () => {
    const manifest = 'tasks:\n  eu: {file: load/x.sql}\n  us: {file: load/x.sql}\n  dates: {sql: EXEC dates}';
    expect(ids({ ...sqlFiles('load/x.sql'), 'sqldag.yml': manifest })).toEqual(['load.eu', 'load.us', 'dates']);
  });

  test('an exact id wins over a bare name, which must be unique', () => {
    checkEdges({ ...sqlFiles('x.sql', 'g/x.sql'), 'y.sql': header('depends_on: x') }, ['x > y']);
    expect(problems({ ...sqlFiles('g/x.sql', 'h/x.sql'), 'y.sql': header('depends_on: x') })).toEqual([
      'y.sql: ambiguous-task: x',
    ]);
  });
});

describe('numbered edges', () => {
  test('numbers run in numeric order, equal ones side by side, and unnumbered entries take no part', () => {
    checkEdges(
      sqlFiles('10_g.sql', '2_a.sql', '4_b.sql', '4.1_c.sql', '05_d.sql', '5_e.sql', '05b_f.sql', 'free.sql'),
      ['2_a > 4_b', '4_b > 4.1_c', '4.1_c > 05_d', '4.1_c > 5_e', '05_d > 05b_f', '5_e > 05b_f', '05b_f > 10_g'],
    );
  });

  test("an edge between groups joins one's leaves to the other's roots, and stays one link", () => {
    const files = sqlFiles('1_a/1_x.sql', '1_a/2_y.sql', '1_a/free.sql', '2_b/p.sql', '2_b/q.sql');
    checkEdges(files, ['a.1_x > a.2_y', 'a.2_y > b.p', 'a.2_y > b.q', 'a.free > b.p', 'a.free > b.q']);
    expect(graphOf(pipelineOf(files)).links.map(({ from, to }) => [from.group, to.group])).toContainEqual(['a', 'b']);
  });

  test('ordered: false takes a folder out of the sequence, and its contents still order themselves', () => {
    const files = sqlFiles('1_a.sql', '2_b/1_x.sql', '2_b/2_y.sql', '3_c.sql');
    checkEdges({ ...files, 'sqldag.yml': 'folders: {2_b: {ordered: false}}' }, ['1_a > 3_c', 'b.1_x > b.2_y']);
  });

  test('one that a path implies is dropped, unless a trigger rule gives it a meaning', () => {
    const files = {
      ...sqlFiles('1_a.sql', '2_c.sql', 'b.sql'),
      'sqldag.yml': 'flow: [1_a >> b >> 2_c]\nallow: hidden-failure',
    };
    checkEdges(files, ['1_a > b', 'b > 2_c']);
    for (const file of ['b.sql', '2_c.sql']) {
      checkEdges({ ...files, [file]: header('trigger_rule: all_done') }, ['1_a > b', 'b > 2_c', '1_a > 2_c']);
    }
  });
});

describe('written edges', () => {
  test('flow takes lists, groups and both directions, and an implied edge stays', () => {
    const flow = 'flow:\n  - a >> [b, g]\n  - "[b, g] >> c << d"\n  - a >> c';
    checkEdges({ ...sqlFiles('a.sql', 'b.sql', 'c.sql', 'd.sql', 'g/x.sql'), 'sqldag.yml': flow }, [
      'a > b',
      'a > g.x',
      'b > c',
      'g.x > c',
      'd > c',
      'a > c',
    ]);
  });

  test('an XCom that is pulled, even by an include in a branch not taken, is an edge with a reason', () => {
    const files = {
      ...sqlFiles('g/a.sql'),
      'b.sql': "{% if false %}{% include '_p.sql' %}{% endif %}",
      '_p.sql': "{{ ti.xcom_pull(task_ids='a') }}",
    };
    expect(reasonsOf(files, 'g.a', 'b')).toEqual([
      { kind: 'written', text: 'b pulls the XCom of a', file: '_p.sql', span: { start: 26, end: 27 } },
    ]);
  });

  test('only the macros that a task calls give it edges', () => {
    const library =
      "{% macro id() %}{{ ti.xcom_pull('2_b') }}{% endmacro %}{% macro batch() %}{{ id() }}{% endmacro %}{% macro log() %}{% endmacro %}";
    const files = {
      '_lib.sql': library,
      '1_a.sql': "{% import '_lib.sql' as lib %}{{ lib.log() }}",
      '2_b.sql': '',
      'c.sql': "{% from '_lib.sql' import batch %}{% if false %}{{ batch() }}{% endif %}",
    };
    checkEdges(files, ['1_a > 2_b', '2_b > c']);
  });

  test.each([
    ['g.a', '', ['b.sql: computed-pull: t']],
    ['a', 'depends_on: a', ['b.sql: computed-pull: t']],
    ['g.a', 'depends_on: a', []],
  ])('a pull of the computed name %s with %j', (name, keys, expected) => {
    const sql = `/* sqldag\n${keys}\n*/{% set t = '${name}' %}{{ ti.xcom_pull(task_ids=t) }}`;
    expect(
      problems({ 'g/a.sql': '', 'b.sql': sql }, { xcoms: { a: { return_value: '1' } } }).filter((one) =>
        one.includes('pull:'),
      ),
    ).toEqual(expected);
  });

  test('a cycle lists the reason for each edge, and the graph is still there', () => {
    const pipeline = pipelineOf({ '1_a.sql': header('depends_on: 2_b'), '2_b.sql': '' });
    expect(loading.pipeline(pipeline)).toMatchObject([{ code: 'cycle', file: '1_a.sql' }]);
    expect(loading.pipeline(pipeline)[0].message).toContain('2_b → 1_a: 1_a depends_on 2_b');
    expect(loading.pipeline(pipeline)[0].message).toContain('1_a → 2_b: 1_a.sql is numbered before 2_b.sql');
    expect(edgesOf(pipeline)).toEqual(['1_a > 2_b', '2_b > 1_a']);
  });

  test.each([
    ['a >> a', 'cycle: a'],
    ['g >> x', 'cycle: x'],
    ['a >> nothing', 'unknown-task: nothing'],
    ['a', 'invalid-value: a'],
    ['a >> >> g', 'invalid-value: a >> >> g'],
  ])('refuses the flow %s', (line, problem) => {
    expect(problems({ ...sqlFiles('a.sql', 'g/x.sql'), 'sqldag.yml': `flow:\n  - ${line}` })).toEqual([
      `sqldag.yml: ${problem}`,
    ]);
  });
});

test('the graph depends on neither the order of listing nor dropped edges', () => {
  const part = fc.constantFrom('1_a', '2_b', '2_c', '3_d', 'e');
  const paths = fc.uniqueArray(
    fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => `${parts.join('/')}t.sql`),
    {
      minLength: 2,
      maxLength: 10,
    },
  );
  const reach = (pipeline: Pipeline) => {
    const upstream = upstreamIds(pipeline);
    return [...upstream].map(([id, direct]) => {
      const all = new Set(direct);
      for (const source of all) for (const further of upstream.get(source) ?? []) all.add(further);
      return [id, [...all].sort()];
    });
  };
  fc.assert(
    fc.property(paths, fc.array(fc.tuple(fc.nat(), fc.nat()), { maxLength: 4 }), (files, pairs) => {
      const names = ids(sqlFiles(...files));
      const flow = `flow: [${pairs.map((pair) => pair.map((index) => names[index % names.length]).join(' >> '))}]`;
      const pipeline = pipelineOf({ ...sqlFiles(...files), 'sqldag.yml': flow });
      expect(edgesOf(pipelineOf({ ...sqlFiles(...files.toReversed()), 'sqldag.yml': flow }))).toEqual(
        edgesOf(pipeline),
      );
      // Under this rule no edge is dropped.
      const whole = pipelineOf({ ...sqlFiles(...files), 'sqldag.yml': `${flow}\ndefaults: {trigger_rule: all_done}` });
      expect(reach(pipeline)).toEqual(reach(whole));
    }),
    { seed: 1, numRuns: 300 },
  );
});
