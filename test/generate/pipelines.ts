// Pipelines that are hard to write as Python.
import fc from 'fast-check';
import { stringify } from 'yaml';

/** Would end a string, start a comment or a template, or vanish in an editor. */
export const TRICKY = `"""'''\\ \\n \\N{DASH} "); raise SystemExit # {{ x }} {0} %s\n\t\u2028\u202e größe 😀 "`;

const sql = (...names: string[]) => Object.fromEntries(names.map((name) => [`${name}.sql`, 'SELECT 1']));

export const NAMES = {
  'sqldag.yml': stringify({
    dag_id: 'größe-1.x',
    flow: [
      'class >> dag >> [None, sys, upstream] >> [DAG, SqlOperator] >> timedelta',
      'a-b >> a_b >> ﬁle >> file >> 数据 >> 表',
      'for.load >> if.load >> 2024',
      'l >> with',
    ],
    defaults: { retry_delay: '90s' },
  }),
  ...sql('class', 'dag', 'None', 'sys', 'upstream', 'SqlOperator', 'timedelta', 'a-b', 'a_b', 'ﬁle', 'file'),
  ...sql('数据', '表', '2024', 'l', 'for/load', 'if/load', "with/it's a (task)", 'with/Path/pendulum', 'upper/DAG'),
};

export const NESTED = {
  'sqldag.yml': stringify({
    dag_id: 'nested',
    folders: { '02_flat': { group: false }, '01_outer/02_inner': { tooltip: 'Inside' } },
    flow: ['[p, q] >> [r, s] >> [t, u]', 'side >> deep', 'outer.inner >> late', 'side >> outer'],
  }),
  ...sql('01_outer/01_a', '01_outer/01_b', '01_outer/02_inner/x', '01_outer/02_inner/core/deep', '01_outer/late'),
  ...sql('02_flat/one', '02_flat/two', '03_last/1_m', '03_last/2_n', 'side', 'p', 'q', 'r', 's', 't', 'u'),
  ...sql(`top/${'g/'.repeat(17)}bottom`),
  ...sql(...Array.from({ length: 45 }, (_, step) => `04_long/${step + 1}_step`)),
};

/** Has every key that means something to Airflow. */
export const SETTINGS_MANIFEST = {
  dag_id: 'settings',
  description: TRICKY,
  doc: 'notes/about.md',
  schedule: '30 6 * * *',
  start_date: '2025-01-31 06:30',
  timezone: 'Europe/Berlin',
  catchup: true,
  max_active_runs: 3,
  tags: ['b', `it's "a"`],
  params: {
    [TRICKY]: TRICKY,
    nested: { rows: [1, 2.5, null, true], empty: {} },
    big: 9007199254740993n,
    size: { type: ['integer', 'null'], default: 5, minimum: 1, description: TRICKY, enum: [5, 6, null] },
  },
  defaults: {
    conn_id: 'warehouse',
    database: 'DW',
    trigger_rule: 'none_failed',
    retries: 2,
    retry_delay: '90s',
    execution_timeout: '2h',
    owner: TRICKY,
    email_on_failure: false,
    email_on_retry: false,
    depends_on_past: true,
    doc: 'Shared',
    params: { shared: 1 },
  },
  folders: { group: { tooltip: TRICKY, retries: 0 } },
  tasks: {
    own: {
      sql: 'SELECT 1',
      conn_id: 'other',
      database: TRICKY.replace('{{ x }}', ''),
      transaction: true,
      xcom: 'tuples',
      dateformat: 'dmy',
      trigger_rule: 'all_success',
      retries: 7,
      retry_delay: '1d',
      execution_timeout: '1h 30m',
      owner: 'me',
      email: ['a@example.com'],
      email_on_failure: true,
      email_on_retry: true,
      depends_on_past: false,
      doc: TRICKY,
      params: { size: { type: 'string', default: 'own' } },
      depends_on: ['plain'],
    },
  },
  flow: ['group >> own'],
};
export const SETTINGS_DOC = `# About\n\n${TRICKY}""\ntrailing blanks  \nSee more.md`;
export const SETTINGS = {
  'sqldag.yml': stringify(SETTINGS_MANIFEST),
  'notes/about.md': SETTINGS_DOC,
  ...sql('plain', 'group/inner'),
};

const counting = (check: object) => ({ sql: 'SELECT COUNT(*) FROM counted', check });

/** A task of each kind. The server must answer `counted` with 3 and `limits` with 2, and fail `EXEC flaky`. */
export const KIND_TASKS = {
  within: counting({ type: 'threshold', min_threshold: 'SELECT n FROM limits', max_threshold: 3 }),
  unequal: counting({ type: 'value', pass_value: '{{ params.part }}' }),
  steady: { check: { type: 'interval', table: 'counted', metrics_thresholds: { 'COUNT(*)': 1.5 } } },
  pick: { branch: { param: 'part', cases: { one: ['not_picked'], two: ['ask'], [TRICKY]: [] } } },
  ask: { sql: 'SELECT 1 FROM counted', branch: { if_true: 'joined', if_false: 'not_asked' }, failure_threshold: 1 },
  not_picked: { sql: 'EXEC not_picked', trigger_rule: 'all_done' },
  not_asked: { sql: 'EXEC not_asked' },
  joined: {
    sql: 'EXEC flaky',
    depends_on: ['not_picked', 'not_asked'],
    trigger_rule: 'none_failed_min_one_success',
    failure_threshold: 1,
    args: { priority_weight: 5, max_retry_delay: { $duration: '5m' } },
  },
};

/** Prints its arguments. The classes that it names are Python's own, and one has a name that the DAG file uses. */
export const otherOperator = (version: string) => ({
  operator: `airflow.${version.startsWith('2') ? '' : 'providers.standard.'}operators.python.PythonOperator`,
  failure_threshold: 1,
  args: {
    python_callable: { $import: 'builtins.print' },
    op_args: [
      'given',
      '{{ params.part }}',
      { $duration: '90s' },
      [{ days: { $variable: 'days' } }],
      { $object: 'types.SimpleNamespace', days: { $variable: 'days' } },
      { $object: 'pathlib.Path' },
    ],
  },
});

export const kinds = (version: string) => ({
  'sqldag.yml': stringify({
    dag_id: 'kinds',
    params: { part: 'one' },
    defaults: { conn_id: 'warehouse', database: 'DW', args: { pool: 'etl' } },
    tasks: { ...KIND_TASKS, extended: { ...otherOperator(version), depends_on: 'within' } },
  }),
});

/** Nested, numbered and flattened folders, with edges between any of them. Some have a cycle. */
export function randomPipelines(count: number): Record<string, string>[] {
  const folders = ['1_a', '2_b', 'c', '1_a/1_d', '1_a/2_e', '1_a/1_d/f', 'c/g', 'c/h'];
  const task = fc.tuple(fc.constantFrom('', ...folders), fc.constantFrom('', '', '1_', '2_'));
  const shape = fc.record({
    tasks: fc.array(task, { minLength: 6, maxLength: 14 }),
    flat: fc.subarray(folders, { maxLength: 2 }),
    edges: fc.array(fc.tuple(fc.nat(999), fc.nat(999)), { minLength: 1, maxLength: 5 }),
  });
  return fc.sample(shape, { numRuns: count, seed: 1, unbiased: true }).map(({ tasks, flat, edges }, index) => {
    const paths = tasks.map(([folder, number], at) => `${folder && `${folder}/`}${number}t${at}`);
    const used = folders.filter((folder) => paths.some((path) => path.startsWith(`${folder}/`)));
    const names = [...used, ...paths].map((path) => path.replace(/.*\//, '').replace(/^\d_(?!t)/, ''));
    const manifest = {
      dag_id: `random_${index}`,
      folders: Object.fromEntries(flat.filter((it) => used.includes(it)).map((it) => [it, { group: false }])),
      flow: edges.map((ends) => ends.map((end) => names[end % names.length]).join(' >> ')),
    };
    return { 'sqldag.yml': stringify(manifest), ...sql(...paths) };
  });
}
