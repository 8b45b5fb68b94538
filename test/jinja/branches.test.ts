import { expect, test } from 'vitest';
import { LIMITS, renderBranches } from '../../server/src/jinja';
import { UNKNOWN } from '../../server/src/jinja/runtime/choices';
import { CONTEXT, hostOf, MAIN } from './support';

function scripts(text: string): string[] {
  const host = hostOf({ [MAIN]: text, 'part.sql': '{% if flag %}y{% else %}n{% endif %}' });
  return renderBranches(MAIN, CONTEXT, host).renderings.map(({ sql }) => sql.replaceAll(UNKNOWN, '?'));
}

test.each([
  ['{{ params.table }}_{{ ds }} {{ var.value.dw_db }} {{ 1 / 0 }}', ['Orders_? ? ?']],
  ['{% if params.full_load %}a{% elif params.zero %}b{% else %}c{% endif %}', ['c', 'a', 'b']],
  ["{{ 'a' if ds > '2020' else 'b' }}", ['a', 'b']],
  ['{% if params.audit %}({% endif %}x{% if not params.audit %}.{% else %}){% endif %}', ['(x)', 'x.']],
  ['{% if params.zero %}{% if params.blank %}a{% else %}b{% endif %}{% endif %}', ['', 'b', 'a']],
  ['{% for c in params.ids %}{{ c }}{% if not loop.last %},{% endif %}{% endfor %}', ['30,4,100']],
  ["{% for c in 'ab' %}{{ c }}{{ ',' if params.zero and not loop.last }}{% endfor %}", ['ab', 'a,b']],
  ['{% for c in params.ids %}x{% else %}none{% endfor %}', ['xxx', 'none']],
  ['{% for c in params.no_ids %}t_{{ c }}{% endfor %}', ['', 't_?']],
  ["{% for a, b in var.json.etl %}{{ a }}{{ ',' if not loop.last }}{% endfor %}", ['?']],
  ['{% set day = ds %}{% set n = 1 %}t_{{ day }}{{ n if n else 0 }}', ['t_?1', 't_?0']],
  ["{% set flag = params.audit %}{% include 'part.sql' %}", ['y', 'n']],
  ["{% for flag in [1, 0] %}{% include 'part.sql' %}{% endfor %}", ['yn']],
  ["{% macro m(t, d) %}{{ t }}_{{ d }}{{ '!' if t }}{% endmacro %}{{ m('a', ds) }}", ['a_?!']],
  ["{% macro m(f) %}{{ 'y' if f else 'n' }}{% endmacro %}{{ m(params.audit) }}{{ m(0) }}", ['yn', 'nn']],
  ['{% macro m(n) %}{{ m(n - 1) if n > 0 }}.{% endmacro %}{{ m(params.zero) }}', ['.']],
])('%s', (text, expected) => {
  expect(scripts(text)).toEqual(expected);
});

test('choices that are independent share renderings, and others stop at the cap', () => {
  const numbers = Array.from({ length: 210 }, (_, at) => at + 1);
  const independent = numbers.map((n) => `{% if params.zero == ${n} %}y{% else %}n{% endif %}`);
  expect(scripts(independent.join(''))).toEqual(['n'.repeat(210), 'y'.repeat(210)]);
  const chain = numbers.map((n) => `{% elif params.zero == ${n} %}${n}`);
  expect(new Set(scripts(`{% if params.zero %}0${chain.join('')}{% endif %}`)).size).toBe(LIMITS.branchRenderings);
});

const chainOf = (arms: number, text = '') =>
  `{% if params.zero == 1 %}${Array.from({ length: arms - 1 }, (_, at) => `{% elif params.zero == ${at + 2} %}`).join('')}{% endif %}${text}`;

test.each([
  ['no arm of a chain within the cap', chainOf(199), undefined],
  ['the first arm past the renderings', chainOf(210), 'params.zero == 200'],
  ['the first arm past the length', chainOf(9, "{{ 'x' * 10 ** 7 }}"), 'params.zero == 4'],
  ['an arm that never ends', '{% macro m(n) %}{{ m(n - 1) if n > 0 }}{% endmacro %}{{ m(params.zero) }}', 'n > 0'],
  ['where the first render stopped', "{{ 'x' * 10 ** 9 }} FROM t", "'x' * 10 ** 9"],
])('names %s as unseen', (_, text, expected) => {
  const { unseen } = renderBranches(MAIN, CONTEXT, hostOf({ [MAIN]: text }));
  expect(unseen && text.slice(unseen.span.start, unseen.span.end)).toBe(expected);
});

test.each([
  ['{% if params.zero %}a{% endif %}{% if params.blank %}b{% endif %}', ['', 'ab']],
  ["{% if params.table == 'Orders' %}a{% else %}b{% endif %}", ['a', 'b']],
  ["{% if params.table == 'Orders' %}a{% elif params.table == 'x' %}b{% endif %}", ['a', 'b']],
  ["{% if params.table == 'Orders' %}a{% elif params.table == 'x' %}b{% else %}c{% endif %}", ['a', 'b', 'c']],
  ["{% if params.table == 'x' %}a{% endif %}{% if params.table == 'y' %}b{% endif %}", ['']],
  ["{% if params.table == 'x' %}a{% endif %}{% if params.table != 'x' %}b{% endif %}", ['b']],
  ["{% if ds == 'x' %}a{% endif %}{% if ds != 'x' %}b{% endif %}", []],
  ['{% if params.blank %}a{{ params.blank }}{% endif %}', ['']],
  ["{% if params.get('blank') %}a{{ params['blank'] }}{% endif %}", ['']],
  ['{% if var.value.x %}a{{ var.value.x }}{% endif %}', ['a?', '']],
  ['{% set full = params.zero %}{% if full %}a{% endif %}', ['', 'a']],
  ['{% set full = params.zero %}{% if full %}a{% endif %}{% if not params.zero %}b{% endif %}', ['b']],
  ['{% if params.no_ids %}({% for c in params.no_ids %}x{% endfor %}){% endif %}', ['']],
])('the scripts of %s that some run could give', (text, expected) => {
  const { renderings } = renderBranches(MAIN, CONTEXT, hostOf({ [MAIN]: text }));
  const possible = renderings.filter(({ isContradictory }) => !isContradictory);
  expect(new Set(possible.map(({ sql }) => sql.replaceAll(UNKNOWN, '?')))).toEqual(new Set(expected));
});
