// The editor's features on templates of a size at which quadratic work would not end in time.
import { describe, expect, test } from 'vitest';
import * as ide from '../../server/src/ide';
import { newRunContext } from '../../server/src/render/context';
import { pipelineOf } from '../support/fixture';
import { PATIENCE, times } from './sizes';

const MANY = 30_000;

/** The cursor is at the `$0` of the last file. */
function open(files: Record<string, string>) {
  const [file, marked] = Object.entries(files).at(-1);
  const pipeline = pipelineOf({ ...files, [file]: marked.replace('$0', '') });
  const snapshot = { pipeline, context: newRunContext(pipeline, new Date(0)) };
  return { pipeline, snapshot, at: { file, offset: marked.indexOf('$0') } };
}

describe('in a very large template', PATIENCE, () => {
  test('every variable is offered', () => {
    const { snapshot, at } = open({ 'a.sql': `${times(4 * MANY, (n) => `{% set v${n} = 1 %}`)}{{ v$0 }}` });
    expect(ide.completions(snapshot, at).items.filter(({ label }) => /^v\d/.test(label))).toHaveLength(4 * MANY);
  });

  test('all conditional assignments of a name are one variable', () => {
    const { pipeline, at } = open({
      'a.sql': `${'{% if ds %}{% set v = 1 %}{% endif %}{{ v }}'.repeat(MANY / 2)}{{ v$0 }}`,
    });
    expect(ide.references(pipeline, at, true)).toHaveLength(MANY + 1);
  });

  test('a value is found at the end of a chain of assignments in an arm that is not taken', () => {
    const chain = times(MANY, (n) => `{% set v${n + 1} = v${n} %}`);
    const { snapshot, at } = open({ 'a.sql': `{% if false %}{% set v0 = 6 * 7 %}${chain}{{ v$0${MANY} }}{% endif %}` });
    expect(ide.hover(snapshot, at).markdown).toContain('42');
  });

  test('an included file finds the variable of a file that includes it again and again', () => {
    const { pipeline, at } = open({
      'a.sql': times(MANY, (n) => `{% set v${n} = 1 %}{% include '_part.sql' %}`),
      '_part.sql': '{{ v$07 }}',
    });
    expect(ide.definition(pipeline, at).targets).toMatchObject([{ file: 'a.sql' }]);
  });

  test('the calls of one imported macro are found among those of the others', () => {
    const { pipeline, at } = open({
      '_lib.sql': times(MANY, (n) => `{# doc #}{% macro m${n}(a) %}{% endmacro %}`),
      'a.sql': `{% import '_lib.sql' as lib %}${times(MANY, (n) => `{{ lib.m${n}(a=1) }}`)}{{ lib.m$05(a=2) }}`,
    });
    expect(
      ide
        .references(pipeline, at, true)
        .map(({ file }) => file)
        .sort(),
    ).toEqual(['_lib.sql', 'a.sql', 'a.sql']);
  });
});
