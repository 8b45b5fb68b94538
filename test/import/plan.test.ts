import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { noteText, planImport } from '../../server/src/import';
import { imported, rowsOf } from './rows';

const about = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));

describe('order', () => {
  const tasks = ['a', 'b', 'c', 'd'];
  const edges = (links, own = tasks) => imported({ tasks: own, links: linksIn(links) }).edges.join(', ');
  /** `12 13:2` is a link from 1 to 2, and one of depth 2 from 1 to 3. */
  const linksIn = (text) => text.split(' ').map(([parent, child, , depth]) => [parent, child, depth]);

  test.each([
    ['a closure table gives its direct edges', '11:0 22:0 33:0 12 23 13:2', 'a b, b c'],
    ['a direct edge stays even if it is implied', '12 23 13', 'a b, a c, b c'],
    ['a deeper row that nothing implies is an edge', '12 34 14:3 23:2', 'a b, b c, c d'],
    ['of equally deep rows, an implied one goes', '13:2 12:2 23:2', 'a b, b c'],
    ['the first task need not be the root', '21 34', 'b a, c d'],
    ['a row that is there twice', '12 12', 'a b'],
  ])('%s', (_, links, expected) => expect(edges(links)).toBe(expected));

  test('it holds through tasks that are inactive or missing', () => {
    const gaps = ['a', { name: 'b', active: false }, { id_task: '99' }, 'd'];
    const { edges, notes, errors, files } = imported({ tasks: gaps, links: linksIn('12 23 32 34') });
    expect([edges, errors, files]).toEqual([['a d'], [], ['a.sql', 'd.sql', 'b.sql']]);
    expect(notes).toEqual(about('dag_task 3: It is left out, since there is no task 99', 'b: It is not active'));
  });

  test('under a trigger rule, every row is an edge', () => {
    const template = 'MsSqlOperator(task_id="c", sql="x", trigger_rule=TriggerRule.ONE_FAILED)';
    expect(edges('12 23 13:2', ['a', 'b', { name: 'c', template }])).toBe('a b, a c, b c');
  });

  test('rows that are no edges are reported', () => {
    const { edges, notes } = imported({ tasks, links: linksIn('11 12:0 01 19') });
    expect(edges).toEqual([]);
    expect(notes).toEqual(about("can't wait for itself", 'depth 0 is no edge', 'dag_task 0', 'dag_task 9'));
  });

  test('a link across DAGs is reported in both, and rows of no DAG apart', () => {
    const rows = rowsOf({
      tasks: ['a', { name: 'b', id_dag: '2' }, { name: 'c', id_dag: null }],
      links: linksIn('12 38'),
      schedules: ['@daily', { id_dag: '7', execute_at: '@daily' }],
    });
    rows.dag.push({ ...rows.dag[0], id: '2', dag_id: 'other' });
    const { dags, notes } = planImport(rows);
    for (const dag of dags) expect(imported({}, dag).notes[0]).toContain("from the DAG 'demo' to 'other'");
    expect(notes.map(noteText)).toEqual(
      about('dag_task 3: It is left out', 'schedule 2: It is left out', "task 3: 'c' is left out", 'seq_dag_task 2'),
    );
  });

  test('a cycle is kept, for the check to report', () => {
    expect(imported({ tasks, links: linksIn('12 21') })).toMatchObject({ edges: ['a b', 'b a'], errors: ['cycle'] });
  });

  test('numbers and tables add no edge, and an XCom adds one that is reported', () => {
    const { edges, notes } = imported({
      tasks: [
        { name: '1_write', cmd: 'INSERT dbo.t VALUES (1)' },
        { name: '2', cmd: 'SELECT * FROM dbo.t' },
        { name: 'pull', cmd: "SELECT {{ ti.xcom_pull(task_ids='2') }}" },
      ],
    });
    expect([edges, notes]).toEqual([['2 pull'], about('pull: It also waits for 2')]);
  });

  test('the active tasks of any graph keep their order, and get no other', () => {
    const link = fc.tuple(
      fc.integer({ min: 1, max: 8 }),
      fc.integer({ min: 1, max: 8 }),
      fc.integer({ min: 1, max: 3 }),
    );
    const closure = (pairs) => {
      const all = new Set(pairs);
      for (const one of all) for (const other of pairs) if (one[2] === other[0]) all.add(`${one[0]} ${other[2]}`);
      return [...all].sort();
    };
    const keepsOrder = (links, actives) => {
      const { edges } = imported({ tasks: actives.map((active, at) => ({ name: `${at + 1}`, active })), links });
      const isBetweenActive = (pair) => pair[0] !== pair[2] && actives[pair[0] - 1] && actives[pair[2] - 1];
      const expected = closure(links.map(([parent, child]) => `${parent} ${child}`));
      expect(closure(edges).filter(isBetweenActive)).toEqual(expected.filter(isBetweenActive));
    };
    const actives = fc.array(fc.boolean(), { minLength: 8, maxLength: 8 });
    fc.assert(fc.property(fc.array(link, { maxLength: 14 }), actives, keepsOrder), { seed: 1, numRuns: 100 });
  });
});

describe('schedule', () => {
  test.each([
    ['(2020, 2, 2)', '2020-02-02'],
    [' (2021,01,09,) ', '2021-01-09'],
    ['(2021, 1, 9, 06, 5)', '2021-01-09 06:05'],
    ['(2021, 1, 9, 0, 0, 7, 500)', '2021-01-09 00:00:07'],
    ['2021, 1, 9', '2021-01-09'],
    ['datetime.datetime(year=2021, day=9, month=1, tzinfo=timezone.utc)', '2021-01-09'],
    ['2021-01-09', '2021-01-09'],
    ['(2021, 1, 9, tzinfo=ZoneInfo("Europe/Berlin"))', '2021-01-09', 'Europe/Berlin'],
  ])('the start date %s', (start, date, timezone) => {
    const { manifest, notes, errors } = imported({ start });
    expect([manifest.start_date, manifest.timezone, notes, errors]).toEqual([date, timezone, [], []]);
  });

  test.each([
    '(2021, 2, 30)',
    '(2021, 1)',
    '(1, 1, 1)',
    '.now()',
    '(2021, 1, 9, tzinfo=local)',
    '(2021, 1, 9',
    '',
    null,
  ])('the start date %s is left out, and the schedule with it', (start) => {
    const { manifest, notes, errors } = imported({ start });
    expect([manifest.start_date, manifest.schedule, errors]).toEqual([undefined, undefined, []]);
    expect(notes).toEqual(about('The start date', 'needs a start date', 'only when it is triggered'));
  });

  test.each([
    [['  0  6 * * mon-fri '], '0 6 * * mon-fri', []],
    [['*/5 * * * *', '*/5  * * * *'], '*/5 * * * *', []],
    [['@Annually'], '@yearly', []],
    [['0 6 * * *', '0 18 * * *'], '0 6 * * *', ["schedule 2: '0 18 * * *' is left out. A DAG has one"]],
    [[{ execute_at: '@hourly', active: false }, '@daily'], '@daily', ['It is not active']],
    [
      ['@reboot', '0 0 6 * * *', '0 6 * * 5L', '@daily'],
      '@daily',
      ["'@reboot' is left out", "'0 0 6 * * *' is left out", "'0 6 * * 5L' is left out"],
    ],
    [[{ execute_at: null }, ''], undefined, ["'NULL' is left out", "'' is left out", 'only when it is triggered']],
    [[], undefined, ['only when it is triggered']],
  ])('%j', (schedules, expected, told) => {
    const { manifest, notes, errors } = imported({ schedules });
    expect([manifest.schedule, notes, errors]).toEqual([expected, about(...told), []]);
  });
});

describe('names', () => {
  test.each([
    ['_hidden', '_hidden', 'task__hidden.sql'],
    ['10_load', '10_load', 'task_10_load.sql'],
    ['2nd', '2nd', '2nd.sql'],
    ['CON', 'CON', 'task_CON.sql'],
    ['nul.x', 'nul.x', 'task_nul.x.sql'],
    ['../../up', '____up', 'task_____up.sql'],
    ['load: "all" #1', 'load___all___1', 'load___all___1.sql'],
    ['null', 'null', 'null.sql'],
    ['__proto__', '__proto__', 'task___proto__.sql'],
    ['', 'task', 'task.sql'],
    ['週'.repeat(250), '週'.repeat(250), `${'週'.repeat(40)}.sql`],
    ['x'.repeat(255), 'x'.repeat(240), `${'x'.repeat(120)}.sql`],
  ])('the task %j', (name, id, file) => {
    const { edges, files, notes, errors } = imported({ tasks: [name, 'z'], links: [[1, 2]] });
    expect([edges, files, errors]).toEqual([[`${id} z`], [file, 'z.sql'], []]);
    expect(notes).toEqual(name === id ? [] : about('renamed'));
  });

  test('a task named __proto__ keeps its settings, and waits for another', () => {
    const template = 'MsSqlOperator(task_id="__proto__", sql="x", retries=7)';
    const { pipeline, edges, errors } = imported({ tasks: ['a', { name: '__proto__', template }], links: [[1, 2]] });
    expect([pipeline.tasks.get('__proto__').settings.retries, edges, errors]).toEqual([7, ['a __proto__'], []]);
  });

  test('names that clash are numbered, and a name that is fine keeps itself', () => {
    const { pipeline } = imported({ tasks: ['a b', 'a_b', 'A_B', { id_task: '2' }, 'a_b_2'] });
    expect(Object.fromEntries([...pipeline.tasks.values()].map(({ id, file }) => [id, file]))).toEqual({
      a_b: 'a_b.sql',
      a_b_2: 'a_b_2.sql',
      a_b_3: 'a_b_3.sql',
      a_b_4: 'a_b_4.sql',
      A_B: 'A_B_5.sql',
    });
  });

  test('DAGs get ids and folders that every system keeps apart', () => {
    const rows = rowsOf();
    const names = ['Sales', 'sales', '../up', 'aux', '_x', 'bin', 'end.', '-x', null];
    rows.dag = names.map((dag_id, at) => ({ ...rows.dag[0], id: `${at + 1}`, dag_id }));
    expect(planImport(rows).dags.map(({ dagId, folder }) => `${dagId} ${folder}`)).toEqual([
      'Sales Sales',
      'sales_2 sales_2',
      '__up dag___up',
      'dag_aux dag_aux',
      '_x dag__x',
      'bin dag_bin',
      'end. end_',
      '_x_2 dag__x_2',
      'dag dag',
    ]);
  });

  test('any names and connections give one task each, in their order, with their SQL', () => {
    const pieces = [
      ...'aA1_.-/ é:#"*\n\u2028\u0085ß',
      '..',
      'con',
      'yes',
      '.sql',
      'e\u0301',
      'constructor',
      '0x1',
      '1e3',
    ];
    const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 3 });
    const survives = (pairs) => {
      const tasks = pairs.map(([name, conn], at) => ({ name, airflow_conn: conn, cmd: `EXEC p${at}` }));
      const { pipeline, edges, errors, files, sql } = imported({
        tasks,
        links: tasks.slice(1).map((_, at) => [at + 1, at + 2]),
      });
      const inOrder = [...pipeline.tasks.values()].sort((a, b) => sql(a.id).localeCompare(sql(b.id)));
      expect([errors, inOrder.map(({ id, settings }) => [sql(id), settings.connId])]).toEqual([
        [],
        tasks.map(({ cmd, airflow_conn }) => [cmd, airflow_conn.trim() || 'mssql_default']),
      ]);
      expect(edges).toEqual(
        inOrder
          .slice(1)
          .map(({ id }, at) => `${inOrder[at].id} ${id}`)
          .sort(),
      );
      expect(new Set(files.map((file) => file.toLowerCase())).size).toBe(tasks.length);
    };
    fc.assert(fc.property(fc.array(fc.tuple(text, text), { minLength: 1, maxLength: 8 }), survives), {
      seed: 1,
      numRuns: 100,
    });
  });
});

describe('cmd', () => {
  const of = (cmd) => imported({ tasks: [{ cmd }] });

  test.each([
    ['CALL load.items();', 'EXEC load.items;'],
    [`call "My ""x]".user ('it''s, (ok)', -1.5, NULL, true)`, `EXEC [My "x]]].[user] N'it''s, (ok)', -1.5, NULL, 1;`],
    ['CALL a(day => 1);\r\nCALL b(full := false)', 'EXEC a @day = 1;\nEXEC b @full = 0;'],
    [`CALL a('{{ ds | replace('-', '/') }}', {{ 1 + 1 }})`, "EXEC a N'2025/03/01', 2;"],
  ])('%s becomes EXEC', (cmd, expected) => {
    const { sql, notes, errors } = of(cmd);
    expect([sql().replace(/^--.*\n/gm, ''), notes, errors]).toEqual([expected, about('rewritten as EXEC in 1'), []]);
  });

  test.each([
    ['CALL a(now())', ['too involved'], ['sql-syntax']],
    ['CALL a(); VACUUM', ['too involved'], ['sql-syntax', 'sql-syntax']],
    ["SELECT 1 FROM t WHERE x LIKE '{%'", ["'jinja: false'"]],
    ["SELECT '<< ds >>', '<< runid >>'", []],
    ['/* sqldag\nenabled: false\n*/ SELECT 1', []],
    ['---\nconn_id: other\n---\nSELECT 1', [], ['sql-syntax']],
    ['---\nconn_id: other\nSELECT 1', [], ['sql-syntax']],
    ['SELECT 1 /* sqldag retries: 1 */', []],
    ['EXEC p N\'C:\\new\', "é"', []],
  ])('%j is sent as it is stored', (cmd, told, codes = []) => {
    const { sql, notes, errors, pipeline } = of(cmd);
    expect([sql(), notes, errors, pipeline.tasks.get('a').settings.connId]).toEqual([cmd, about(...told), codes, 'dw']);
  });

  test('Jinja is rendered, as Airflow did, and << >> beside it is not', () => {
    expect(of("SELECT '{{ ds }}', '<< ds >>', f << ds >> 2").sql()).toBe(
      "SELECT '2025-03-01', '<< ds >>', f << ds >> 2",
    );
  });

  test.each([null, ' ', 'sql/load.sql'])('%j gives a task that fails', (cmd) => {
    const { sql, notes, errors } = of(cmd);
    expect([sql(), notes, errors]).toEqual([expect.stringMatching(/^THROW/m), about('is not carried over'), []]);
  });

  test('config is reported without its values, and a missing connection too', () => {
    const { notes } = imported({ tasks: [{ config: '{"token": "hush"}', airflow_conn: null }] });
    expect(notes).toEqual(about('Its config is not carried over', 'runs on mssql_default'));
    expect(notes.join()).not.toContain('hush');
  });
});
