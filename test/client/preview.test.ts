import { expect, test } from 'vitest';
import { problemText } from '../../client/src/preview/problem';
import { outputsOf, sourcesOf } from '../../client/src/preview/source-map';

const TEMPLATE = 'a {% for n in [1, 22] %}x{{ n }},{% endfor %} end';
const SQL = 'a x1,x22, end';

const spanIn = (text: string, part: string) => ({ start: text.indexOf(part), end: text.indexOf(part) + part.length });
let written = 0;
const PIECES = [['a '], ['x'], ['{{ n }}', '1'], [',{'], ['x'], ['{{ n }}', '22'], [',{'], [' end']].map(
  ([from, printed]) => {
    const text = printed ?? from.replace('{', '');
    const start = from === ' end' ? TEMPLATE.length - 4 : TEMPLATE.indexOf(from);
    const output = { start: written, end: written + text.length };
    written = output.end;
    return { file: 't.sql', span: { start, end: start + (printed ? from : text).length }, output, verbatim: !printed };
  },
);

test.each([
  ['part of a tag, in each round of a loop', 'n }}', ['1', '22']],
  ['text in a loop', 'x', ['x', 'x']],
  ['a stretch of text and tags, as one', 'x{{ n }},', ['x1,x22,']],
  ['a statement, which prints nothing', 'for n', []],
])('finds the SQL of %s', (_, part, expected) => {
  const spans = outputsOf(PIECES, { file: 't.sql', span: spanIn(TEMPLATE, part) });
  expect(spans.map(({ start, end }) => SQL.slice(start, end))).toEqual(expected);
  expect(outputsOf(PIECES, { file: 'other.sql', span: spanIn(TEMPLATE, part) })).toEqual([]);
});

test.each([
  ['2', ['{{ n }}']],
  ['nd', ['nd']],
  ['x22, e', ['x{{ n }},', ' e']],
])('finds the source of %j', (part, expected) => {
  const sources = sourcesOf(PIECES, spanIn(SQL, part));
  expect(sources.map(({ span }) => TEMPLATE.slice(span.start, span.end))).toEqual(expected);
});

test('a problem is all comments, whatever line breaks it and the last SQL hold', () => {
  const text = problemText('t', `one\rDROP TABLE a\n${'word '.repeat(30)}`, 'SELECT 1;\r\n\nDROP TABLE b;\n');
  expect(text.split(/[\r\n]/).filter((line) => !line.startsWith('--') || line.length > 80)).toEqual([]);
  expect(text.match(/word/g)).toHaveLength(30);
  expect(text).toMatch(/It last rendered as:\n--\n-- SELECT 1;\n--\n-- DROP TABLE b;$/);
});
