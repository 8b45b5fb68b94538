// A rename follows every use, or is refused.
import { describe, expect, test } from 'vitest';
import { upstreamIds } from '../../server/src/graph/task-graph';
import { planMove, references, rename, watchRenamings } from '../../server/src/ide';
import { renderTask } from '../../server/src/render/task';
import { edited, type Files, fixture, pipelineOf, places, problems, RUN } from '../support/fixture';

const MANIFEST = 'params: {[|reg$0ion|]: EU, other: 1}';
const sqlOf = (files: Files) => {
  const pipeline = pipelineOf(files);
  return [...pipeline.tasks.values()].map((task) => renderTask(pipeline, task, RUN).sql);
};

describe('a param', () => {
  const show = '{% macro show(p) %}{{ p.[|region|] }}{% endmacro %}';

  test.each<[string, string, Files?]>([
    ['an alias', "{% set p = params %}{{ p.[|region|] }}{{ p['[|region|]'] }}{{ p.get('[|region|]') }}{{ p.other }}"],
    ['an alias of an alias', "{% set p = params %}{% with q = (p) %}{{ '[|region|]' in q }}{% endwith %}"],
    ['the conf', "{% set c = dag_run.conf or {} %}{{ c.get('[|region|]', 1) }}{{ params.[|region|] }}"],
    ['a choice', '{{ (params if ds else dag.params).[|region|] }}{{ (params | default({})).[|region|] }}'],
    ['an argument', `${show}{{ show(params) }}{{ show(p=params) }}`],
    ['a default', '{% macro show(p=params) %}{{ p.[|region|] }}{% endmacro %}{{ show() }}'],
    ['an imported macro', "{% import '_m.sql' as m %}{{ m.show(params) }}", { '_m.sql': show }],
    [
      'a macro that passes it on',
      "{% from '_n.sql' import outer as o %}{{ o(1, params) }}",
      {
        '_m.sql': show,
        '_n.sql': "{% from '_m.sql' import show %}{% macro outer(n, all) %}{{ show(all) }}{% endmacro %}",
      },
    ],
    ['an include', "{% set p = params %}{% include '_p.sql' %}", { '_p.sql': '{{ p.[|region|] }}' }],
    ['an export', "{% import '_v.sql' as v with context %}{{ v.p.[|region|] }}", { '_v.sql': '{% set p = params %}' }],
    ['no other dict', "{% set p = {'region': 1} %}{{ p.region }}{{ params.[|region|] }}"],
    [
      'no shadowed alias',
      "{% set p = params %}{% for p in [{'region': 1}] %}{{ p.region }}{% endfor %}{{ p.[|region|] }}",
    ],
    ['no key that is another', "{% for k in ['other'] %}{{ params[k] }}{% endfor %}{{ params.[|region|] }}"],
    ['no key with another start', "{{ params.get('limit_' ~ ds) }}{% if params %}{{ params.[|region|] }}{% endif %}"],
  ])('is followed through %s', (_, sql, others = {}) => {
    const { pipeline, cursor, spans, files } = fixture({ 'sqldag.yml': MANIFEST, 'a.sql': sql, ...others });
    const { edits } = rename(pipeline, cursor, 'area');
    expect(places(edits)).toEqual(places(spans));
    expect(sqlOf(edited(files, edits))).toEqual(sqlOf(files));
    const last = spans.at(-1);
    expect(places(references(pipeline, { file: last.file, offset: last.span.start + 1 }, true))).toEqual(places(spans));
  });

  test.each([
    ["\n{% for k in ['region'] %}{{ params[k] }}{% endfor %}", "a.sql:2 works out a param's name"],
    ['{{ params[var.value.which] }}', "a.sql:1 works out a param's name"],
    ["{{ params['reg' ~ 'ion'] }}", "a.sql:1 works out a param's name"],
    ['{% for k, v in params.items() %}@{{ k }}{% endfor %}', 'as a whole'],
    ['{{ params | tojson }}', 'as a whole'],
    ['{% macro f(region, other) %}{% endmacro %}{{ f(**params) }}', 'as a whole'],
    ['{% set ns = namespace(p=params) %}{{ ns.p.region }}', 'as a whole'],
    ['{% macro f() %}{{ varargs[0].region }}{% endmacro %}{{ f(params) }}', 'as a whole'],
    ["{% macro f(p) %}{{ p.region }}{% endmacro %}{{ f(params) }}{{ f({'region': 1}) }}", 'other values too'],
  ])('is not renamed in %j', (sql, words) => {
    const { pipeline, cursor } = fixture({ 'sqldag.yml': MANIFEST, 'a.sql': sql });
    expect(rename(pipeline, cursor, 'area')).toEqual({ problem: expect.stringContaining(words) });
  });

  test("is not renamed while a task can't be read", () => {
    const { pipeline, cursor } = fixture({ 'sqldag.yml': MANIFEST, 'a.sql': Uint8Array.of(0xfc) });
    expect(rename(pipeline, cursor, 'area').problem).toContain('a.sql may use the old name');
  });
});

describe('a model', () => {
  const MODEL = {
    'orders.sql': '/* sqldag materialize: table */ SELECT 1 AS id',
    'by_tag.sql': 'SELECT * FROM {{ ord$0ers }}',
  };
  const renamed = (others: Files, name = 'sales') => {
    const { pipeline, cursor, files } = fixture({ ...MODEL, ...others });
    const { edits, moves, problem } = rename(pipeline, cursor, name);
    return problem ?? edited(files, edits, moves);
  };

  test.each([
    ['SELECT * FROM dbo.orders', 'SELECT * FROM dbo.sales'],
    ['SELECT * FROM [dbo].[Orders] o JOIN ORDERS p ON 1 = 1', 'SELECT * FROM [dbo].[sales] o JOIN sales p ON 1 = 1'],
    [
      'SELECT orders.id, dbo.orders.id, orders.* FROM dbo.orders',
      'SELECT sales.id, dbo.sales.id, sales.* FROM dbo.sales',
    ],
    ['SELECT orders.id FROM {{ orders }} WHERE 1 = 1', 'SELECT sales.id FROM {{ sales }} WHERE 1 = 1'],
    ['SELECT orders.id FROM dbo.orders AS orders', 'SELECT orders.id FROM dbo.sales AS orders'],
    [
      'SELECT COUNT(*) AS orders FROM dbo.orders -- dbo.orders',
      'SELECT COUNT(*) AS orders FROM dbo.sales -- dbo.orders',
    ],
    ['SELECT * FROM stg.orders s, dbo.orders d', 'SELECT * FROM stg.orders s, dbo.sales d'],
    [
      "IF OBJECT_ID(N'dbo.orders') > 0 SELECT * FROM dbo.orders",
      "IF OBJECT_ID(N'dbo.sales') > 0 SELECT * FROM dbo.sales",
    ],
    ["EXEC('SELECT * FROM dbo.orders')", "EXEC('SELECT * FROM dbo.sales')"],
    ['CREATE VIEW v AS SELECT id FROM dbo.orders', 'CREATE VIEW v AS SELECT id FROM dbo.sales'],
    ['/* sqldag reads: [dbo.orders] */ EXEC p', '/* sqldag reads: [dbo.sales] */ EXEC p'],
    ['{% if false %}SELECT * FROM dbo.orders{% endif %}', '{% if false %}SELECT * FROM dbo.sales{% endif %}'],
    ['UPDATE orders SET id = 2 FROM dbo.orders', 'UPDATE sales SET id = 2 FROM dbo.sales'],
    ['UPDATE orders SET id = 2 FROM dbo.orders AS orders', 'UPDATE orders SET id = 2 FROM dbo.sales AS orders'],
    [
      'WITH sales AS (SELECT * FROM dbo.orders) SELECT (SELECT 1 FROM sales), (SELECT 2 FROM orders)',
      'WITH sales AS (SELECT * FROM dbo.sales) SELECT (SELECT 1 FROM sales), (SELECT 2 FROM dbo.sales)',
    ],
    [
      'WITH [Sales] AS (SELECT * FROM orders) SELECT * FROM Sales s JOIN [orders] o ON s.id = o.id',
      'WITH [Sales] AS (SELECT * FROM dbo.sales) SELECT * FROM Sales s JOIN dbo.[sales] o ON s.id = o.id',
    ],
    ['SELECT SUM(orders.id) AS sales FROM dbo.orders', 'SELECT SUM(sales.id) AS sales FROM dbo.sales'],
    ['SELECT * FROM dbo.orders, sales.Region r', 'SELECT * FROM dbo.sales, sales.Region r'],
    ['SELECT sales.id FROM dbo.orders o, stg.sales', 'SELECT sales.id FROM dbo.sales o, stg.sales'],
  ])('takes its reader along: %s', (before, after) => {
    const files = renamed({ 'reader.sql': before });
    expect(files['reader.sql'] ?? files).toBe(after);
    expect(upstreamIds(pipelineOf(files)).get('reader')).toEqual(['sales']);
  });

  test('gets its schema where an include has a CTE of the new name, or a view would look in its own schema', () => {
    const files = renamed({
      '_cte.sql': 'WITH sales AS (SELECT 2 AS id)',
      'reader.sql': "{% include '_cte.sql' %} SELECT * FROM orders",
    });
    expect(files['reader.sql'] ?? files).toContain('FROM dbo.sales');
    const others = renamed({
      'table.sql': 'CREATE TABLE mart.sales (id int)',
      'view.sql': 'CREATE VIEW mart.v AS SELECT id FROM orders',
    });
    expect(others['view.sql'] ?? others).toContain('FROM dbo.sales');
  });

  test.each([
    ['WITH sales AS (SELECT 2 AS id) SELECT * FROM sales, orders', 'means something else here'],
    ['SELECT * FROM {{ orders }} JOIN stg.sales ON 1 = 1', 'means something else here'],
    ['SELECT 1 FROM orders WHERE EXISTS (SELECT 1 FROM t sales WHERE n = orders.id)', 'means something else here'],
    ['SELECT 1 FROM t sales WHERE EXISTS (SELECT 1 FROM dbo.orders WHERE id = sales.id)', 'means something else here'],
    ['SELECT * FROM dbo.orders, (SELECT 1 AS n) AS sales', 'means something else here'],
    ["WITH {{ 'sa' ~ 'les' }} AS (SELECT 2 AS id) SELECT * FROM orders", 'may not mean dbo.sales'],
    ['SELECT * FROM sales', 'names another table'],
    ['INSERT dbo.sales SELECT id FROM dbo.orders o', 'names another table'],
  ])('is not given a name that would change the meaning of %s', (sql, words) => {
    expect(renamed({ 'reader.sql': sql })).toMatch(new RegExp(`^reader\\.sql:1: .*${words}`));
  });

  test('takes along a task of the manifest, a grant and a file that is switched off', () => {
    const others = {
      'sqldag.yml': 'tasks:\n  t: {sql: "SELECT 1 FROM dbo.orders"}',
      'grant.sql': 'GRANT SELECT ON dbo.orders TO readers',
      'off.sql': '/* sqldag enabled: false */ SELECT * FROM dbo.orders',
    };
    const expected = Object.entries(others).map(([file, text]) => [file, text.replace('orders', 'sales')]);
    expect(renamed(others)).toMatchObject(Object.fromEntries(expected));
  });

  test.each([
    "{% set t = 'orders' %}SELECT * FROM dbo.{{ t }}",
    "EXEC load_from 'dbo.orders'",
    'SELECT * FROM Other.dbo.orders',
    'SELECT * FROM {{ var.value.schema }}.orders',
    'SELECT orders.id FROM dbo.orders; SELECT orders.id FROM stg.orders',
  ])('is not renamed past %s', (sql) => {
    expect(renamed({ 'reader.sql': sql })).toMatch(/^reader\.sql:1: This may name dbo\.orders/);
  });

  test.each([
    ['01_orders', 'starts with no digit'],
    ['my-orders', 'only letters, digits and _'],
    ['ds', 'a meaning of its own'],
    ['none', 'a meaning of its own'],
    ['n', "'n' is a variable there"],
  ])("is not given the name %s, which its tags can't have", (name, words) => {
    expect(renamed({ 'by_tag.sql': '{% set n = 1 %}SELECT * FROM {{ ord$0ers }}' }, name)).toContain(words);
  });

  test('a name that SQL must quote is quoted, and a folder with another schema takes the readers along', () => {
    const files = {
      'sqldag.yml': 'defaults: {materialize: table}\nfolders: {mart: {schema: mart}}',
      'orders.sql': 'SELECT 1 AS id',
      'mart/reader.sql': 'SELECT orders.id FROM orders UNION SELECT id FROM [dbo].orders x',
    };
    const moves = [{ from: 'orders.sql', to: 'mart/01_orders.sql' }];
    const { edits, breaks } = planMove(pipelineOf(files), moves);
    expect(breaks).toEqual([]);
    expect(edited(files, edits, moves)['mart/reader.sql']).toBe(
      'SELECT [01_orders].id FROM mart.[01_orders] UNION SELECT id FROM [mart].[01_orders] x',
    );
  });
});

describe('a move', () => {
  const files = {
    'sqldag.yml': 'exclude: [old/**]\nfolders: {load: {params: {days: 1}}}',
    'load/orders.sql': '/* sqldag materialize: table */ SELECT {{ params.days }} AS id',
    'load/lines.sql': "{% include '_part.sql' %}",
    'report/total.sql': 'SELECT * FROM {{ load.orders }}',
    'report/plain.sql': '/* sqldag depends_on: lines */ SELECT * FROM dbo.orders',
    '_part.sql': 'PRINT 1',
    'old/x.sql': '',
  };
  const plan = (from: string, to: string) => planMove(pipelineOf(files), [{ from, to }]);

  test.each([
    ['load/lines.sql', '../lines.sql', ['report/plain.sql:1: load.lines would not be a task']],
    ['load/lines.sql', 'load/_lines.sql', ['report/plain.sql:1: load.lines would not be a task']],
    ['load/lines.sql', 'load/lines.txt', ['report/plain.sql:1: load.lines would not be a task']],
    ['load/lines.sql', 'old/lines.sql', ['report/plain.sql:1: ']],
    ['_part.sql', '../_part.sql', ['load/lines.sql:1: _part.sql would be outside']],
    ['load/orders.sql', 'load/01_orders.sql', ["report/total.sql:1: {{ load.01_orders }} can't name a task"]],
    ['load/orders.sql', 'report/orders.sql', ["load/orders.sql:1: No param is named 'days'"]],
    [
      'load/orders.sql',
      '../orders.sql',
      ['report/total.sql:1: load.orders would not', 'report/plain.sql:1: This names dbo.orders'],
    ],
    ['sqldag.yml', 'load/notes.txt', ["load/orders.sql:1: No param is named 'days'"]],
    ['report/total.sql', '../total.sql', []],
    ['load', '2_stage', []],
    ['notes.md', 'load/notes.md', []],
  ])('of %s to %s tells what it breaks', (from, to, expected) => {
    expect(plan(from, to).breaks).toEqual(expected.map((words) => expect.stringContaining(words)));
  });

  test("follows a sqlcmd runner's lines, and one that is commented out stays no task", () => {
    const scripts = {
      'run.sql': ':r b.sql\n:r a.sql\n--:r wipe.sql\n',
      'a.sql': 'PRINT 1',
      'b.sql': 'PRINT 2',
      'wipe.sql': 'PRINT 3',
    };
    const moves = [
      { from: 'b.sql', to: 'c.sql' },
      { from: 'wipe.sql', to: 'clear.sql' },
    ];
    const { edits, breaks } = planMove(pipelineOf(scripts), moves);
    expect([edited(scripts, edits)['run.sql'], breaks]).toEqual([':r c.sql\n:r a.sql\n--:r clear.sql\n', []]);
    expect(planMove(pipelineOf(scripts), [{ from: 'b.sql', to: '../b.sql' }]).breaks).toEqual([
      expect.stringContaining('run.sql:1'),
    ]);
  });

  test('writes no tag that Jinja would refuse', () => {
    expect(edited(files, plan('load/orders.sql', 'load/01_orders.sql').edits)['report/total.sql']).toBe(
      files['report/total.sql'],
    );
    const moved = edited(files, plan('load', 'my-load').edits, [{ from: 'load', to: 'my-load' }]);
    expect([moved['report/total.sql'], problems(moved)]).toEqual(['SELECT * FROM {{ orders }}', []]);
  });

  test('is told once it is made, and again when it is undone', () => {
    const { edits, renamings } = plan('load', 'stage');
    const [before, after] = [pipelineOf(files), pipelineOf(edited(files, edits, [{ from: 'load', to: 'stage' }]))];
    const watch = watchRenamings();
    watch.expect(renamings);
    expect(watch.take(before)).toBeUndefined();
    expect(watch.take(after)).toMatchObject({
      tasks: [
        ['load.lines', 'stage.lines'],
        ['load.orders', 'stage.orders'],
      ],
      groups: [['load', 'stage']],
    });
    expect(watch.take(after)).toBeUndefined();
    expect(watch.take(before)?.groups).toEqual([['stage', 'load']]);
  });
});
