import ELK from 'elkjs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Graph } from '../../client/src/graph/messages';
import { type Box, boundsOf, layoutFrom, type Point } from '../../client/webview/graph/geometry';
import { shapeOf } from '../../client/webview/graph/shape';
import { bestRowWidth, wrap } from '../../client/webview/graph/wrap';
import { graphOf, LONG_CHAIN } from './graphs';

const elk = new ELK();
const layOut = async (graph: Graph) => layoutFrom(await elk.layout(shapeOf(graph, (text) => text.length * 7)));

const TASKS = ['a', 'b', 'c', 'd', 'g.e', 'g.f', 'g.h.i', 'g.h.j', 'k.l', 'k.m'];
const GROUPS = ['g', 'g.h', 'k'];
const end = fc.constantFrom(...TASKS, ...GROUPS);
const chains = fc.uniqueArray(
  fc.tuple(end, end).map((ends) => ends.join(' >> ')),
  { maxLength: 14, size: 'max' },
);

/** Whether two boxes share more than a border. A negative `slack` lets them be that far apart. */
const overlap = (a: Box, b: Box, slack = 0.5) =>
  a.x + slack < b.x + b.width &&
  b.x + slack < a.x + a.width &&
  a.y + slack < b.y + b.height &&
  b.y + slack < a.y + a.height;

const between = (a: Point, b: Point): Box => ({
  x: Math.min(a.x, b.x),
  y: Math.min(a.y, b.y),
  width: Math.abs(a.x - b.x),
  height: Math.abs(a.y - b.y),
});

test('with any edges, cycles too, and any row width: tasks stay apart and in their groups, and edges join their ends', async () => {
  await fc.assert(
    fc.asyncProperty(chains, fc.integer({ min: 50, max: 900 }), async (written, rowWidth) => {
      const graph = graphOf(TASKS, written);
      const { boxes, routes } = wrap(await layOut(graph), rowWidth);
      const box = (id: string) => (boxes.get(`task:${id}`) ?? boxes.get(`group:${id}`)) as Box;

      for (const task of TASKS) {
        const touched = [...TASKS, ...GROUPS].filter((other) => overlap(box(task), box(other)));
        expect(touched).toEqual([task, ...GROUPS.filter((group) => task.startsWith(`${group}.`))]);
      }
      graph.edges.forEach(({ from, to }, index) => {
        const route = routes[index];
        expect(overlap(between(route[0], route[0]), box(from), -1)).toBe(true);
        expect(overlap(between(route.at(-1), route.at(-1)), box(to), -1)).toBe(true);
        const steps = route.slice(1).map((point, at) => between(route[at], point));
        expect(TASKS.filter((task) => steps.some((step) => overlap(step, box(task))))).toEqual([]);
      });
    }),
    { numRuns: 40 },
  );
});

test('a long chain wraps only where it does not fit', async () => {
  const layout = await layOut(LONG_CHAIN);
  expect(bestRowWidth(layout, boundsOf(layout))).toBeUndefined();

  const room = { width: 700, height: 900 };
  const wrapped = boundsOf(wrap(layout, bestRowWidth(layout, room) as number));
  expect(boundsOf(layout).width).toBeGreaterThan(3 * room.width);
  expect(wrapped.width).toBeLessThan(1.15 * room.width);
  expect(wrapped.height).toBeLessThan(1.15 * room.height);
});
