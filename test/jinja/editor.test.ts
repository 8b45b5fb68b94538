import { expect, describe as group, test } from 'vitest';
import { analyzeScopes, describe, membersOf, parseTemplate, render, valueIn, walk } from '../../server/src/jinja';
import { CONTEXT, hostOf, MAIN } from './support';

group('scopes', () => {
  // `$` marks the use, and `^` each binding that it may stand for.
  test.each([
    ['{{ $a }}{% set a = 1 %}', true],
    ['{% set a = 1 %}{% set ^a = 2 %}{% set a = $a %}', false],
    ['{% if c %}{% set ^a = 1 %}{% endif %}{{ $a }}', true],
    ['{% set a = 0 %}{% if c %}{% set ^a = 1 %}{% else %}{% set ^a = 2 %}{% endif %}{{ $a }}', false],
    ['{% if c %}{% set a = 1 %}{% else %}{{ $a }}{% endif %}', true],
    ['{% set ^a = 1 %}{% for i in c %}{% set a = 2 %}{% endfor %}{{ $a }}', false],
    ['{% for a in $a %}{% endfor %}', true],
    ['{% for i, ^a in c if $a %}{% endfor %}', false],
    ['{% for a in c %}{% else %}{{ $a }}{% endfor %}', true],
    ['^{% for a in c %}{{ $loop }}{% endfor %}', false],
    ['{% with a = 1, b = $a %}{% endwith %}', true],
    ['{% set a = 1 %}{% macro m(^a, b=$a) %}{% endmacro %}', false],
    ['{% macro m() %}{{ $a() }}{% endmacro %}{% macro ^a() %}{% endmacro %}', false],
    ['{% call(^a) m() %}{{ $a }}{% endcall %}', false],
    ["{% from 'f' import b as ^a %}{{ $a }}", false],
    ['{% for a in c %}{% block b %}{{ $a }}{% endblock %}{% endfor %}', true],
    ['{% for ^a in c %}{% block b scoped %}{{ $a }}{% endblock %}{% endfor %}', false],
    ['{% for a %}{{ $a }}{% endfor %}', false],
  ])('%s', (marked, free) => {
    const marks = [...marked.matchAll(/[$^]/g)].map(({ 0: mark, index }, before) => ({ mark, at: index - before }));
    const offsets = (wanted: string) => marks.filter(({ mark }) => mark === wanted).map(({ at }) => at);
    const { uses } = analyzeScopes(parseTemplate(marked.replace(/[$^]/g, '')));
    const use = uses.find(({ node }) => node.span.start === offsets('$')[0]);
    expect([use?.bindings.map(({ span }) => span.start), use?.free]).toEqual([offsets('^'), free]);
  });

  test.each([
    ['{% set a = 1 %}{% for b in c %}{% endfor %}$ {% set d = 1 %}', 'a'],
    ['{% set a = 1 %}{% for b in c %}$', 'b loop a'],
    ['{% macro m(a) %} $ {% endmacro %}{% set b = 1 %}', 'varargs kwargs caller a m b'],
  ])('in %s one sees %s', (marked, names) => {
    const visible = analyzeScopes(parseTemplate(marked.replace('$', ''))).visibleAt(marked.indexOf('$'));
    expect(visible.map(({ name }) => name).join(' ')).toBe(names);
  });
});

test.each([
  ['{{ params.env. }}', 'output attribute attribute name'],
  ['{{ params.env.\nFROM t', 'output attribute attribute name text'],
  ['{{ params.env | }}', 'output filter attribute name'],
  ['{{ range(params.env, }}', 'output call name attribute name'],
  ['{{ [params.env', 'output list attribute name'],
  ['{% if params.env == %}a{% endif %}', 'if compare attribute name invalid text'],
  ['{% set a = params.env is %}', 'set test attribute name'],
  ['{% import params.env %}', 'import attribute name'],
  ['{% from params.env %}', 'from attribute name'],
])('half-typed %j keeps its statement and its values', (text, kinds) => {
  const host = hostOf({ [MAIN]: text });
  const found: string[] = [];
  walk(host.template(MAIN).body, (node) => found.push(node.kind));
  const texts: unknown[] = [];
  const { problems } = render(MAIN, CONTEXT, host, {
    value: (_file, _node, value) => texts.push(describe(value).text),
  });
  expect([found.join(' '), problems.map(({ kind }) => kind)]).toEqual([kinds, ['syntax']]);
  expect(texts).toContain('prod');
});

group('values', () => {
  const read = (source: string) => valueIn(parseTemplate(`{{ ${source} }}`).body[0].expression, CONTEXT, hostOf({}));

  test.each([
    ['params.env', { type: 'str', repr: "'prod'", text: 'prod', isUndefined: false }],
    ['params.cutoff', { type: 'NoneType', repr: 'None', text: 'None', isUndefined: false }],
    ['params.nope', { type: 'Undefined', isUndefined: true }],
    ['params.ids | select', { type: 'generator', isUndefined: false }],
    ["''.upper", { type: 'function', isUndefined: false }],
  ])('%s is described', (source, description) => {
    expect(describe(read(source))).toEqual(description);
  });

  test('what fails has no value', () => {
    expect([read('nope.a'), read("'a' * 10 ** 12")]).toEqual([undefined, undefined]);
  });

  test("a dict's keys come before its methods", () => {
    const names = membersOf(read('params.types')).map(({ name }) => name);
    expect(names.slice(0, 4)).toEqual(['OrderId', 'Amount', 'Note', 'get']);
  });
});
