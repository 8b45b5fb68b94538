import { expect, test } from 'vitest';
import { Input, ifSame, query, recentQuery } from '../../server/src/base';
import { finished, slicedQuery } from '../../server/src/base/sliced-query';

test('a query is asked again only if an answer that it has read is different', () => {
  const file = { text: new Input('a b') };
  const asked: string[] = [];
  const words = query(({ text }) => asked.push('words') && text.value.split(/ +/), ifSame);
  const count = query((of) => asked.push('count') && words(of).length);
  expect([count(file), count(file), asked.splice(0)]).toEqual([2, 2, ['count', 'words']]);
  file.text.value = 'a   b';
  expect([count(file), asked.splice(0)]).toEqual([2, ['words']]);
  file.text.value = 'a b c';
  expect([count(file), asked.splice(0)]).toEqual([3, ['words', 'count']]);
});

test('a query follows only what its last run has read', () => {
  const owner = { first: new Input(true), a: new Input('a'), b: new Input('b') };
  let runs = 0;
  const chosen = query(({ first, a, b }) => ++runs && (first.value ? a : b).value);
  expect(chosen(owner)).toBe('a');
  owner.first.value = false;
  expect(chosen(owner)).toBe('b');
  owner.a.value = 'x';
  expect([chosen(owner), runs]).toEqual(['b', 2]);
  owner.b.value = 'y';
  expect(chosen(owner)).toBe('y');
});

test('what a query throws reaches its readers until the cause is mended, even to the same answer', () => {
  const file = { text: new Input('1') };
  const data = query(({ text }) => JSON.parse(text.value));
  const shown = query((of) => `${data(of)}`);
  expect(shown(file)).toBe('1');
  file.text.value = '{';
  expect(() => shown(file)).toThrow(SyntaxError);
  file.text.value = '1';
  expect(shown(file)).toBe('1');
});

test('a query that depends on itself fails, and recovers', () => {
  const owner = { loops: new Input(true) };
  const inner = query((of) => (of.loops.value ? outer(of) : 1));
  const outer = query((of) => inner(of) + 1);
  expect(() => outer(owner)).toThrow('depends on itself');
  owner.loops.value = false;
  expect(outer(owner)).toBe(2);
});

test('an answer that is no longer kept is worked out again, and its readers still follow it', () => {
  const owner = { factor: new Input(2) };
  const times = recentQuery(({ factor }, number: number) => [factor.value * number], { room: 50, sizeOf: () => 1 });
  const reader = query((of) => times(of, 1)[0]);
  const first = times(owner, 1);
  expect([reader(owner), times(owner, 1) === first]).toEqual([2, true]);
  for (let number = 2; number < 200; number++) times(owner, number);
  expect(times(owner, 1)).not.toBe(first);
  expect(times(owner, 1)).toBe(times(owner, 1));
  owner.factor.value = 3;
  expect(reader(owner)).toBe(3);
});

test('large answers leave less room, and one that is replaced takes none', () => {
  const owner = { factor: new Input(1) };
  const times = recentQuery(({ factor }, size: number) => [size > 5 ? factor.value * size : size], {
    room: 10,
    sizeOf: ([size]) => size,
  });
  const small = times(owner, 3);
  for (const factor of [1, 0.9, 0.8]) {
    owner.factor.value = factor;
    times(owner, 7);
  }
  expect(times(owner, 3)).toBe(small);
  times(owner, 4);
  expect(times(owner, 3)).not.toBe(small);
});

test('a sliced query goes on where it was, unless what it has read changes in between', () => {
  const inputs = [new Input('a'), new Input('b'), new Input('c')];
  const read: string[] = [];
  const joined = slicedQuery(function* (all: typeof inputs) {
    let text = '';
    for (const { value } of all) {
      read.push(value);
      text += value;
      yield;
    }
    return text;
  });
  const steps = joined.ahead(inputs);
  steps.next();
  inputs[2].value = 'z';
  steps.next();
  inputs[0].value = 'x';
  finished(steps);
  expect([joined.answer(inputs), read.join('')]).toEqual(['xbz', 'abxbz']);
  inputs[1].value = 'y';
  expect(joined.answer(inputs)).toBe('xyz');
});
