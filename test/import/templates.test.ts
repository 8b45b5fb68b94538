import { describe, expect, test } from 'vitest';
import { imported } from './rows';

const about = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

const dag = (args = '', before = '') => `from airflow.operators.bash import (BashOperator as Bash, Other)
${before}
with DAG(dag_id="{{dag_id}}", start_date=datetime.datetime{{start_date}}, # from the row
         schedule_interval="{{schedule_interval}}", ${args}) as dag:
{% for task in tasks %}{{ task }}{% endfor %}`;

const task = (args = 'sql="{{ cmd }}"', operator = 'MsSqlOperator') =>
  `    {{ task_id }} = ${operator}(task_id="{{ task_id }}", mssql_conn_id="{{ task_conn }}", autocommit = True, dag=dag, ${args})`;

describe("a task's template", () => {
  const of = (template, row = {}) => imported({ template: dag('catchup=False'), tasks: [{ template, ...row }] });

  test.each([
    ['sql="{{cmd}}"', `EXEC p N'a "b" #(c'\nEXEC q`, `EXEC p N'a "b" #(c'\nEXEC q`],
    ["sql='EXEC {{ cmd }};'", 'etl.p', 'EXEC etl.p;'],
    ['sql="""\n  CALL {{ cmd }}(\'{% raw %}{{ ds }}{% endraw %}\')\n"""', 'etl.p', "EXEC etl.p N'2025-03-01';"],
    ['sql=("SET NOCOUNT ON;\\n" r\'{{ cmd | upper }}\')', 'exec p', 'SET NOCOUNT ON;\nEXEC P'],
    ['sql={{ cmd | tojson }}', `EXEC p 'é"'`, `EXEC p 'é"'`],
    ['sql="{% if " " not in cmd %}EXEC {% endif %}{{ cmd }}"', 'p', 'EXEC p'],
    ['sql=["EXEC start", "{{ cmd }}"]', 'EXEC p', 'EXEC start\nGO\nEXEC p'],
  ])('%s', (args, cmd, expected) => {
    const { sql, errors, notes } = of(task(args), { cmd });
    expect([sql(), errors, notes.filter((note) => !note.includes('rewritten'))]).toEqual([expected, [], []]);
  });

  test('a name that is no Python name is still read', () => {
    expect(of(task(), { name: 'a ("b' }).sql('a___b')).toBe('EXEC p');
  });

  test('its own id, connection and settings count', () => {
    const { manifest, notes, errors } = of(`SQLExecuteQueryOperator(task_id="x_{{ task_id }}", conn_id="fixed",
      sql="{{ cmd }}", retries=2, retry_delay=timedelta(minutes=1, seconds=30), execution_timeout=None, pool="etl",
      database="DW", doc_md="*/ no", parameters={"a": 1}, on_failure_callback=alert, email_on_retry="maybe")`);
    expect([manifest.defaults, manifest.tasks, errors]).toEqual([
      { conn_id: 'fixed' },
      { x_a: { retries: 2, retry_delay: '90s', args: { pool: 'etl' }, database: 'DW', doc: '*/ no' } },
      [],
    ]);
    expect(notes).toEqual(about('autocommit', 'Its parameters is', 'Its on_failure_callback is', 'email_on_retry'));
  });

  test('another database, other Python and a backslash are reported, once for a template', () => {
    const template = `${task(undefined, 'PostgresOperator')}\n    start >> {{ task_id }}`;
    const { notes, sql } = of(template, { cmd: String.raw`EXEC p 'C:\new'` });
    expect(notes).toEqual(about('starting with: start >> a', 'backslash', 'It uses PostgresOperator'));
    expect(sql()).toBe(String.raw`EXEC p 'C:\new'`);
  });

  test('another operator keeps its arguments, and gets no connection of the others', () => {
    const template = 'Bash(task_id="{{task_id}}", bash_command="{{cmd}}", env={"A": "no"}, retries=1)';
    const { manifest, files, errors } = imported({
      template: dag(),
      tasks: [{ template, cmd: `echo "a: #b" '{{ ds }}'\n\tdone ` }, 'b'],
    });
    expect([files, errors, manifest.defaults]).toEqual([['b.sql'], [], undefined]);
    expect(manifest.tasks.a).toEqual({
      operator: 'airflow.operators.bash.BashOperator',
      args: { bash_command: `echo "a: #b" '{{ ds }}'\n\tdone `, env: { A: 'no' } },
      retries: 1,
    });
  });

  test.each([
    ['Mystery(task_id="a")', 'no template imports its operator Mystery'],
    ['Other(task_id="a", python_callable=run)', 'Its python_callable is'],
    [task('sql=f"{prefix}{{ cmd }}"'), 'no plain text as sql'],
    [task(''), 'no plain text as sql'],
    [`${task()}\n${task()}`, 'more than one'],
    [task().slice(0, -1), 'makes no operator'],
    ['{{ unknown }}', "can't be rendered"],
    ['('.repeat(10_000) + ')'.repeat(10_000), 'makes no operator'],
  ])('one that says too little gives a task that fails: %#', (template, why) => {
    const { sql, notes, errors } = of(template, { cmd: 'first {{\nDROP DATABASE x' });
    expect([notes.at(-1), errors]).toEqual([expect.stringContaining(why), []]);
    expect(sql()).toMatch(/^--.*\n-- {3}first \{\{\n-- {3}DROP DATABASE x\nTHROW 50000.*$/);
  });

  test('without one, cmd is the SQL', () => {
    const { sql, notes } = of(undefined);
    expect([sql(), notes]).toEqual(['EXEC p', about('Its template 2 is missing or empty, so its cmd is taken as SQL')]);
  });
});

describe("a DAG's template", () => {
  const of = (template) => imported({ template, tasks: [{ template: task() }] });

  test('gives its settings and default_args', () => {
    const { manifest, notes, errors } = of(
      dag(
        'catchup=True, tags=["a", "on"], max_active_runs=1, description="Loads {{ dag_id }}", default_args=shared',
        'shared = {"owner": "data", "retry_delay": datetime.timedelta(hours=2), "email": ["a@b.test"],}',
      ).replace('"{{dag_id}}"', '"gen_{{dag_id}}"'),
    );
    expect([notes, errors]).toEqual([[], []]);
    expect(manifest).toMatchObject({
      dag_id: 'gen_demo',
      catchup: true,
      tags: ['a', 'on'],
      max_active_runs: 1,
      description: 'Loads demo',
      defaults: { conn_id: 'dw', owner: 'data', retry_delay: '2h', email: ['a@b.test'] },
    });
  });

  test("its params, and a task's, reach the SQL", () => {
    const params = '"region": "EU", "rate": 1.0, "kind": {"type": "x"}, "days": Param(7, type="integer"), "at": now()';
    const { sql, notes, errors } = imported({
      template: dag(`catchup=False, params={${params}}`),
      tasks: [
        {
          template: task('sql="{{ cmd }}", params={"own": True}'),
          cmd: 'EXEC p {{ params.region }}, {{ params.rate }}, {{ params.kind.type }}, {{ params.days }}, {{ params.own | sql }}',
        },
      ],
    });
    expect([sql(), notes, errors]).toEqual(['EXEC p EU, 1.0, x, 7, 1', about('Its param at is not carried over'), []]);
  });

  test('no note shows a value', () => {
    const { notes } = of(dag('catchup=False, user_defined_macros={"token": "hush"}', 'log_in("hush")'));
    expect(notes).toEqual(about('starting with: log_in(', 'user_defined_macros'));
    expect(notes.join()).not.toContain('hush');
  });

  test('its id may come first, with no keyword', () => {
    expect(of('DAG("x_{{ dag_id }}")').manifest.dag_id).toBe('x_demo');
  });

  test.each([
    [dag(), ["doesn't set catchup"]],
    [dag('catchup=False, max_active_runs=0, sla_miss_callback=f'), ['max_active_runs', 'sla_miss_callback']],
    [dag('catchup=False', 'start = EmptyOperator(task_id="start")'), ['starting with: start']],
    ['DAG("{{ dag_id }}", schedule=None, start_date=days_ago(1), catchup=False)', ['own schedule', 'own start_date']],
    ['print("{{ dag_id }}")', ['Nothing of it is carried over']],
  ])('what is left of it is reported: %#', (template, told) => {
    const { notes, errors, manifest } = of(template);
    expect([notes, errors, manifest.schedule]).toEqual([about(...told), [], '@daily']);
  });
});
