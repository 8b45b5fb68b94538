import { expect, test } from 'vitest';
import { describeProblems, type Entry, outline } from '../../client/src/graph/outline';
import { graphOf } from './graphs';

const written = (entries: Entry[]): string =>
  entries.map((entry) => (entry.kind === 'task' ? entry.name : `${entry.name}(${written(entry.children)})`)).join(' ');

test.each([
  ['tasks and groups', ['a', 'g.b', 'z'], ['z >> g >> a'], 'z g(b) a'],
  ['an edge into a nested group', ['a', 'g.b', 'g.h.c'], ['g.b >> g.h.c >> a'], 'g(b h(c)) a'],
  ['the longest way to a task', ['a', 'b', 'c', 'd'], ['d >> a', 'd >> c >> b >> a'], 'd c b a'],
  ['unordered tasks', ['b', 'a'], [], 'b a'],
  ['a cycle', ['a', 'b', 'c'], ['c >> a >> b >> a', 'c >> c'], 'c a b'],
  ['an edge from a group to its own task', ['g.a', 'g.b'], ['g >> g.a'], 'g(a b)'],
])('orders %s', (_, ids, chains, expected) => {
  expect(written(outline(graphOf(ids, chains)))).toBe(expected);
});

test('a group has the problems of all that is in it', () => {
  const graph = graphOf(['g.a', 'g.h.b', 'c'], [], { 'g.a': { errors: 1 }, 'g.h.b': { errors: 1, warnings: 1 } });
  expect(outline(graph).map(describeProblems)).toEqual(['2 errors, 1 warning', '']);
});
