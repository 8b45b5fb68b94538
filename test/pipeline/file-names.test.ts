// What the names of files say, and settings that narrowly miss.
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { edited, pipelineOf } from '../support/fixture';
import { chains, edgesOf, idsOf, messagesOf, scripts } from '../support/order';

describe('order', () => {
  test.each([
    '2024-12-31_z 2025-03-09_y 2025-03-21_x 2025-11-02',
    '2025_3_9_z 2025_3_21_y 2025_11_2_x',
    '2025.03.09_z 20250310_y 2025-03-11_x',
    '2025-03-09_9-45_z 2025-03-09T10-05-00_y 20250309_1006_x 20250309100601_w 202503091007_v 20250310_u',
    '2025-03-09_z 2025-03-09_2_y 2025-03-09_10_x',
    '2025-03-09a_z 2025-03-09b_y',
    '1000_01_z 2000_01_y 2000_13_x 3000_w',
    '1000_01_01_z 2000_01_01_y 3000_01_01_x',
    '00_setup 31-12-2024_z 09-03-2025_y',
    '09_03_2010_z 10_02_1000_y 11_01_2000_x',
    '09_00_2010_z 10_00_2000_y',
    '2024-12_z 2025-02_y 2025-11_x',
    '31-12-2024_z 09-03-2025_y 02-11-2025_x',
    '12-31-2024_z 03-09-2025_y 11-02-2025_x',
    '09.03.2025_z 02.11.2025_y',
    'fix_2025-03-09_z fix_2025-11-02_y',
    'Script0002-z Script0010-y script11',
    'step_2_z step_10_y',
    'v1.2_z v1.10_y v2_x',
  ])('%s', (line) => {
    const ids = line.split(' ');
    const files = scripts(...ids.map((id) => `${id}.sql`));
    expect([messagesOf(files), edgesOf(files)]).toEqual([[], chains(ids.join(' > '))]);
  });

  test('dated folders are in order', () => {
    expect(edgesOf(scripts('2025-11-02/a.sql', '2025-03-09/b.sql'))).toEqual(['03-09.b > 11-02.a']);
  });

  test('folders of years, months and days are in order, and other bare numbers are not', () => {
    expect(edgesOf(scripts('2024/12/31_a.sql', '2025/2/9/b.sql', '2025/2/10/c.sql', '2025/11/d.sql'))).toEqual(
      chains('2024.12.31_a > 2025.2.9.b > 2025.2.10.c > 2025.11.d'),
    );
    expect(edgesOf(scripts('2010/a.sql', '2020/b.sql', '1/c.sql', '2/d.sql'))).toEqual([]);
  });

  test('names that may be dates or steps are refused where that matters', () => {
    expect(messagesOf(scripts('01_01_2000_a.sql', '02_b.sql'))).toEqual([
      expect.stringMatching(/invalid-value: .* starts with a date or the number of a step/),
    ]);
  });

  test('numbers after other words, or after different words, give none', () => {
    const names = ['load_1', 'load_2', 'step1', 'patch2', '3_a', 'eu_2025-01-01', 'us_2025-01-02', 'v_orders'];
    expect(edgesOf(scripts(...names.map((name) => `${name}.sql`)))).toEqual([]);
  });

  test('dates that may start with the day or the month are refused where that matters', () => {
    expect(messagesOf(scripts('03-04-2025_a.sql', '04-03-2025_b.sql'))).toEqual([
      expect.stringMatching(/invalid-value: .* starts with a day or a month/),
    ]);
    expect(messagesOf(scripts('03-04-2025_a.sql', '05-06-2025_b.sql'))).toEqual([]);
  });
});

describe('letter case', () => {
  test.each([[['Load.sql', 'load.sql']], [['X/a.sql', 'x/b.sql']], [['X/a.sql', 'x/a.sql']], [['a.SQL', 'a.sql']]])(
    '%j get one error',
    (paths) => expect(messagesOf(scripts(...paths))).toEqual([expect.stringContaining('duplicate-id')]),
  );

  test('none if one is no task', () => {
    expect(messagesOf({ ...scripts('Load.sql', 'load.sql'), 'sqldag.yml': 'exclude: [Load.sql]' })).toEqual([]);
  });
});

describe('a header that opens almost rightly', () => {
  const file = (header: string) => ({ 'keep.sql': 'SELECT 1', 'wipe.sql': `${header}\nDELETE t` });

  test.each(['/* SQLDAG\nenabled: false\n*/', '/*SqlDag { enabled: false } */'])('%j is read', (header) => {
    expect([idsOf(file(header)), messagesOf(file(header))]).toEqual([['keep'], []]);
  });

  test.each([
    '/** sqldag\n * enabled: false\n */',
    '/* sqldag:\n  enabled: false */',
    '/* @sqldag\nenabled: false */',
    '/* SQL DAG\nenabled: false */',
    '/* sql-dag enabled: false */',
    '/* sqldga\nenabled: false */',
    '/* sqldg\nenabled: false */',
    '/* sqldag enabled = false */',
    '/* SQLDAG\nEnabled: false */',
    '/* sqldag header\nenabled: false */',
    '-- sqldag\n-- enabled: false',
    '-------\n-- sqldag: depends_on: [keep]',
    '{# sqldag\nenabled: false #}',
    '-- Copyright\n/* SQLDAG\nenabled: false */',
    '-- Copyright\n{# sqldag enabled: false #}',
  ])('%j is refused, and its task may not run', (header) => {
    expect(messagesOf(file(header))).toEqual([expect.stringMatching(/^wipe.sql:\d: misplaced-header: .*header/)]);
    expect(pipelineOf(file(header)).tasks.get('wipe').settingErrors).toHaveLength(1);
  });

  test.each([
    '/* SQLDAG\nruns this nightly */',
    '-- SQL DAG\n-- Owner: kim',
    '-- sqldag runs this; owner: kim',
    '/* schema\ndatabase: DW */',
    "PRINT '-- sqldag enabled: false'",
  ])('%j is only text', (header) => expect(messagesOf(file(header))).toEqual([]));
});

describe('exclude', () => {
  const files = scripts('keep.sql', 'archive/wipe.sql', 'load/09_old/reset.sql', '_tmp/x/a.sql', 'y2024/a.sql');
  const excluding = (pattern: string) => ({ ...files, 'sqldag.yml': `exclude: [${JSON.stringify(pattern)}]` });

  test.each([
    ['Archive', 'archive'],
    ['ARCHIVE/**', 'archive'],
    ['archiv', 'archive'],
    ['/archive', 'archive'],
    ['C:\\dw\\archive', 'archive'],
    ['../demo/archive', 'archive'],
    ['archive/wipe', 'archive/wipe.sql'],
    ['wipe.sql', 'archive/wipe.sql'],
    ['wipe*', 'archive/wipe.sql'],
    ['archive/*.SQL', 'archive/wipe.sql'],
    ['load/old', 'load/09_old'],
    ['archive, y2024', 'archive'],
  ])('%s misses %s', (pattern, meant) => {
    expect(messagesOf(excluding(pattern))).toEqual([
      expect.stringContaining(`sqldag.yml:1: invalid-value: '${pattern}' matches nothing, so ${meant} is not left out`),
    ]);
  });

  test('the quick fix leaves it out', () => {
    const [{ fixes }] = checkPipeline(pipelineOf(excluding('Archive')));
    expect(idsOf(edited(excluding('Archive'), fixes[0].edits))).toEqual(['keep', 'load.old.reset', 'y2024.a']);
  });

  test.each(['scratch', 'y2023', '**/*.bak.sql'])('%s is like nothing here, and gets a warning', (pattern) => {
    expect(messagesOf(excluding(pattern))).toEqual([expect.stringContaining('ignored-setting')]);
  });

  test.each(['archive/', '.\\archive\\*.sql', '**/reset.sql', '_tmp', '_tmp/x/*.sql'])('%s is fine', (pattern) => {
    expect(messagesOf(excluding(pattern))).toEqual([]);
  });
});

describe('encodings', () => {
  test('an error points at the first byte that does not fit', () => {
    const pipeline = pipelineOf({ 'a.sql': Buffer.from("SELECT 1\r\nPRINT N'é'", 'latin1') });
    const [{ file, span }] = checkPipeline(pipeline);
    expect(pipeline.position(file, span.start)).toEqual({ file: 'a.sql', line: 2, column: 9 });
  });

  test('a UTF-8 file is not read as another encoding', () => {
    const text = "SELECT 1\nPRINT N'Malmö'";
    const saved = { 'old.sql': Buffer.from(text, 'latin1'), 'marked.sql': Buffer.from(`\ufeff${text}`) };
    const files = { ...saved, 'plain.sql': Buffer.from('SELECT 1'), 'new.sql': Buffer.from(text) };
    expect(messagesOf({ ...files, 'sqldag.yml': 'encoding: windows-1252' })).toEqual([
      expect.stringMatching(/^new.sql:2: unreadable-file: This file is UTF-8/),
    ]);
  });
});

describe('a file that only a disabled one loads', () => {
  const files = (text: string) => ({
    ...scripts('keep.sql'),
    'part.sql': text,
    'redo.sql': "/* sqldag enabled: false */ {% include 'part.sql' %}",
  });

  test('stays a task if it is a script, with a warning until it says so', () => {
    expect(idsOf(files('-- nightly\nDELETE t'))).toEqual(['keep', 'part']);
    expect(messagesOf(files('DELETE t'))).toEqual([expect.stringContaining('part.sql:1: doubtful-task')]);
    expect(messagesOf(files('/* sqldag enabled: true */ DELETE t'))).toEqual([]);
  });

  test.each(['Id, Name', 'WHERE Id > 0', 'SET Name = 1', '{% macro m() %}DELETE t{% endmacro %}'])(
    '%j does not',
    (text) => {
      expect([idsOf(files(text)), messagesOf(files(text))]).toEqual([['keep'], []]);
    },
  );
});
