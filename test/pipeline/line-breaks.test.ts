import { expect, test } from 'vitest';
import { airflowSource, parseTemplate, render } from '../../server/src/jinja';
import { templateContext } from '../../server/src/render/context';
import { renderTask } from '../../server/src/render/task';
import { pipelineOf, RUN } from '../support/fixture';

const PLAIN = '/* sqldag\r\njinja: false\r\n*/\r\n';

function rendered(files) {
  const pipeline = pipelineOf(files);
  const task = pipeline.tasks.get('a');
  return { pipeline, task, ...renderTask(pipeline, task, RUN) };
}

const CASES = [
  ["SELECT 'a\r\nb'\r\nFROM t\r\n", "SELECT 'a\r\nb'\nFROM t"],
  ["SELECT N'a''\r\n''b', 'c\rd', 'e\nf'\rGO", "SELECT N'a''\r\n''b', 'c\rd', 'e\nf'\nGO"],
  ['SELECT [a\r\nb], "c\r\nd"\r\n;', 'SELECT [a\r\nb], "c\r\nd"\n;'],
  ["-- it's\r\n/* 'a\r\nb' */\r\nSELECT '\r\nGO\r\n'", "-- it's\n/* 'a\nb' */\nSELECT '\r\nGO\r\n'"],
  ["SELECT '{\r\n{{\r{%\r\n'", "SELECT '{\r\n{{\r{%\r\n'"],
  ["SELECT 'never closed\r\n\r\n", "SELECT 'never closed\n"],
];

test.each(CASES)('plain SQL keeps the line breaks of its strings and names alone: %j', (saved, sent) => {
  expect(rendered({ 'a.sql': PLAIN + saved }).sql).toBe(`\n\n\n${sent}`);
});

test.each(CASES)("Airflow's copy of %j renders alike, however it is checked out", (saved) => {
  const { pipeline, task, sql } = rendered({ 'a.sql': PLAIN + saved });
  const copy = airflowSource(pipeline.template('a.sql'), () => undefined);
  for (const text of [copy, copy.replace(/\r\n?/g, '\n').replaceAll('\n', '\r\n')]) {
    const loader = { ...pipeline, template: () => parseTemplate(text) };
    expect(render('a.sql', templateContext(pipeline, task, RUN), loader).sql).toBe(sql);
  }
});

test('so does plain SQL that is included, or written in the manifest', () => {
  expect(rendered({ 'a.sql': "{% include '_b.sql' %}", '_b.sql': `${PLAIN}'a\r\nb'` }).sql).toBe("\n\n\n'a\r\nb'");
  expect(rendered({ 'sqldag.yml': `tasks: { a: { jinja: false, sql: "'a\\r\\nb'\\r\\n;" } }` }).sql).toBe(
    "'a\r\nb'\n;",
  );
});

test('a template has LF everywhere, as in Jinja', () => {
  expect(rendered({ 'a.sql': "SELECT 'a\r\nb'" }).sql).toBe("SELECT 'a\nb'");
});
