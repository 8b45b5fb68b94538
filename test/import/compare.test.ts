import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { isError } from '../../server/src/base';
import { compare } from '../../server/src/import';
import { type DagExport, exportSchema, type WrittenDag, type WrittenTask } from '../../server/src/import/written';
import { loadProblemsOf } from '../../server/src/project';
import { folderWith, sqldag } from '../support/cli';
import { type Files, pipelineOf } from '../support/fixture';
import { adopted, copyOfRepository, REPOSITORY, summary, WHOLE } from './written';

const whole = (): DagExport => JSON.parse(fs.readFileSync(WHOLE, 'utf8'));
const compared = (files: Files, exported: DagExport) =>
  compare(pipelineOf(files), exported, exported.dags[0] as WrittenDag);

/** The adopted pipeline, for `pipelineOf`. */
function adoptedFiles(): Record<string, string> {
  const manifest = fs.readFileSync(path.join(adopted(copyOfRepository(), whole()), 'sqldag.yml'), 'utf8');
  const names = fs.readdirSync(path.join(REPOSITORY, 'include/sql')).map((name) => `include/sql/${name}`);
  const texts = names.map((name) => [`../../${name}`, fs.readFileSync(path.join(REPOSITORY, name), 'utf8')]);
  return { 'sqldag.yml': manifest, ...Object.fromEntries(texts) };
}

/** Each copy of a JSON value in which one scalar is changed, or one key or item is left out. */
function* mutants(value: unknown, place = ''): Generator<[place: string, mutant: unknown]> {
  if (typeof value === 'string')
    yield [place, OTHER_WORD[value] ?? (/\d/.test(value) ? value.replace(/\d(?=\D*$)/, nextDigit) : `${value}x`)];
  else if (typeof value === 'number') yield [place, value + 1];
  else if (typeof value === 'boolean') yield [place, !value];
  if (typeof value !== 'object' || !value) return;
  const entries = Object.entries(value);
  const rebuilt = (all: [string, unknown][]) =>
    Array.isArray(value) ? all.map(([, item]) => item) : Object.fromEntries(all);
  for (const [at, [key, item]] of entries.entries()) {
    const inner = `${place}/${item?.id ?? key}`;
    yield [`${inner} left out`, rebuilt(entries.filter((_, other) => other !== at))];
    for (const [where, mutant] of mutants(item, inner))
      yield [where, rebuilt(entries.map((entry, other) => (other === at ? [key, mutant] : entry)))];
  }
}
const nextDigit = (digit: string) => String((Number(digit) + 1) % 10);
/** For what takes only certain words. */
const OTHER_WORD: Record<string, string> = {
  trigger: 'data_interval',
  none_failed: 'all_done',
  'Europe/Berlin': 'Europe/London',
  '2025-01-01T00:00:00+01:00': '2025-01-02T00:00:00+01:00',
  '2035-01-01T00:00:00+01:00': '2035-01-02T00:00:00+01:00',
  integer: 'number',
  int: 'float',
  variable: 'env',
  env: 'variable',
  expand: 'expand_kwargs',
  tuples: 'dicts',
  SQLExecuteQueryOperator: 'SQLCheckOperator',
  SQLValueCheckOperator: 'SQLThresholdCheckOperator',
  BranchSQLOperator: 'SQLCheckOperator',
};

describe('every change is reported', () => {
  test('in the written DAG', () => {
    const [files, exported] = [adoptedFiles(), whole()];
    const pipeline = pipelineOf(files);
    expect(summary(compared(files, exported))).toEqual([]);
    /** What only describes the DAG, or repeats what is compared elsewhere. */
    const ofNoEffect = new RegExp(
      [
        '^/(defaultArgs|searchPath|files/\\d/path)',
        '/(line|bases|takes|templateFields)\\b',
        '^/tasks/(extract.orders|lines|report|check|branch)/(args|class)',
        '^/(start|end)Date/zone',
        '/connectionType left out',
        // Text beside a macro is never printed, and the manifest gives this enum by its value.
        '^/files/1/text|/op_args/1/items/1/name',
      ].join('|'),
    );
    const valid = [...mutants(exported.dags[0])].filter(
      ([, dag]) => exportSchema().safeParse({ ...exported, dags: [dag] }).success,
    );
    const missed = valid.filter(
      ([place, dag]) => !ofNoEffect.test(place) && !compare(pipeline, exported, dag as WrittenDag).differences.length,
    );
    expect(missed.map(([place]) => place)).toEqual([]);
    expect(valid.length).toBeGreaterThan(500);
  });

  test('in the manifest', () => {
    const [files, exported] = [adoptedFiles(), whole()];
    expect(summary(compared(files, exported))).toEqual([]);
    const ofNoEffect = /^\/(airflow|warn|environments|discover|data_edges)\b/;
    const valid = [...mutants(parse(files['sqldag.yml'] ?? ''))]
      .filter(([place]) => !ofNoEffect.test(place))
      .map(
        ([place, manifest]) =>
          [place, pipelineOf({ ...files, 'sqldag.yml': stringify(manifest, { version: '1.1' }) })] as const,
      )
      .filter(([, pipeline]) => !loadProblemsOf(pipeline).some(isError));
    const missed = valid.filter(
      ([, pipeline]) => !compare(pipeline, exported, exported.dags[0] as WrittenDag).differences.length,
    );
    expect(missed.map(([place]) => place)).toEqual([]);
    expect(valid.length).toBeGreaterThan(150);
  });
});

/** A DAG with one SQL task, `a`, that has nothing but this. */
function oneTask(sql: object, task: Partial<WrittenTask> = {}, dag: Partial<WrittenDag> = {}): DagExport {
  const exported = whole();
  const [first] = exported.dags as [WrittenDag];
  const like = first.tasks.find(({ id }) => id === 'report') as WrittenTask;
  const args = { conn_id: 'mssql_default', autocommit: true, ...('args' in sql && (sql.args as object)) };
  const only = {
    ...like,
    id: 'a',
    settings: {},
    sql: { ...like.sql, scripts: [{ text: 'SELECT 1' }], ...sql, args },
    ...task,
  };
  const bare = { id: 'demo', args: {}, timetable: { kind: 'none' }, timezone: 'UTC', startDate: null, endDate: null };
  const empty = { params: [], macros: {}, filters: {}, searchPath: [], files: [], groups: [], edges: [] };
  return exportSchema().parse({
    ...exported,
    reads: [],
    dags: [{ ...first, ...bare, ...empty, tasks: [only], ...dag }],
  });
}
const inline = (...texts: unknown[]) => ({ scripts: texts.map((text) => ({ text })) });
const file = (name: string, text: string, more = {}) => ({ name, path: name, text, ...more });
const variable = (name: string, more = {}) => ({ type: 'reference', source: 'variable', name, path: [], ...more });
const [SAME, DIFFERS, UNKNOWN] = [[], ['a: sql'], ['a: sql?']];

describe('SQL', () => {
  test.for<[string, string, string[]]>([
    ['SELECT 1\nFROM t\n', '\n    SELECT 1  \r\n\r\n    FROM t', SAME],
    ['/* sqldag\nretries: 0\n*/\nSELECT << ds >>', '\ufeffSELECT {# when #}{{ds}}', SAME],
    [
      "SELECT {{ ti.try_number }}, {{ dag['dag_id'] }}",
      'SELECT {{ task_instance.try_number }}, {{ (dag.dag_id) }}',
      SAME,
    ],
    ["SELECT 'a\n  b'", "SELECT 'a\nb'", DIFFERS],
    ['SELECT [a\n  b]', 'SELECT [a\nb]', DIFFERS],
    ["SELECT {% if ds %}'a{% else %}'b{% endif %}\n  c'", "SELECT {% if ds %}'a{% else %}'b{% endif %}\nc'", DIFFERS],
    ['SELECT 1 -- a\n+ 1', 'SELECT 1 -- a + 1', DIFFERS],
    ['SELECT a', 'SELECT A', DIFFERS],
    ['SELECT {{ ds }}', 'SELECT {{ ts }}', DIFFERS],
    ['SELECT {{ 1 }}', 'SELECT {{ 1.0 }}', DIFFERS],
    ['SELECT {{ var.value.a }}', 'SELECT {{ var.value.b }}', DIFFERS],
    ["SELECT {{ var.value.get('a', 1) }}", "SELECT {{ var.value.get('a', 2) }}", DIFFERS],
    ["SELECT {{ var.json.a.get('b') }}", "SELECT {{ var.json.a.get('c') }}", DIFFERS],
    ["SELECT {{ conn.a.extra_dejson.get('b', 1) }}", "SELECT {{ conn.a.extra_dejson.get('b', 2) }}", DIFFERS],
    ["SELECT {{ var.value.get('a', '1', 2) }}", "SELECT {{ var.value.get('a', '1') }}", DIFFERS],
    ['SELECT {{ ds }}', 'SELECT {{ logical_date | ds }}', UNKNOWN],
    // No sample run takes these branches.
    ["{% if ds == '' %}SELECT 1{% endif %}", "{% if ds == '' %}SELECT 2{% endif %}", DIFFERS],
    ["{% if ds == '' %}SELECT {{ ds }}{% endif %}", "{% if ds == '' %}SELECT {{ ts }}{% endif %}", DIFFERS],
    ["{% if ds == 'a' %}SELECT 1{% endif %}", "{% if ds == 'b' %}SELECT 1{% endif %}", DIFFERS],
    ['SELECT {{ 1 if ds else 2 }}', 'SELECT {{ 1 if ds else 3 }}', DIFFERS],
    ['{% set n = 1 %}{% if not ds %}{{ n }}{% endif %}', '{% set n = 2 %}{% if not ds %}{{ n }}{% endif %}', DIFFERS],
    ['{% for n in [] %}SELECT 1{% endfor %}', '{% for n in [] %}SELECT 2{% endfor %}', DIFFERS],
    ['{% if ds %}SELECT 1{% else %}SELECT 2{% endif %}', '{% if ds %}SELECT 1{% endif %}', DIFFERS],
    ['{% include ds %}', '{% include ds %}', UNKNOWN],
    ['SELECT 1\nGO\nSELECT 2', 'SELECT 1\nGO\nSELECT 2', ['a: GO']],
  ])('%j against %j', ([ours, theirs, expected]) => {
    expect(summary(compared({ 'a.sql': ours }, oneTask(inline(theirs))))).toEqual(expected);
  });

  const macro = (n: number) => `{% macro m(x) %}{% if x %}${n}{% endif %}{% endmacro %}`;
  const USES_MACRO = "{% from '_m.sql' import m %}SELECT {{ m(false) }}";
  const BY_FILE = { scripts: [{ file: 'x.sql' }] };
  const LOGIN = (password: string, user = 'a') => `CREATE LOGIN a WITH PASSWORD = '${password}'\nCREATE USER ${user}`;
  test.for<[string, Files, DagExport, string[]]>([
    ['an include is its text', { 'a.sql': "SELECT {% include '_x.sql' %}", '_x.sql': '1\n' }, oneTask({}), SAME],
    ['a list is its batches', { 'a.sql': 'SELECT 1\nGO\nSELECT 2' }, oneTask(inline('SELECT 1', 'SELECT 2')), SAME],
    ['and not one batch', { 'a.sql': 'SELECT 1\nSELECT 2' }, oneTask(inline('SELECT 1', 'SELECT 2')), DIFFERS],
    [
      "a macro's file",
      { 'a.sql': USES_MACRO, '_m.sql': macro(1) },
      oneTask(inline(USES_MACRO), {}, { files: [file('_m.sql', macro(2))] }),
      DIFFERS,
    ],
    [
      'a variable read while parsing',
      { 'a.sql': "SELECT {{ var.json['a'].b[0] }}" },
      oneTask(inline({ type: 'text', parts: ['SELECT ', variable('a', { json: true, path: ['b', 0] })] })),
      SAME,
    ],
    ['another variable', { 'a.sql': '{{ var.value.b }}' }, oneTask(inline(variable('a'))), DIFFERS],
    [
      'SQL that Airflow leaves as it is',
      { 'a.sql': 'SELECT {{ ds }}' },
      oneTask(inline('SELECT {{ ds }}'), { templateFields: [] }),
      DIFFERS,
    ],
    ['a file that is nowhere', { 'a.sql': 'SELECT 1' }, oneTask(BY_FILE), DIFFERS],
    [
      'or in a folder that was absent',
      { 'a.sql': 'SELECT 1' },
      oneTask(BY_FILE, {}, { searchPath: [{ written: '/opt' }] }),
      UNKNOWN,
    ],
    ['withheld SQL', { 'a.sql': 'SELECT 1' }, oneTask(inline({ type: 'withheld', why: 'secret', from: [] })), UNKNOWN],
    [
      'a masked file',
      { 'a.sql': LOGIN('hush') },
      oneTask(BY_FILE, {}, { files: [file('x.sql', LOGIN('***'), { masked: true })] }),
      UNKNOWN,
    ],
    [
      'with another line',
      { 'a.sql': LOGIN('hush', 'b') },
      oneTask(BY_FILE, {}, { files: [file('x.sql', LOGIN('***'), { masked: true })] }),
      DIFFERS,
    ],
    ["the pipeline's password", { 'a.sql': LOGIN('hush') }, oneTask({}), DIFFERS],
    ["a subclass's execute", { 'a.sql': 'SELECT 1' }, oneTask({}, { overrides: ['execute'] }), ['a: operator?']],
    [
      'a handler',
      { 'a.sql': 'SELECT 1' },
      oneTask({ args: { handler: { type: 'import', path: 'a.b' } } }),
      ['a: handler?'],
    ],
    [
      'split statements',
      { 'a.sql': 'SELECT 1; SELECT 2' },
      oneTask({ ...inline('SELECT 1; SELECT 2'), args: { split_statements: true } }),
      ['a: split_statements?'],
    ],
    [
      'another database system',
      { 'a.sql': 'SELECT 1' },
      oneTask({ connectionType: 'postgres' }),
      ['a: connection type'],
    ],
    [
      'a database by a template',
      { 'a.sql': 'SELECT 1', 'sqldag.yml': 'defaults: { database: "{{ var.value.db }}" }' },
      oneTask({ args: { database: variable('db') } }),
      SAME,
    ],
    [
      'a database that OdbcHook ignores',
      { 'a.sql': 'SELECT 1' },
      oneTask({ connectionType: 'odbc', args: { database: 'DW' } }),
      SAME,
    ],
  ])('%s', ([, files, exported, expected]) => {
    const found = compared(files, exported);
    expect(summary(found)).toEqual(expected);
    expect(JSON.stringify(found)).not.toContain('hush');
  });
});

describe('a pipeline that was written by hand', () => {
  const asset = (uri: string) => ({ type: 'asset', uri, args: {} });
  const object = (path: string, args: object) => ({
    type: 'object',
    class: { type: 'import', path },
    positional: [],
    args,
  });
  const cron = { kind: 'cron', cron: '@daily', zone: 'UTC', runs: 'data_interval' };
  const either = { type: 'assets', needs: 'any', items: [asset('s3://b/'), asset('s3://a/')] };
  const daily = object('airflow.timetables.interval.CronDataIntervalTimetable', { cron: '0 0 * * *', timezone: 'UTC' });
  test.for<[string, object, string[]]>([
    ['"0 0 * * *"', cron, []],
    ['"@daily"', { ...cron, runs: 'trigger' }, ['timetable']],
    ['"@daily"', { ...cron, zone: 'Asia/Tokyo' }, ['zone']],
    ['"@daily"', { kind: 'once' }, ['schedule']],
    ['1d', { kind: 'interval', every: { type: 'timedelta', seconds: 86_400 }, runs: 'data_interval' }, []],
    [
      '1y',
      {
        kind: 'interval',
        every: object('dateutil.relativedelta.relativedelta', { months: 12 }),
        runs: 'data_interval',
      },
      [],
    ],
    ['{ any: ["s3://a", "s3://b"] }', { kind: 'assets', assets: either }, []],
    ['["s3://a", "s3://b"]', { kind: 'assets', assets: either }, ['assets']],
    [
      '{ time: "@daily", any: ["s3://a", "s3://b"] }',
      { kind: 'other', timetable: object('airflow.sdk.AssetOrTimeSchedule', { timetable: daily, assets: either }) },
      [],
    ],
    ['"@daily"', { kind: 'other', timetable: { type: 'opaque', class: 'company.Workdays' } }, ['schedule?']],
  ])('schedule: %s against %j', ([schedule, timetable, expected]) => {
    const dag = { timetable, catchup: false, startDate: { type: 'datetime', iso: '2025-01-01T00:00:00+00:00' } };
    const files = { 'a.sql': 'SELECT 1', 'sqldag.yml': `schedule: ${schedule}\nstart_date: 2025-01-01` };
    expect(summary(compared(files, oneTask({}, {}, dag as Partial<WrittenDag>)))).toEqual(
      expected.map((what) => `demo: ${what}`),
    );
  });

  test('has the groups of its folders, and the edges of its tables', () => {
    const [load, read] = ['INSERT dw.T VALUES (1)', 'SELECT * FROM dw.T'];
    const task = (id: string, sql: string, group?: string) => oneTask(inline(sql), { id, group }).dags[0]?.tasks ?? [];
    const dag = {
      tasks: [...task('in.load', load, 'in'), ...task('read', read)],
      groups: [{ id: 'in', prefix: true, args: {} }],
    };
    const files = { 'in/load.sql': load, 'read.sql': read };
    expect(summary(compared(files, oneTask({}, {}, { ...dag, edges: [{ from: 'in.load', to: 'read' }] })))).toEqual([]);
    expect(summary(compared(files, oneTask({}, {}, dag)))).toEqual(['in.load >> read: presence']);
  });
});

describe('the command', () => {
  const STEERED = { reads: [{ source: 'variable', name: 'stage', line: 3, steers: true }] };
  const run = (files: Files, exported: object | string, ...flags: string[]) => {
    const json = typeof exported === 'string' ? exported : JSON.stringify(exported, null, 1);
    // As PowerShell saves what a container prints.
    const cwd = folderWith({ ...files, 'dag.json': Buffer.from(`\ufeffStarting...\r\n${json}\r\nDone`, 'utf16le') });
    return sqldag(['compare', '.', 'dag.json', ...flags], { cwd });
  };

  test('lists the differences, and what it could not compare', async () => {
    const sql = (table: string) => `DELETE ${table}\nWHERE Day = '{{ ds }}'\n  AND 1 = 1\n  AND 2 = 2`;
    const exported = { ...oneTask(inline(sql('dw.Old\u001b')), { settings: { retries: 3 } }), ...STEERED };
    expect(await run({ 'a.sql': sql('dw.New'), 'b.sql': 'SELECT 1' }, exported)).toEqual({
      status: 1,
      stderr: '',
      stdout: `task a: retries is 0 in the pipeline, and 3 in the DAG
task a: sql, in a sample run (- pipeline, + DAG)
    - DELETE dw.New
    + DELETE dw.Old\\x1b
      WHERE Day = '2025-03-14'
task b: only in the pipeline

Not compared:
  DAG: Variable stage. The DAG reads it at whole.py:3, and may be another DAG where it has another value.

3 differences in what could be compared, and 1 thing that could not.
`,
    });
  });

  test('passes while something is unsettled, unless it is strict', async () => {
    const files = { 'a.sql': 'SELECT 1', 'sqldag.yml': 'unsettled: [Something]' };
    const exported = { ...oneTask({}), ...STEERED };
    const [plain, strict] = await Promise.all([run(files, exported, '--json'), run(files, exported, '--strict')]);
    expect([plain.status, strict.status]).toEqual([0, 1]);
    expect(JSON.parse(plain.stdout)).toMatchObject({
      differences: [],
      notCompared: [{ kind: 'dag', what: 'Variable stage' }],
    });
  });

  const two = () => ({ ...whole(), dags: [...whole().dags, ...oneTask({}, {}, { id: 'other' }).dags] });
  test.for<[() => object | string, string[], string]>([
    [two, [], 'whole.py has 2 DAGs: whole, other. Choose one with --dag.'],
    [two, ['--dag', 'othre'], "whole.py has no DAG 'othre'. Did you mean 'other'?"],
    [() => JSON.stringify(whole()).slice(0, 999), [], 'dag.json is neither a Python file nor the whole JSON'],
    [() => ({ ...whole(), sqldagExport: 2 }), [], 'dag.json was written by a later exporter.'],
    [() => ({ ...whole(), reads: 1 }), [], 'dag.json is damaged at reads'],
    [() => ({ sqldagExport: 1, error: 'a.py makes no DAG.' }), [], 'a.py makes no DAG.'],
  ])('refuses a wrong call: %#', async ([exported, flags, message]) => {
    const { status, stderr } = await run({ 'a.sql': 'SELECT 1' }, exported(), ...flags);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(`error: ${message}`) });
  });

  test.skipIf(process.platform === 'win32')(
    'takes the named Python, then the active one, then that of `airflow`',
    async () => {
      const names = ['named', 'active', 'piped', 'first'];
      const cwd = folderWith({ 'a.sql': '', 'dag.py': '', 'piped/bin/airflow': '', 'links/x': '' });
      for (const name of names) {
        fs.mkdirSync(path.join(cwd, name, 'bin'), { recursive: true });
        fs.writeFileSync(path.join(cwd, name, 'bin/python3'), `#!/bin/sh\necho I am ${name} >&2; exit 3`, {
          mode: 0o755,
        });
      }
      fs.symlinkSync(path.join(cwd, 'piped/bin/airflow'), path.join(cwd, 'links/airflow'));
      const first = { PATH: path.join(cwd, 'first/bin'), VIRTUAL_ENV: '', CONDA_PREFIX: '' };
      const piped = { ...first, PATH: `${first.PATH}:${path.join(cwd, 'links')}` };
      const active = { ...piped, VIRTUAL_ENV: path.join(cwd, 'active') };
      const said = await Promise.all(
        [active, active, piped, first].map((env, at) =>
          sqldag(['compare', '.', 'dag.py', ...(at ? [] : ['--python', 'named'])], { cwd, env }),
        ),
      );
      expect(said.map(({ stderr }) => /status 3 .*\n\nI am (\w+)/.exec(stderr)?.[1])).toEqual(names);
    },
  );

  test('`exporter` prints the script, and replaces no other file with it', async () => {
    const cwd = folderWith({ 'dag.py': 'mine' });
    const { stdout } = await sqldag(['exporter']);
    expect(stdout).toMatch(/^"""Writes an Airflow DAG as JSON/);
    for (const [name, status] of [
      ['x.py', 0],
      ['x.py', 0],
      ['dag.py', 2],
    ] as const)
      expect(await sqldag(['exporter', '--out', name], { cwd })).toMatchObject({ status });
    expect(['x.py', 'dag.py'].map((name) => fs.readFileSync(path.join(cwd, name), 'utf8'))).toEqual([stdout, 'mine']);
  });
});
