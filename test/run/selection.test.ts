import { expect, test } from 'vitest';
import { folderWith } from '../support/cli';
import { numbers, runFolder, scripted } from './support';

const MORE = { '_i.sql': 'included', '_m.sql': '{% macro m(x) %}macro {{ x }}{% endmacro %}' };

/** `[|` and `|]` mark the selection. */
async function runSelection(marked, { file = 't.sql', steps = [] } = {}) {
  const server = await scripted();
  server.on('', ...steps);
  const span = { start: marked.indexOf('[|'), end: marked.indexOf('|]') - 2 };
  const folder = folderWith({ ...MORE, [file]: marked.replace('[|', '').replace('|]', '') });
  const ran = await runFolder(folder, server.connection, { selection: { kind: 'span', file, span } });
  return { ...ran, sent: server.batches, errors: ran.events.filter(({ event }) => event === 'error') };
}

test.each([
  ['a part of a line', 'a; [|b;|] c', ['b;']],
  ['with what the file has set', "{% set x = 'y' %}a\n[|{{ x }} << run_id >>|]\nb", ['y r1']],
  ['with an imported macro', '{% import "_m.sql" as m %}a\n[|{{ m.m(1) }}|]', ['macro 1']],
  ['several batches', 'a\n[|b\nGO\nc|]\nd', ['b\n', 'c']],
  ['each turn of a loop', '{% for n in [1, 2] %}a [|b{{ n }}|] c{% endfor %}', ['b1\nb2']],
  ['a whole loop', 'a[|{% for n in [1, 2] %}{{ n }}{% endfor %}|]b', ['12']],
  ['from inside a branch', '{% if true %}a [|b {% else %}c{% endif %}d|] e', ['b d']],
  ['the include inside, not that outside', '{% include "_i.sql" %}\n[|a {% include "_i.sql" %}|]\nb', ['a included']],
  ['an include in a loop', '{% for n in [1, 2] %}a\n[|{% include "_i.sql" %}|]{% endfor %}', ['included\nincluded']],
  ['with CRLF', 'a\r\nb [|c\r\nd|] e\r\n', ['c\nd']],
  ['with trimmed blanks', 'a [|b  {{- 1 -}}  c|] d', ['b1c']],
  ['in raw text', '{% raw %}a [|{{ b }}|] c{% endraw %}', ['{{ b }}']],
  ['of a model, bare', '/* sqldag\nmaterialize: table\n*/\n[|SELECT 1 AS n|]', ['SELECT 1 AS n']],
  ['with the values of its own placeholders', '/* sqldag\nparameters: [1, 2, 3]\n*/\na %s [|b %s|] c %s', ['b 2']],
  [
    'with a bound value',
    '/* sqldag\nparameters: [1, 2]\n*/\na ? [|b ?|]',
    ["EXEC sp_executesql N'b @P1', N'@P1 int', 2;"],
  ],
  ['with the header', '[|/* sqldag\ncheck: { type: truthy }\n*/\na|] b', ['\n\n\na']],
])('sends %s', async (_, marked, sent) => {
  expect(await runSelection(marked)).toMatchObject({ sent, state: 'success' });
});

test.each([
  ['half a tag', 'a {{ 1 [|+ 1 }} b|]', 'inside a template tag'],
  [
    'a part of a filtered block',
    '{% filter upper %}a [|b|] c{% endfilter %}',
    /inside a template tag|renders to nothing/,
  ],
  ['a branch not taken', '{% if false %}[|a|]{% endif %}b', 'renders to nothing'],
  ["a macro's body", '{% macro m() %}[|a|]{% endmacro %}{{ m() }}', 'renders to nothing'],
  ['one of two includes that adjoin', '[|{% include "_i.sql" %}|]{% include "_i.sql" %}', 'Select all or none'],
  ['a file that fails', '{% set x = nothing.y %}[|a|]', 'nothing'],
])('refuses %s', async (_, marked, words) => {
  const { sent, state, errors } = await runSelection(marked);
  expect({ sent, state }).toEqual({ sent: [], state: 'failed' });
  expect(errors[0].text).toMatch(words);
});

test("an error has the file's line, and is not retried", async () => {
  const steps = [{ error: 'no', line: 2 }];
  const { errors } = await runSelection('/* sqldag\nretries: 1\n*/\na\n[|b\nc|]', { steps });
  expect(errors).toMatchObject([{ file: 't.sql', line: 6 }]);
});

test('a file that is no task runs too, and leaves the XComs alone', async () => {
  const { sent, xcoms } = await runSelection('a [|b|]', { file: '_scratch.sql', steps: [numbers(1)] });
  expect({ sent, xcoms }).toStrictEqual({ sent: ['b'], xcoms: {} });
});
