import { describe, expect, test } from 'vitest';
import { render } from '../../server/src/jinja';
import { CONTEXT, caseFile, hostOf, MAIN, outcome, rendered } from './support';

const cases = caseFile('jinja/language.jsonl')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

describe('renders what Airflow rendered', () => {
  test.each([...new Set(cases.map(({ group }) => group))])('%s', (group) => {
    for (const { template, files, expected, error } of cases.filter((one) => one.group === group)) {
      expect.soft(outcome(template, files), template).toEqual({ expected, error });
    }
  });
});

test.each(JSON.parse(caseFile('filters.json')))('our filters: $template', ({ template, expected, error }) => {
  const { sql, problems } = rendered(template);
  if (error) expect(problems[0]?.kind).toMatch(/^(type|value|undefined)$/);
  else expect({ sql, problems }).toEqual({ sql: expected, problems: [] });
});

test.each([
  ['{{ params.ids | random }}', "'random'"],
  ['{{ lipsum() }}', 'lipsum'],
  ["{{ {1: 'a'} | xmlattr }}", 'xmlattr'],
  ['{{ params.keys }}', "the function 'keys'"],
  ["{{ params.ids | map('string') }}", 'generator'],
  ['{{ [0.1, 0.2, 0.3] | sum }}', 'sum of floats'],
  ['{{ 10 ** 0.3 }}', 'power'],
  ["{{ 'a'.encode() }}", 'str.encode'],
  ["{{ '{:n}'.format(1) }}", "'n'"],
  ["{{ '\\N{BULLET}' }}", '\\N'],
  ["{{ params.types.keys() - ['Note'] }}", 'a set has no order'],
  ["{{ 'www.example.com' | urlize }}", "'urlize'"],
  ["{{ '&copy;' | striptags }}", '&copy;'],
  ['{{ (params.types | tojson).replace(\'"\', "\'") }}', 'Markup.replace'],
  ["{% filter upper %}{% include 'a.sql' without context %}{% endfilter %}", 'without context'],
  ["{% autoescape true %}{{ params.ids | join('&') }}{% endautoescape %}", 'autoescape'],
])('%s is not guessed at', (template, construct) => {
  const [problem] = rendered(template, { 'a.sql': 'a' }).problems;
  expect(problem).toMatchObject({ kind: 'unfaithful', message: expect.stringContaining(construct) });
});

test.each([
  ['SELECT {{ params.shema }}', 'shema', "'params' has no key 'shema'."],
  ["{{ params['shema'] }}", 'shema', "'params' has no key 'shema'."],
  ['a\r\nb\r\n{% set x = nope %}{{ x }}', 'nope', "'nope' is undefined."],
  ['{{ 1 | uper }}', 'uper', "Airflow has no filter named 'uper'."],
  ["{{ 1 ~ ('a' + 1) }}", "'a' + 1", "Python has no '+' between a str and an int. Join them with '~'."],
  ['{% if true %}a', '{% if true %}', "This 'if' is never closed with {% endif %}."],
  ['{{ nope\nFROM t', '{{ nope', "This tag is never closed with '}}'."],
  ['{% set x = 1 / 0 %}{{ x }}{{ x.y }}', '1 / 0', 'This divides by zero.'],
])('%j has one problem, at %s', (template, place, message) => {
  const found = rendered(template).problems.map(({ span, message }) => [template.slice(span.start, span.end), message]);
  expect(found).toEqual([[place, message]]);
});

test("what Airflow 2's Jinja may refuse is not promised there", () => {
  const host = hostOf({ [MAIN]: '{% set ns = namespace() %}{% set ns.a, ns.b = 1, 2 %}' });
  const { problems } = render(MAIN, { ...CONTEXT, airflow: { major: 2, minor: 7 } }, host);
  expect(problems).toMatchObject([{ kind: 'unfaithful' }]);
});
