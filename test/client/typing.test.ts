import { expect, test } from 'vitest';
import { createTyping } from '../../client/webview/context/typing';
import { renamedContext } from '../../server/src/run/history/rename';
import { RUN } from '../support/fixture';

/** `<` is Backspace, `*` selects all, and what stands in brackets is pasted. */
test.each([
  ['*2500', []],
  ['<<<2500', []],
  ['<<2500', []],
  ['*251<00', []],
  ['*600*2500', ['600']],
  ['*600<<<2500', ['600']],
  ['*[600]0', ['600']],
])('of what is typed over 750 with %s, %j was meant', (keys, meant) => {
  const typing = createTyping('750');
  let text = '750';
  for (const [, selects, pasted, key] of keys.matchAll(/(\*?)(?:\[(\w+)\]|(.))/g)) {
    const inserted = key === '<' ? undefined : (pasted ?? key);
    text = inserted ? (selects ? '' : text) + inserted : text.slice(0, -1);
    typing.note(text, inserted);
  }
  expect(typing.meant()).toEqual(meant);
});

test('overrides and XComs follow their new names', () => {
  const context = { ...RUN, params: { a: '1', b: '2', c: '3' }, xcoms: { 'g.t': { return_value: '4' } } };
  const renamings = { params: [['a', 'x']], confKeys: [['c', 'y']], tasks: [['g.t', 'h.t']], groups: [] };
  expect(renamedContext(context, renamings)).toEqual({
    ...RUN,
    params: { x: '1', b: '2', y: '3' },
    xcoms: { 'h.t': { return_value: '4' } },
  });
});
