// The Airflow operators are held to the same cases.
import { expect, test } from 'vitest';
import { newRunContext, renderTask } from '../../server/src/render';
import { readRuns } from '../../server/src/run/history/records';
import { xcomJson } from '../../server/src/run/xcom';
import cases from '../cases/xcom-tuples.json';
import { folderWith } from '../support/cli';
import { pipelineOf } from '../support/fixture';
import { numbers, runFolder, scripted } from './support';

function pulled(type: string, text: string | null, template: string, airflow = '3.1') {
  const pipeline = pipelineOf({
    'sqldag.yml': `airflow: "${airflow}"`,
    'a.sql': 'SELECT 1',
    'b.sql': `{% set row = ti.xcom_pull('a')[0] %}{% set it = row[0] %}${template}`,
  });
  const json = xcomJson({ columns: [{ name: '', type }], rows: [[text]], count: 1 }, 'tuples');
  const context = { ...newRunContext(pipeline, new Date(0)), xcoms: { a: { return_value: json } } };
  const { sql, problems } = renderTask(pipeline, pipeline.tasks.get('b'), context);
  return problems[0]?.message ?? sql;
}

const REPRS = {
  str: /^\['/,
  Decimal: /^\[Decimal\(/,
  date: /^\[datetime\.date\(/,
  datetime: /^\[datetime\.datetime\(/,
};

test.for(cases.cells)('$type $text is pulled as $pulled', ({ type, text, pulled: expected }) => {
  const [, kind, printed] = /(\w+) (.*)/.exec(expected);
  expect(pulled(type, text, '{{ it }}')).toBe(printed.replace('{naive}', ''));
  expect(pulled(type, text, '{{ it }}', '2.7')).toBe(printed.replace('{naive}', '+00:00'));
  expect(pulled(type, text, '{{ [it] }}')).toMatch(REPRS[kind] ?? `[${printed}]`);
});

test.for(cases.uses)('$template of $text', ({ type, text, template, expected }) => {
  expect(pulled(type, text, template)).toBe(expected);
});

test('a row is a list on Airflow 2, and a tuple on Airflow 3', () => {
  expect(['2.11', '3.1'].map((airflow) => pulled('int', '1', '{{ row }}', airflow))).toEqual(['[1]', '(1,)']);
});

test.for(['it + 1', 'it == 1.1', 'it | round', 'it is number', 'it.real'])("%s of a Decimal isn't guessed", (use) => {
  expect(pulled('decimal', '1.10', `{{ ${use} }}`)).toMatch(/This use of a Decimal .* add '\| int' or '\| float'/);
});

async function run(sql: string, puller: string, ...replies) {
  const server = await scripted();
  server.on('PRINT 0', numbers(1));
  server.on('PRINT 1', ...replies);
  const folder = folderWith({ 'sqldag.yml': 'defaults: {xcom: tuples}', 'a.sql': sql, 'b.sql': `PRINT '${puller}'` });
  return { ...(await runFolder(folder, server.connection)), sent: server.batches.at(-1) };
}

test("it is all of the last batch's first result set", async () => {
  const pull = "{{ ti.xcom_pull('a') | length }} {{ ti.xcom_pull('a')[-1][0] }}";
  const { sent } = await run('PRINT 0\nGO\nPRINT 1', pull, { count: 3 }, numbers(70), numbers(2));
  expect(sent).toBe("PRINT '70 69'");
});

test('a last batch with no result set gives None', async () => {
  expect((await run('PRINT 0\nGO\nPRINT 1', "{{ ti.xcom_pull('a') }}")).sent).toBe("PRINT 'None'");
});

test("a column's name still tells a secret, which is masked in SQL and not stored", async () => {
  const row = { columns: ['id', 'password'], rows: [[7, 'tiger-lily-9']] };
  const { sent, events, history } = await run('PRINT 1', "{{ ti.xcom_pull('a')[0][1] }}", row);
  expect(sent).toBe("PRINT 'tiger-lily-9'");
  const stored = JSON.stringify(readRuns(history));
  expect(stored).toContain('sqldag_withheld');
  expect(JSON.stringify(events.filter(({ task }) => task === 'b')) + stored).not.toContain('tiger-lily-9');
});
