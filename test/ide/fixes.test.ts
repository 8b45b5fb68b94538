import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { loadPipeline } from '../../server/src/analysis/load';
import { hints, quickFixes } from '../../server/src/ide';
import type { Pipeline } from '../../server/src/project/pipeline';
import { edited, type Files, filesIn, fixture, pipelineOf, problems } from '../support/fixture';

function fixesIn(pipeline: Pipeline, file: string) {
  return quickFixes(pipeline, checkPipeline(pipeline), file, { start: 0, end: Infinity }).map(({ fix }) => fix);
}

describe('a context name in a macro that is imported without the context', () => {
  const MACROS = "{% macro log() %}PRINT '<< run_id >>'{% endmacro %}{% macro plain() %}PRINT 1{% endmacro %}";

  test.each([
    ["{% import '_m.sql' as m %}{{ m.log() }}", "{% import '_m.sql' as m with context %}{{ m.log() }}"],
    [
      "{%- from '_m.sql' import plain, log-%}\n{{ log() }}",
      "{%- from '_m.sql' import plain, log with context-%}\n{{ log() }}",
    ],
    ["{% import '_m.sql' as m without context %}{{ m.log() }}", "{% import '_m.sql' as m with context %}{{ m.log() }}"],
  ])('%s gets it', (before, after) => {
    const files = { '_m.sql': MACROS, 'a.sql': before };
    const fixes = fixesIn(pipelineOf(files), '_m.sql');
    expect(fixes.map(({ title }) => title).filter((title) => !title.startsWith('Allow'))).toEqual([
      "Add 'with context' to the import in a.sql",
    ]);
    const fixed = edited(files, fixes[0].edits);
    expect([fixed, problems(fixed)]).toEqual([{ ...files, 'a.sql': after }, []]);
  });

  test('each import on the way gets it, but for those of tasks that do not call the macro', () => {
    const files = {
      'sqldag.yml': `tasks: {t: {sql: "{% from '_m.sql' import log %}{{ log() }}"}}`,
      '_m.sql': MACROS,
      '_outer.sql': "{% import '_m.sql' as m %}{% macro step() %}{{ m.log() }}{% endmacro %}",
      'a.sql': "{% import '_outer.sql' as o %}{{ o.step() }}",
      'b.sql': "{% import '_m.sql' as m %}{{ m.plain() }}",
    };
    const fixed = edited(files, fixesIn(pipelineOf(files), '_m.sql')[0].edits);
    expect([fixed['b.sql'], problems(fixed)]).toEqual([files['b.sql'], []]);
  });

  test.each(['{{ m.log() }}', '{% set s = m.log() %}{{ s }}', '{% set s %}{{ m.log() }}{% endset %}{{ s | upper }}'])(
    '%s has no hint of SQL with a gap',
    (call) => {
      const { snapshot } = fixture({ '_m.sql': MACROS, 'a.sql': `{% import '_m.sql' as m %}${call}{{ m.plain() }}` });
      expect(hints(snapshot, 'a.sql').map(({ label }) => label)).toEqual(['PRINT 1']);
    },
  );
});

describe('Declare it', () => {
  const declared = (files: Files, pipeline = pipelineOf(files), title = 'Declare it') => {
    const { edits, blank } = fixesIn(pipeline, 'a.sql').find((fix) => fix.title === title);
    expect(edits.at(-1).text.slice(blank.start, blank.end)).toBe('""');
    const fixed = edited({ 'sqldag.yml': '', ...files }, edits);
    expect(problems(fixed).filter((one) => !one.includes('unused-param'))).toEqual([]);
    return fixed;
  };
  const TASK = { 'a.sql': 'SELECT {{ params.region | sql }}' };

  test.each([
    ['dag_id: x\n', 'dag_id: x\nparams: { region: "" }\n'],
    ['params:\ndag_id: x\n', 'params: { region: "" }\ndag_id: x\n'],
    ['params: {}', 'params: { region: "" }'],
    ['params: { days: 1 }', 'params: { region: "", days: 1 }'],
    [
      'params:\r\n    days: 1 # one\r\n\r\ndag_id: x',
      'params:\r\n    days: 1 # one\r\n    region: ""\r\n\r\ndag_id: x',
    ],
    ['params:\n  days:\n    default: 1\n', 'params:\n  days:\n    default: 1\n  region: ""\n'],
    ['params:\n  days: 1\n# The name\ndag_id: x', 'params:\n  days: 1\n  region: ""\n# The name\ndag_id: x'],
  ])('adds to %j', (before, after) => {
    expect(declared({ ...TASK, 'sqldag.yml': before })['sqldag.yml']).toBe(after);
  });

  test('makes the manifest, and quotes a name that needs it', () => {
    expect(declared({ 'a.sql': "PRINT {{ params['a: b'] | sql }}" })['sqldag.yml']).toBe('params:\n  "a: b": ""\n');
    expect(declared({ 'a.sql': 'PRINT {{ params.null | sql }}' })['sqldag.yml']).toBe('params:\n  "null": ""\n');
  });

  test('a file outside every pipeline can have it in its header instead', () => {
    const lone = loadPipeline(filesIn(TASK), { name: 'demo', onlyFile: 'a.sql' });
    expect(declared(TASK, lone)['sqldag.yml']).toBe('params:\n  region: ""\n');
    expect(declared(TASK, lone, "Declare it in this file's header")['a.sql']).toContain('params: { region: "" }');
  });
});
