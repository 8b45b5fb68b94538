// A twin must get exactly what it would get on its own, but for the fixes of its tags.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { footprintOf } from '../../server/src/pipeline/footprint';
import { lintTags, lintTask } from '../../server/src/pipeline/lint';
import { paramsUsedIn } from '../../server/src/pipeline/lint/params';
import { twinFinder } from '../../server/src/pipeline/twins';
import { RUNS, SLOW } from '../limits/fuzz';
import { type Files, pipelineOf, problems, RUN } from '../support/fixture';

const MANIFEST = `params: {flag: false, days: 7, region: north, quoted: "o'neil", columns: [a, b], none: []}`;

/** The ids of the twins, once each has been compared. */
function twinsIn(files: Files): string[] {
  const [shared, alone] = [
    pipelineOf({ 'sqldag.yml': MANIFEST, ...files }),
    pipelineOf({ 'sqldag.yml': MANIFEST, ...files }),
  ];
  const twinOf = twinFinder(shared, RUN);
  return [...shared.tasks.values()].flatMap((task) => {
    const twin = twinOf(task);
    const same = alone.tasks.get(task.id);
    if (!twin || !same) return [];
    const onTags = lintTags(alone, same, RUN).found.length;
    expect(twin).toEqual({
      params: paramsUsedIn(alone.template(same.templatePath)),
      problems: lintTask(alone, same, RUN).map((one, index) => (index < onTags ? { ...one, fixes: undefined } : one)),
      footprint: footprintOf(alone, same),
    });
    return task.id;
  });
}

const load = (table: string) => `-- Loads ${table}
{% if params.flag %}TRUNCATE TABLE ${table};{% else %}DELETE ${table} WHERE Day = '{{ ds }}';{% endif %}
INSERT ${table} SELECT {% for column in params.columns %}{{ column }}, {% endfor %}N'{{ params.region }}' FROM src.${table};
PRINT '<< ti.task_id >>';
`;

test('files that differ only in their SQL or header are twins, with either kind of line end', () => {
  const files = {
    'a.sql': load('Orders'),
    'b.sql': load('CustomerAddresses'),
    'c.sql': `/* sqldag\nretries: 2\n*/\n${load('X')}`,
    'd.sql': load('Y').replaceAll('\n', '\r\n'),
    'e.sql': `-- More\n\n${load('Stock')}`.replaceAll('\n', '\r\n'),
  };
  expect(twinsIn(files)).toEqual(['b', 'c', 'e']);
});

test("a twin's warnings stand in its own file, and its own header silences them", () => {
  const files = {
    'a.sql': "SELECT '{{ params.region }}'",
    'b.sql': "SELECT 1; SELECT '{{ params.region }}'",
    'c.sql': "/* sqldag allow: unescaped-param */ SELECT '{{ params.region }}'",
  };
  expect(twinsIn(files)).toEqual(['b', 'c']);
  expect(problems({ 'sqldag.yml': 'params: {region: north}', ...files })).toEqual([
    'a.sql: unescaped-param: params.region',
    'b.sql: unescaped-param: params.region',
  ]);
});

test("a twin's own SQL is linted, and its own id is printed", () => {
  const files = {
    'a.sql': 'SELECT 1\n{%- if true %}, 2{% endif %} FROM {{ task.task_id }} ',
    'b.sql': 'SELECT 1 -- one\n{%- if true %}, 2{% endif %} FROM {{ task.task_id }} ',
    'c.sql': 'SELECT 3\n{%- if true %}, 4{% endif %} FROM {{ task.task_id }} ',
  };
  expect(twinsIn(files)).toEqual(['b', 'c']);
  expect(problems(files)).toEqual(['b.sql: commented-out: , 2']);
});

test.each([
  ['a tag in a string in one file only', 'SELECT {{ params.flag }} ', "SELECT '{{ params.flag }}' "],
  ['an N before one string only', "SELECT '{{ params.region }}'", "SELECT N'{{ params.region }}'"],
  ['SQL before the first tag in one file only', '{{ ds }} FROM t', 'SELECT {{ ds }} FROM t'],
  ['params of its own', 'SELECT {{ params.days }}', '/* sqldag params: {days: x} */ SELECT {{ params.days }}'],
  ['jinja: false', 'SELECT {{ ds }}', '/* sqldag jinja: false */ SELECT {{ ds }}'],
  ['a model', 'SELECT {{ ds }}', '/* sqldag materialize: view */ SELECT {{ ds }}'],
  ['a sqlcmd variable', 'SELECT {{ ds }}', 'SELECT $(x), {{ ds }}'],
  ['an alias that could be a shift', 'SELECT << ds >> FROM t', 'SELECT a << ds >> b'],
  [
    'SQL that makes the render too long',
    ...['x', 'x'.repeat(40_000)].map((sql) => `{% for i in range(900) %}${sql}{% endfor %}`),
  ],
])('%s makes no twin', (_, a, b) => {
  expect(twinsIn({ 'a.sql': a, 'b.sql': b })).toEqual([]);
});

test.each([
  "{% if ti.task_id == 'a' %}SQL{% endif %}",
  'SQL {{ task.owner }}',
  'SQL {{ task_instance_key_str }}',
  '{% set sql %}SQL{% endset %}{{ sql }}',
  '{% macro sql() %}SQL{% endmacro %}{{ sql() }}',
  '{% for x in [[1]] recursive %}SQL{{ loop(x) if x is iterable }}{% endfor %}',
  "SQL {% include '_part.sql' %}",
  "SQL {{ ti.xcom_pull('a') }}",
  'SQL {{ a }}',
  'SQL {{ params.nope }}',
  'SQL {{ 1 // 0 }}',
  'SQL {% if %}',
  "{{ '}} SQL' }}",
  "SQL '{# x #}'",
  'SQL {% for i in range(500) %}{% for j in range(1000) %}{% endfor %}{% endfor %}',
])('%s depends on more than its tags, or is too much to share', (template) => {
  const [a, b] = ['SELECT * FROM t', 'DELETE other'].map((sql) => template.replace('SQL', sql));
  expect(twinsIn({ 'a.sql': a, 'b.sql': b, '_part.sql': 'x' })).toEqual([]);
});

const PRINTS =
  `params.flag|params.region|params.quoted|params.columns|params.days + 1|ds|run_id|ti.task_id|task.task_id|ti.run_id
|dag.dag_id|x|'--'|'-'|''|"'"|'}}'|none|dag_run.run_type|params.flag == 'true'`.split(/\s*\|/);
const trim = fc.constantFrom('', '', '-');
const tag = (opener: string, inside: fc.Arbitrary<string>, closer: string) =>
  fc.tuple(trim, inside, trim).map(([before, text, after]) => `${opener}${before} ${text} ${after}${closer}`);
const statement = (...choices: string[]) => tag('{%', fc.constantFrom(...choices), '%}');
/** Each § is a place for SQL. */
const { body: skeleton } = fc.letrec<Record<string, string>>((tie) => ({
  body: fc
    .array(fc.oneof({ maxDepth: 2 }, fc.constant('§'), tie('single'), tie('single'), tie('block')), { maxLength: 5 })
    .map((parts) => parts.join('')),
  single: fc
    .tuple(
      fc.constantFrom('§_§', '§_§', '_', "§N'_'§", "§'a_'§", '§[_]§', '§-- _\n§', '§/* _ */§'),
      fc.oneof(
        { weight: 6, arbitrary: tag('{{', fc.constantFrom(...PRINTS), '}}') },
        fc.constantFrom('<< ds >>', '<< ti.task_id >>', '{# note #}', '{% raw %}{{ § }}{% endraw %}'),
        statement('set x = params.region', 'do params.columns.append(ds)'),
      ),
    )
    .map(([around, inner]) => around.replace('_', () => inner)),
  block: fc
    .oneof(
      fc.tuple(
        statement('if params.flag', 'if ds', 'if not params.days'),
        tie('body'),
        statement('else'),
        tie('body'),
        statement('endif'),
      ),
      fc.tuple(statement('for x in params.columns', 'for x in params.none'), tie('body'), statement('endfor')),
      fc.tuple(statement('with x = 1'), tie('body'), statement('endwith')),
    )
    .map((parts) => parts.join('')),
}));
const sql = fc
  .array(
    fc.oneof(
      {
        weight: 8,
        arbitrary: fc.constantFrom(
          'SELECT * FROM stg.A ',
          'DELETE dw.B;',
          'INSERT t',
          ' JOIN ',
          'EXEC p',
          'x',
          ' ',
          '\n',
          '\r\n',
          '\nGO\n',
        ),
      },
      fc.constantFrom(
        '\r',
        '-- c',
        '-',
        "'",
        "'s'",
        'N',
        '[',
        '/*',
        '{',
        '<',
        '>',
        'EXEC (@s)',
        'BEGIN TRY END TRY BEGIN CATCH END CATCH',
      ),
    ),
    { minLength: 1, maxLength: 3 },
  )
  .map((parts) => parts.join(''));
const file = fc.tuple(
  fc.constantFrom('', '', '/* sqldag retries: 1 */', '/* sqldag\r\nowner: me\r\n*/\r\n'),
  fc.array(sql, { minLength: 7, maxLength: 7 }),
);

test('random files around the same tags get what they would get alone', SLOW, () => {
  let twins = 0;
  const compare = (tags: string, fillings: [string, string[]][]) => {
    const texts = fillings.map(([header, parts]) => {
      let next = 0;
      return header + tags.replaceAll('§', () => parts[next++ % parts.length]);
    });
    twins += twinsIn(Object.fromEntries(texts.map((text, index) => [`t${'-'.repeat(index)}x.sql`, text]))).length;
  };
  fc.assert(fc.property(skeleton, fc.array(file, { minLength: 6, maxLength: 6 }), compare), RUNS);
  expect(twins).toBeGreaterThan(RUNS.numRuns);
});
