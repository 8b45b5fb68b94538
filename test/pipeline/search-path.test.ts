import { describe, expect, test } from 'vitest';
import { generateFiles } from '../../server/src/airflow/dag/files';
import { checkPipeline } from '../../server/src/analysis';
import { renderTask } from '../../server/src/render';
import { type Files, fixture, problems } from '../support/fixture';

const manifest = (searchPath: string, tasks = '') => ({
  'sqldag.yml': `search_path: [${searchPath}]\ntasks: { ${tasks} }`,
});

/** Each task as `id file: its SQL`. */
function tasksOf(files: Files): string[] {
  const { pipeline, snapshot } = fixture(files);
  expect(problems(files)).toEqual([]);
  return [...pipeline.tasks.values()].map(
    (task) => `${task.id} ${task.file}: ${renderTask(pipeline, task, snapshot.context).sql}`,
  );
}

function messagesOf(files: Files): string[] {
  const { pipeline, snapshot } = fixture(files);
  return checkPipeline(pipeline, snapshot.context).map(({ message }) => message);
}

/** The names of the templates in the DAG's folder. */
function shipped(files: Files): string[] {
  expect(problems(files)).toEqual([]);
  const paths = [...generateFiles(fixture(files).pipeline, false).keys()];
  return paths.flatMap((path) => /^demo_sql\/([^.].*)/.exec(path)?.[1] ?? []);
}

describe('a name is searched for', () => {
  test.each<[string, Files, string[]]>([
    [
      'in the own folder, then in order',
      {
        ...manifest('../one, ../../two', 'a: { file: _a.sql }, b: { file: b.sql }, c: { file: c.sql }'),
        '_a.sql': 'SELECT 0',
        '../one/_a.sql': 'SELECT 1',
        '../one/b.sql': 'SELECT 1',
        '../../two/b.sql': 'SELECT 2',
        '../../two/c.sql': 'SELECT 2',
        '../../two/unused.sql': 'SELECT 2',
      },
      ['a _a.sql: SELECT 0', 'b ../one/b.sql: SELECT 1', 'c ../../two/c.sql: SELECT 2'],
    ],
    [
      'by include, import and extends',
      {
        ...manifest('../../lib'),
        'a.sql': "{% extends 'base.j2' %}{% block b %}{% import 'm.j2' as m %}{{ m.two() }}{% endblock %}",
        '../../lib/base.j2': "SELECT {% include './parts/one.sql' %}, {% block b %}{% endblock %}",
        '../../lib/parts/one.sql': '1',
        '../../lib/m.j2': '{% macro two() %}2{% endmacro %}',
      },
      ['a a.sql: SELECT 1, 2'],
    ],
    [
      'in a folder inside, whose files are no tasks by themselves',
      { ...manifest('sql', 'a: { file: one.sql }'), 'sql/one.sql': 'SELECT 1', 'sql/two.sql': 'SELECT 2' },
      ['a sql/one.sql: SELECT 1'],
    ],
    [
      'in a folder above, through which an own file is still itself',
      { ...manifest('../..'), 'a.sql': "SELECT {% include 'pipelines/demo/b.sql' %}", 'b.sql': '1' },
      ['a a.sql: SELECT 1'],
    ],
    [
      'by a computed path',
      {
        ...manifest('../sql'),
        'a.sql': "SELECT {% for n in ['x', 'y'] %}{% include n ~ '.sql' %}{% endfor %}",
        '../sql/x.sql': '1',
        '../sql/y.sql': '2',
      },
      ['a a.sql: SELECT 12'],
    ],
    [
      "unless 'file' has .. in it",
      { 'sqldag.yml': 'tasks: { a: { file: ..\\sql\\..\\..\\sql\\x.sql } }', '../../sql/x.sql': 'SELECT 1' },
      ['a ../../sql/x.sql: SELECT 1'],
    ],
  ])('%s', (_, files, expected) => expect(tasksOf(files)).toEqual(expected));
});

test('a problem is in the file where it lies', () => {
  const files = { ...manifest('../sql', 'a: { file: a.sql }'), '../sql/a.sql': "{% include 'b.sql' %}" };
  expect(problems({ ...files, '../sql/b.sql': 'SELECT {{ dss }}' })).toEqual(['../sql/b.sql: unknown-name: dss']);
  expect(messagesOf({ ...files, '../sql/B.sql': 'SELECT 1' })).toEqual([expect.stringContaining("mean 'B.sql'")]);
});

test.each([
  ['search_path: [../../../sql]', "'../../../sql' leads outside the repository."],
  ['search_path: [../../a/../../repo/sql]', 'leads outside the repository.'],
  ['search_path: [/etc]', "'/etc' is an absolute path."],
  ["search_path: ['C:\\sql']", 'is an absolute path.'],
  ['search_path: [../../.git]', "'../../.git' is hidden"],
  ['tasks: { b: { file: ../../../sql/b.sql } }', 'leads outside the repository.'],
  ['tasks: { b: { file: ../../.env } }', "'../../.env' is hidden"],
  ['tasks: { b: { file: ../c.sql } }', "There is no file '../c.sql'."],
  ['{ search_path: [../..], tasks: { b: { file: .env } } }', "There is no file '.env'"],
  ['{ search_path: [../..], tasks: { b: { sql: "{% include \'.env\' %}" } } }', "There is no template '.env'"],
  ['tasks: { b: { sql: "{% include \'../b.sql\' %}" } }', "There is no template '../b.sql'"],
])('%s is refused', (text, message) => {
  const outside = { '../../../sql/b.sql': 'SELECT 1', '../../.env': 'SELECT 1', '../b.sql': 'SELECT 1' };
  expect(messagesOf({ ...outside, 'sqldag.yml': text, 'a.sql': 'SELECT 1' })).toEqual([
    expect.stringContaining(message),
  ]);
});

describe('the DAG has', () => {
  const repository = {
    '../../sql/eu.sql': '1',
    '../../sql/us.sql': '2',
    '../../sql/notes.txt': '3',
    '../../sql/.hidden.sql': '4',
    '../../sql/venv/pyvenv.cfg': '',
    '../../sql/venv/lib.sql': '5',
    '../../dumps/all.sql': '6',
  };
  const including = (searchPath: string, name: string): Files => ({
    ...repository,
    ...manifest(searchPath),
    'a.sql': `{% set r = 'eu' %}SELECT {% include ${name} %}`,
  });

  test.each([
    ['../../sql', "'eu.sql'", ['eu.sql']],
    ['../../sql', "'notes.txt'", ['notes.txt']],
    ['../../sql', "r ~ '.sql'", ['eu.sql', 'us.sql']],
    ['../..', "'sql/' ~ r ~ '.sql'", ['sql/eu.sql', 'sql/us.sql']],
    ['../..', "'./sql/%s.sql' % r", ['sql/eu.sql', 'sql/us.sql']],
    ['../..', "'sql/e{}.sql'.format(r[1])", ['sql/eu.sql']],
    ['../..', "'sql/eu.sql' if r else 'dumps/all.sql'", ['dumps/all.sql', 'sql/eu.sql']],
  ])('from %s, for %s, only what that can load', (searchPath, name, expected) => {
    expect(shipped(including(searchPath, name))).toEqual(['a.sql', ...expected]);
  });

  test.each([
    ['../..', "['sql/', r, '.sql'] | join"],
    ['../../sql', "'notes' ~ '.txt' ignore missing"],
  ])('nothing from %s for %s, so the preview refuses it', (searchPath, name) => {
    expect(messagesOf(including(searchPath, name))).toEqual([expect.stringContaining('The DAG would not have ../../')]);
  });

  test("of its own folder too, with 'discover: false', only what a computed path can load", () => {
    const files = {
      'sqldag.yml': 'discover: false\ntasks: { a: { file: a.sql } }',
      'a.sql': "SELECT {% include 'sql/' ~ 'eu.sql' %}",
      'sql/eu.sql': '1',
      'dumps/all.sql': '2',
    };
    expect(shipped(files)).toEqual(['a.sql', 'sql/eu.sql']);
  });

  test('a file under each name that loads it, and one that has none under a made-up name', () => {
    const files = {
      ...manifest('../sql, ../sql/parts', 'a: { file: a.sql }, b: { file: ../sql/_b.sql, materialize: view }'),
      '_b.sql': 'SELECT 0',
      '../sql/a.sql': "SELECT {% include 'x.sql' %}, {% include 'parts/x.sql' %}",
      '../sql/_b.sql': 'SELECT 1 AS n',
      '../sql/parts/x.sql': '1',
    };
    expect(shipped(files).filter((name) => !name.startsWith('_sqldag_models'))).toEqual(
      expect.arrayContaining(['_sqldag_above/1/sql/_b.sql', 'a.sql', 'parts/x.sql', 'x.sql']),
    );
    expect(tasksOf(files)[1]).toContain('AS\nSELECT 1 AS n');
  });
});
