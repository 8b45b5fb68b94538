import { expect, test } from 'vitest';
import { describeProblems, type OutlineEntry, outline } from '../../client/src/graph/outline';
import { graphOf } from './graphs';

const written = (entries: OutlineEntry[]): string =>
  entries.map((entry) => (entry.type === 'task' ? entry.name : `${entry.name}(${written(entry.children)})`)).join(' ');

test.each([
  ['tasks and groups', ['a', 'g.b', 'z'], ['z >> g >> a'], 'z g(b) a'],
  ['an edge into a nested group', ['a', 'g.b', 'g.h.c'], ['g.b >> g.h.c >> a'], 'g(b h(c)) a'],
  ['the longest way to a task', ['a', 'b', 'c', 'd'], ['d >> a', 'd >> c >> b >> a'], 'd c b a'],
  ['unordered tasks', ['b', 'a'], [], 'b a'],
  ['an edge between many tasks', ['a', 'g.b', 'g.c', 'z'], ['z,g.c >> g.b,a'], 'z g(c b) a'],
  ['a cycle', ['a', 'b', 'c'], ['c >> a >> b >> a', 'c >> c'], 'c b a'],
  ['an edge from a group to its own task', ['g.a', 'g.b'], ['g >> g.a'], 'g(b a)'],
])('orders %s', (_, ids, chains, expected) => {
  expect(written(outline(graphOf(ids, chains)))).toBe(expected);
});

test('a group has the problems of all that is in it', () => {
  const graph = graphOf(['g.a', 'g.h.b', 'c'], [], { 'g.a': { errors: 1 }, 'g.h.b': { errors: 1, warnings: 1 } });
  expect(outline(graph).map(describeProblems)).toEqual(['2 errors, 1 warning', '']);
});

test('orders a chain that is longer than the stack is deep', () => {
  const ids = Array.from({ length: 10_000 }, (_, index) => `t${index}`);
  const edges = ids.slice(1).map((id, index) => ({ from: [id], to: [ids[index]], reasons: [] }));
  expect(outline({ ...graphOf(ids), edges }).map(({ id }) => id)).toEqual(ids.toReversed());
});
