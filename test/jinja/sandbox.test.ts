import { describe, expect, test } from 'vitest';
import { LIMITS, parseTemplate, render } from '../../server/src/jinja';
import { CONTEXT, MAIN, outcome, rendered } from './support';

describe('a template is data', () => {
  const values = "'a'|1|1.5|none|[]|(1,)|{}|params|range|range(1)|'a'.upper|namespace()|cycler(1)|joiner()|self|m|loop";
  const names = 'constructor prototype __proto__ toString valueOf hasOwnProperty call apply typeName byKey session';

  test.each(values.split('|'))('%s shows nothing of JavaScript', (value) => {
    for (const name of names.split(' ')) {
      const lookups = [`v.${name}`, `v['${name}']`, `v | attr('${name}')`, `[v] | map(attribute='${name}') | first`];
      const tests = lookups.map((lookup) => `{{ (${lookup}) is defined }}`).join('');
      const template = `{% macro m() %}{% endmacro %}{% for i in [1] %}{% set v = ${value} %}${tests}{% endfor %}`;
      expect(outcome(template), name).toEqual({ expected: 'False'.repeat(lookups.length) });
    }
  });

  test.each(['process', 'globalThis', 'require', 'constructor', '__proto__', 'env', 'os'])('has no %s', (name) => {
    expect(outcome(`{{ ${name} }}`)).toEqual({ error: 'undefined' });
    expect(outcome(`{{ 1 | ${name} }}`)).toEqual({ error: 'syntax' });
    expect(outcome(`{{ [1] | select('${name}') | list }}`)).toEqual({ error: 'runtime' });
  });

  test("a key named like JavaScript's is only a key", () => {
    const template = "{% set d = {'__proto__': {'x': 1}, 'constructor': 2} %}{{ d | tojson }} {{ {}.x is defined }}";
    expect(outcome(template)).toEqual({ expected: '{"__proto__": {"x": 1}, "constructor": 2} False' });
  });

  test('reads no environment variable', ({ onTestFinished }) => {
    process.env.AIRFLOW_VAR_ONLY_HERE = 'leaked';
    onTestFinished(() => void delete process.env.AIRFLOW_VAR_ONLY_HERE);
    expect(outcome('{{ var.value.only_here }}')).toEqual({ error: 'variable_missing' });
  });

  test.each(['../a.sql', 'b/../../a.sql', '..\\\\a.sql', '/../a.sql'])('never asks for %s', (path) => {
    for (const tag of [`include '${path}'`, `import '${path}' as a`, `extends '${path}'`]) {
      const everyFile = (file: string) => parseTemplate(file === MAIN ? `{% ${tag} %}` : 'outside');
      const { sql, problems } = render(MAIN, CONTEXT, { template: everyFile, resolveTask: () => undefined });
      expect([sql, problems[0]?.kind]).toEqual(['', 'not_found']);
    }
  });

  test('changes nothing that the next render sees', () => {
    const template = '{% do params.ids.append(1) %}{{ params.ids | length }}';
    expect([outcome(template), outcome(template)]).toEqual([{ expected: '4' }, { expected: '4' }]);
  });
});

describe('stops at a cap', () => {
  const repeated = (step: string, start: string, times = 1000) =>
    `{% set n = namespace(v=${start}) %}{% for i in range(${times}) %}{% set n.v = ${step} %}{% endfor %}`;

  test.each([
    [
      'loops in loops',
      '{% for a in range(99999) %}{% for b in range(99999) %}{% do ds * 999999 %}{% endfor %}{% endfor %}',
      'steps',
    ],
    ['a growing list', '{% set l = [1] %}{% for a in l %}{% do l.extend(l) %}{% endfor %}', 'collectionSize'],
    ['a macro that calls itself', '{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'callDepth'],
    ['a file that includes itself', `{% include '${MAIN}' %}`, 'callDepth'],
    ['a file that imports itself', `{% import '${MAIN}' as a %}`, 'callDepth'],
    ['a file that extends itself', `{% extends '${MAIN}' %}`, 'callDepth'],
    ['a recursive loop', '{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}', 'callDepth'],
    ['a repeated string', "{{ 'ab' * 10 ** 12 }}", 'stringLength'],
    ['a doubled string', repeated('n.v ~ n.v', "'a'"), 'stringLength'],
    ['a wide format', "{{ '%9999999999d' % 1 }}", 'stringLength'],
    ['a wide indent', "{{ ('a\n' * 1000) | indent(10 ** 6) }}", 'stringLength'],
    ['long output', "{% for a in range(99) %}{{ 'a' * 10 ** 6 }}{% endfor %}", 'outputLength'],
    ['a repeated list', '{{ [1] * 10 ** 12 }}', 'collectionSize'],
    ['a power', '{{ 9 ** (9 ** 9) }}', 'integerDigits'],
    ['a squared int', repeated('n.v * n.v', '3'), 'integerDigits'],
    ['a deep list', `${repeated('[n.v]', '1')}{{ n.v }}`, 'depth'],
    ['deep JSON', `${repeated('[n.v]', '1')}{{ n.v | tojson }}`, 'depth'],
    ['a chain of generators', `${repeated('n.v | select', '[1]', 9999)}{{ n.v | list }}`, 'depth'],
    ['brackets', `{{ ${'(['.repeat(9999)} }}`, 'expressionDepth'],
    ['operators', `{{ 1${' + 1'.repeat(9999)} }}`, 'expressionDepth'],
    ['filters', `{% if 1${' | abs'.repeat(9999)} %}{% endif %}`, 'expressionDepth'],
    ['blocks', '{% if 1 %}'.repeat(9999) + '{% endif %}'.repeat(9999), 'blockDepth'],
  ] as const)('%s', (_, template, limit) => {
    const message = expect.stringContaining(`over the limit of ${LIMITS[limit].toLocaleString('en-US')} `);
    expect(rendered(template).problems[0]).toMatchObject({ kind: 'limit', message });
  });
});

test('a script of 10 MB with a tag on each line is within the caps', () => {
  const line = (table: string, env: string) => `INSERT ${table} VALUES (N'${env}', 1 << 2, '${'x'.repeat(60)}');`;
  const count = 80_000;
  const { sql, problems } = rendered(`${line('{{ params.table }}', '<< params.env >>')}\r\n`.repeat(count));
  expect(problems).toEqual([]);
  expect(sql === Array(count).fill(line('Orders', 'prod')).join('\n')).toBe(true);
});
