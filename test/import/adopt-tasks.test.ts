import { describe, expect, test } from 'vitest';
import { compare } from '../../server/src/import';
import type { Value, WrittenTask } from '../../server/src/import/written';
import { adopted, ORDERS, PYTHON, SEARCHING } from './adopted';
import { code, dict, exportOf, operator, read, seconds, sqlTask } from './written-dags';

describe('a task', () => {
  const as = (operator: string, more = {}) => ({ sql: { operator, ...more } }) as object;
  const secret: Value = { type: 'withheld', why: 'secret', from: [] };
  const local = { type: 'local', name: 'tell', file: 'sales.py', line: 7 } as const;
  const base = { conn_id: 'dw', transaction: true };
  const environment = (names: string[]) =>
    Object.fromEntries(names.map((name) => [name, read(name, { source: 'env' })]));
  const kept = (name: string) => expect.objectContaining({ operator: expect.stringContaining(name) });

  /** The task, its entry, and what is left behind. */
  const CASES: Record<string, [WrittenTask, object, RegExp?]> = {
    'is one transaction': [sqlTask('a', 'SELECT 1'), { sql: 'SELECT 1', ...base }],
    'or commits as it goes': [sqlTask('a', 'SELECT 1', { autocommit: true }), { sql: 'SELECT 1', conn_id: 'dw' }],
    'has a batch for each script, and the values for each': [
      sqlTask('a', ['SELECT %s', 'SELECT 1 + %s'], { parameters: { type: 'tuple', items: [5] } }),
      { sql: 'SELECT %s\nGO\nSELECT 1 + %s\n', parameters: [5, 5], ...base },
    ],
    "takes pymssql's database from hook_params": [
      sqlTask('a', 'SELECT 1', { hook_params: dict({ schema: 'DW' }) }),
      { sql: 'SELECT 1', database: 'DW', ...base },
    ],
    'has no database that OdbcHook would ignore': [
      sqlTask('a', 'SELECT 1', { database: 'DW' }, { sql: { connectionType: 'odbc' } }),
      { sql: 'SELECT 1', ...base },
    ],
    'lists other hook_params': [
      sqlTask('a', 'SELECT 1', { hook_params: dict({ driver: 'x' }) }),
      { sql: 'SELECT 1', ...base },
      /hook_params has driver/,
    ],
    "doesn't render a parameter that its operator doesn't": [
      sqlTask('a', 'SELECT %s', { parameters: ['{{ x }}'] }, { templateFields: ['sql'] }),
      { sql: 'SELECT %s', parameters: ["{{ '{{' }} x }}"], ...base },
    ],
    "can't run with a guess at a secret or its database": [
      sqlTask('a', 'SELECT %s', { parameters: [secret], database: secret }),
      { sql: 'SELECT %s', parameters: ['{{ var.value.unsettled }}'], database: '{{ var.value.unsettled }}', ...base },
      /parameters\[0\] looks like a secret.*database looks like a secret/s,
    ],
    'nor at its connection': [
      sqlTask('a', 'SELECT 1', { conn_id: '{{ params.c }}' }),
      { sql: 'SELECT 1', transaction: true, conn_id: 'unsettled' },
      /conn_id is "{{ params.c }}" in the DAG/,
    ],
    'lists a GO': [sqlTask('a', 'SELECT 1\nGO'), { sql: 'SELECT 1\nGO\n', ...base }, /has a GO line/],
    'but not one in a string': [sqlTask('a', "SELECT '\nGO\n'"), { sql: "SELECT '\nGO\n'\n", ...base }],
    'needs no splitting of plain changes': [
      sqlTask('a', 'DELETE t; DELETE u', { split_statements: true }),
      { sql: 'DELETE t; DELETE u', ...base },
    ],
    'but of the rest': [
      sqlTask('a', 'ALTER TABLE t ADD b int; UPDATE t SET b = 1', { split_statements: true }),
      expect.anything(),
      /Put GO between/,
    ],
    "lists a subclass's own code, and a handler": [
      sqlTask(
        'a',
        'SELECT 1',
        { handler: code('x.h') },
        { class: code('x.Audited'), overrides: ['ui_color', 'execute'] },
      ),
      { sql: 'SELECT 1', ...base },
      /x.Audited has its own execute,.*it is given handler/s,
    ],
    "lists what its templates read from the DAG's operator": [
      sqlTask('a', "SELECT %s FROM {{ task.table }}.{{ task['part'] }}", { parameters: ['{{ ti.task.key }}'] }),
      expect.anything(),
      /read task.table, task.part and task.key from/,
    ],
    'but not what every operator has, nor a variable of that name': [
      sqlTask(
        'a',
        "SELECT '{{ task.task_id }}{{ task.pool }}{% for task in [] %}{{ task.x }}{% endfor %}' AS [task.y]",
      ),
      expect.objectContaining(base),
    ],
    'lists a function of the DAG file': [
      sqlTask('a', 'SELECT 1', {}, { settings: { on_failure_callback: local } }),
      { sql: 'SELECT 1', ...base, xcom: 'tuples', args: { on_failure_callback: { $import: 'your_module.tell' } } },
      /on_failure_callback is tell, from sales.py:7/,
    ],
    "lists a setting that a manifest can't hold": [
      sqlTask('a', 'SELECT 1', {}, { settings: { retry_delay: seconds(0.5), retries: 1, email: 'a@x; b@x' } }),
      { sql: 'SELECT 1', ...base, retries: 1, email: ['a@x', 'b@x'] },
      /retry_delay is "500ms" in the DAG/,
    ],
    'is a check': [
      sqlTask('a', 'SELECT 1', { pass_value: '5', tolerance: 0.1 }, as('SQLValueCheckOperator')),
      { sql: 'SELECT 1', conn_id: 'dw', check: { type: 'value', pass_value: 5, tolerance: 0.1 } },
    ],
    'is a branch': [
      sqlTask('a', 'SELECT 1', { follow_task_ids_if_true: [], follow_task_ids_if_false: [] }, as('BranchSQLOperator')),
      { sql: 'SELECT 1', conn_id: 'dw', branch: { if_true: [], if_false: [] } },
    ],
    'keeps a check that has two result sets': [
      sqlTask('a', 'SELECT 1; {% if true %}SELECT 0{% endif %}', {}, as('SQLCheckOperator')),
      kept('SQLCheckOperator'),
    ],
    'or is not retried': [
      sqlTask('a', 'SELECT 1', { retry_on_failure: false }, as('SQLCheckOperator')),
      kept('SQLCheck'),
    ],
    "or compares with Python's text": [
      sqlTask('a', 'SELECT 1', { pass_value: 'True' }, as('SQLValueCheckOperator')),
      kept('SQLValueCheck'),
    ],
    'keeps its operator on another database': [
      sqlTask('a', 'SELECT 1::int', {}, { sql: { connectionType: 'postgres' } }),
      { operator: expect.stringContaining('SQLExecuteQuery'), args: { sql: 'SELECT 1::int', conn_id: 'dw' } },
    ],
    'even if only its class tells': [
      sqlTask(
        'a',
        'SELECT 1',
        {},
        { class: code('airflow.providers.mysql.MySqlOperator'), sql: { connectionType: undefined } },
      ),
      kept('MySqlOperator'),
    ],
    'or its parameters are only a template': [
      sqlTask('a', 'SELECT %s', { parameters: '{{ x }}' }),
      kept('SQLExecuteQuery'),
    ],
    "lists a connection that the DAG's default would replace": [
      operator('a', 'x.Copy', { takes: ['conn_id'] }),
      { operator: 'x.Copy' },
      /its operator's own conn_id/,
    ],
    "lists a copy of this machine's environment": [
      operator('a', 'x.Bash', { args: { env: dict({ ...environment(['PATH', ...'ABCDEFGHIJ']), MODE: 'full' }) } }),
      { operator: 'x.Bash', args: { env: { MODE: 'full' } } },
      /env has a copy of the whole environment/,
    ],
    'but not variables that it names': [
      operator('a', 'x.Bash', { args: { env: dict(environment(['PATH', 'A'])) } }),
      { operator: 'x.Bash', args: { env: { PATH: { $env: 'PATH' }, A: { $env: 'A' } } } },
    ],
    'lists a mapped @task': [
      operator('a', PYTHON, { decorator: '@task', mapped: { by: 'expand', over: dict({ x: [1] }) } }),
      { operator: PYTHON },
      /a mapped @task/,
    ],
  };

  test.for(Object.entries(CASES))('%s', ([, [task, entry, left = /^$/]]) => {
    const { keys, unsettled, errors } = adopted({ tasks: [task] });
    expect({ entry: keys.tasks.a, errors }).toEqual({ entry, errors: [] });
    expect(unsettled.join('\n')).toMatch(left);
  });

  test('of a threshold keeps its operator where 0 would fail', () => {
    const tasks = [sqlTask('a', 'SELECT 1', { min_threshold: 0, max_threshold: 9 }, as('SQLThresholdCheckOperator'))];
    expect(adopted({ tasks }, { exported: { airflow: '2.7.3' } }).keys.tasks.a).toEqual(kept('SQLThreshold'));
    expect(adopted({ tasks }).keys.tasks.a.check).toEqual({ type: 'threshold', min_threshold: 0, max_threshold: 9 });
  });

  test('is a check whatever its bounds are made of, and says why a templated value is none', () => {
    const bounds = { min_threshold: 'SELECT 1', max_threshold: 'SELECT 2' };
    const { keys, notes } = adopted({
      tasks: [
        sqlTask('a', 'SELECT 1', bounds, as('SQLThresholdCheckOperator')),
        sqlTask('b', 'SELECT 1', { pass_value: '{{ ds }}' }, as('SQLValueCheckOperator')),
      ],
    });
    expect(keys.tasks.a.check).toEqual({ type: 'threshold', ...bounds });
    expect(notes).toEqual([expect.stringMatching(/^Task b: .* our checks judge otherwise/)]);
  });

  test.for<[string, string, string[] | undefined]>([
    ['is beside the DAG', 'plain.sh', undefined],
    ['is in a search folder', 'orders.sql', ['/x']],
    ['includes one that is', 'outer.sh', ['/x']],
    ['is in a folder that is absent here', 'absent.sh', ['/x']],
  ])("gets Airflow's search path only if it needs it: its file %s", ([, file, expected]) => {
    const beside = (name: string, text: string) => ({ name, path: name, text });
    const dag = {
      ...SEARCHING,
      files: [ORDERS, beside('plain.sh', 'ls'), beside('outer.sh', "{% include 'orders.sql' %}")],
      tasks: [operator('a', 'x.Bash', { args: { command: file }, templateFields: ['command'] })],
    };
    const { keys, pipeline } = adopted(dag);
    expect(keys.dag_args?.template_searchpath).toEqual(expected);
    const exported = exportOf(dag);
    const { differences } = compare(pipeline, exported, exported.dags[0]);
    expect(differences.map(({ what }) => what)).not.toContain('template_searchpath');
  });

  test("is not the same to compare if an included file reads the operator's attribute", () => {
    const files = [{ name: 'part.sql', path: 'part.sql', text: 'SELECT * FROM {{ task.table }}' }];
    const dag = { files, tasks: [sqlTask('a', "{% include 'part.sql' %}")] };
    const exported = exportOf(dag);
    const { notCompared } = compare(adopted(dag).pipeline, exported, exported.dags[0]);
    expect(notCompared).toMatchObject([{ id: 'a', what: 'task.table' }]);
  });

  test("has Airflow's XCom if anything could pull it, and lists one that it can't have", () => {
    const pulling = operator('b', PYTHON, { args: { op_args: [{ type: 'output', task: 'a', key: 'return_value' }] } });
    const one = adopted({ tasks: [sqlTask('a', 'SELECT 1'), pulling] });
    expect([one.keys.tasks.a.xcom, one.unsettled]).toEqual(['tuples', []]);
    expect(adopted({ tasks: [sqlTask('a', ['SELECT 1', 'SELECT 2']), pulling] }).unsettled.join()).toMatch(/its XCom/);
  });
});

describe('SQL keeps its meaning', () => {
  const TEXTS = [
    '---\nretries: 3\n---\nSELECT 1',
    "SELECT '<< ds >>'",
    "    SELECT 'a  \n\n\t  b' -- c: #d\n  , 2",
    "SELECT N'\u00a0é\u2028\x07'\n\u00a0-- x",
    'yes',
    '1.10',
  ];
  test.for(TEXTS)('%j', (text) => {
    const files = [{ ...ORDERS, text }];
    const { sql, errors, unsettled } = adopted({
      ...SEARCHING,
      files,
      tasks: [...SEARCHING.tasks, sqlTask('b', `\n${text}\n    `)],
    });
    expect([sql('a'), sql('b'), unsettled]).toEqual([text, text, []]);
    expect(errors.filter((code) => !['sql-syntax', 'stray-character'].includes(code))).toEqual([]);
  });

  test('in a list, whose tags strip white space', () => {
    const tasks = [sqlTask('a', ['SELECT {{ 1 -}}', 'orders.sql', '{{- "SELECT" }} 3'])];
    expect(adopted({ ...SEARCHING, tasks }).sql()).toBe('SELECT 1\nGO\nSELECT 2\nGO\nSELECT 3');
  });

  test('with what the DAG read, of which only a default is written', () => {
    const parts = [
      'SELECT ',
      read('top n', { cast: 'int', default: 5 }),
      ", '{",
      read('config', { json: true, path: ['items', 0] }),
      "', ",
      read('SIZE', { source: 'env' }),
    ];
    const { sql, keys, variables } = adopted({ tasks: [sqlTask('a', { type: 'text', parts })] });
    expect(sql('a', { config: '{"items": ["x"]}', 'env:SIZE': '7' })).toBe("SELECT 5, '{x', 7");
    expect([keys.environments, variables]).toEqual([{ dev: { variables: { 'top n': '5' } } }, ['config', 'env:SIZE']]);
  });
});
