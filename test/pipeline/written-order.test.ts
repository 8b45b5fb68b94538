// `missing-edge` where only written edges count.
import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { quickFixes } from '../../server/src/ide';
import { edited, type Files, pipelineOf, problems } from '../support/fixture';

const LOAD = 'INSERT dw.Orders SELECT * FROM stg.Orders';
const REPORT = 'SELECT * FROM dw.Orders';
const LOG = "INSERT etl.Log VALUES ('done')";

/** A task is its SQL, which gets a file, or its entry. */
function dag(tasks: Record<string, string>, flow: string[] = []): Files {
  const isEntry = (text: string) => text.startsWith('{ ');
  const entries = Object.entries(tasks).map(([id, text]) => `  ${id}: ${isEntry(text) ? text : `{ file: ${id}.sql }`}`);
  const files = Object.entries(tasks).flatMap(([id, text]) => (isEntry(text) ? [] : [[`${id}.sql`, text]]));
  const manifest = `discover: false\ndata_edges: false\nflow: ${JSON.stringify(flow)}\ntasks:\n${entries.join('\n')}\n`;
  return { 'sqldag.yml': manifest, ...Object.fromEntries(files) };
}

const warnings = (files: Files) => checkPipeline(pipelineOf(files)).filter(({ code }) => code === 'missing-edge');

test.for<[string, Files]>([
  [
    "report reads dw.Orders, which load_facts writes, and doesn't wait for it.",
    dag({ load_facts: LOAD, report: REPORT }),
  ],
  [
    "report reads dw.Orders, which a and b write, and doesn't wait for them.",
    dag({ a: LOAD, b: LOAD, c: LOAD, report: REPORT }, ['c >> report']),
  ],
  [
    "report reads dw.Orders through dw.Recent, written by load, and doesn't wait for it.",
    dag(
      {
        deploy: `CREATE PROC dw.Fill AS ${LOAD}\nGO\nCREATE VIEW dw.Recent AS ${REPORT}`,
        load: 'EXEC dw.Fill',
        report: 'SELECT * FROM dw.Recent',
      },
      ['deploy >> [load, report]'],
    ),
  ],
  [
    "report reads dw.Orders, which load writes, and doesn't wait for it.",
    dag({ load: LOAD, report: `{ sql: ${REPORT}, trigger_rule: always, allow: hidden-failure }` }),
  ],
  [
    "report reads dw.Orders, which load writes, and doesn't wait for it.",
    { 'sqldag.yml': 'data_edges: false', 'load.sql': LOAD, 'report.sql': REPORT },
  ],
  [
    "b pulls the XCom of a, and doesn't wait for it.",
    dag({ a: 'SELECT 1 AS n', b: "PRINT {{ ti.xcom_pull('a') | sql }}" }),
  ],
  [
    "b pulls the XCom of a, and doesn't wait for it.",
    dag({ a: 'SELECT 1 AS n', b: `{ operator: x.Y, args: { rows: "{{ ti.xcom_pull(task_ids='a') }}" } }` }),
  ],
  [
    "b pulls the XCom of a, and doesn't wait for it.",
    dag({ a: 'SELECT 1 AS n', b: `{ sql: "PRINT %(n)s", parameters: { n: "{{ ti.xcom_pull('a') }}" } }` }),
  ],
  [
    "pick branches to a, which doesn't wait for it, and so runs whatever it chooses.",
    dag({ pick: '{ sql: SELECT 1, branch: { if_true: a } }', a: 'PRINT 1' }),
  ],
])('%s', ([message, files]) => {
  expect(warnings(files).map((found) => found.message)).toEqual([message]);
  let mended = files;
  for (const _ of warnings(files)[0].fixes) {
    const { edits } = warnings(mended)[0].fixes[0];
    expect(edits.filter(({ file }) => file !== 'sqldag.yml')).toEqual([]);
    mended = edited(mended, edits);
  }
  expect(problems(mended, { xcoms: { a: { return_value: '1' } } })).toEqual([]);
});

test.for<[string, Files]>([
  ['a longer path', dag({ load: LOAD, wait: 'PRINT 1', report: REPORT }, ['load >> wait >> report'])],
  ['an order the other way round', dag({ load: LOAD, archive: REPORT }, ['archive >> load'])],
  [
    'the same before a task that waits for nothing',
    dag({ load: `{ sql: ${LOAD}, trigger_rule: always }`, archive: REPORT }, ['archive >> load']),
  ],
  [
    'the arms of a branch',
    dag({ pick: '{ sql: SELECT 1, branch: { if_true: load, if_false: report } }', load: LOAD, report: REPORT }, [
      'pick >> [load, report]',
    ]),
  ],
  [
    'the arms of a branch in Python',
    dag({ pick: '{ operator: x.BranchPythonOperator }', load: LOAD, first: 'PRINT 1', report: REPORT }, [
      'pick >> [load, first]',
      'first >> report',
    ]),
  ],
  [
    'a task that runs after a failure',
    dag({ load: LOAD, x: 'PRINT 1', alert: `{ sql: ${REPORT}, trigger_rule: one_failed }` }, ['x >> alert']),
  ],
  [
    'a log that each task reads and writes',
    dag({ a: `SELECT * FROM etl.Log ${LOG}`, b: `SELECT * FROM etl.Log ${LOG}` }),
  ],
  ['a log that one task only reads', dag({ a: LOG, b: LOG, c: 'SELECT MAX(At) FROM etl.Log' })],
  [
    'a watermark among several',
    dag({
      a: 'INSERT etl.Mark SELECT MAX(At) FROM x',
      b: 'INSERT etl.Mark SELECT MAX(At) FROM y',
      c: 'DECLARE @at date = (SELECT MAX(At) FROM etl.Mark)',
    }),
  ],
  [
    'the tasks of a loop, which have a part of the table each',
    dag({ eu: LOAD, us: '{ file: eu.sql }', eu_report: REPORT, us_report: '{ file: eu_report.sql }' }, [
      'eu >> eu_report',
      'us >> us_report',
    ]),
  ],
  ['another connection', dag({ load: `{ sql: ${LOAD}, conn_id: other }`, report: REPORT })],
  ['a pull along a path', dag({ a: 'SELECT 1', b: 'PRINT 1', c: "-- {{ ti.xcom_pull('a') }}" }, ['a >> b >> c'])],
  ['a pull from an earlier run', dag({ a: 'SELECT 1', b: "-- {{ ti.xcom_pull('a', include_prior_dates=True) }}" })],
])('nothing is missing with %s', ([, files]) => {
  expect(warnings(files)).toEqual([]);
});

test('a pull that can only give None is reported', () => {
  expect(warnings(dag({ a: "-- {{ ti.xcom_pull('b') }}", b: 'SELECT 1' }, ['a >> b']))).toMatchObject([
    { message: 'a pulls the XCom of b, which runs later, so it gets None.' },
  ]);
  const files = dag({ 'in.b': 'SELECT 1', a: "-- {{ ti.xcom_pull('b') }}" }, ['in >> a']);
  const found = checkPipeline(pipelineOf({ ...files, 'sqldag.yml': `${files['sqldag.yml']}groups: { in: {} }` }));
  expect(found.find(({ code }) => code === 'unknown-pull')).toMatchObject({ fixes: [{ title: "Use 'in.b'" }] });
});

test.for([
  ['{ file: report.sql }', '{ allow: [missing-edge], file: report.sql }'],
  [
    '\n    file: report.sql\n    allow: sqlcmd-syntax',
    '\n    file: report.sql\n    allow: [sqlcmd-syntax, missing-edge]',
  ],
])('the warning is silenced in the entry %j', ([before, after]) => {
  const manifest = (entry = '') =>
    `discover: false\ndata_edges: false\ntasks:\n  load: { sql: ${LOAD} }\n  report: ${entry}\n`;
  const files = { 'sqldag.yml': manifest(before), 'report.sql': REPORT };
  const pipeline = pipelineOf(files);
  const fixes = quickFixes(pipeline, checkPipeline(pipeline), 'report.sql', { start: 0, end: Infinity });
  const mended = edited(files, fixes.find(({ fix }) => fix.title === 'Allow missing-edge in report').fix.edits);
  expect([mended, problems(mended)]).toEqual([{ ...files, 'sqldag.yml': manifest(after) }, []]);
});
