import ELK from 'elkjs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Box, boundsOf, layoutFrom, type Point } from '../../client/webview/graph/geometry';
import type { Scene, SceneNode } from '../../client/webview/graph/scene';
import { shapeOf } from '../../client/webview/graph/shape';
import { bestRowWidth, wrap } from '../../client/webview/graph/wrap';
import { graphOf, LONG_CHAIN, sceneFor } from './graphs';

const elk = new ELK();
const layOut = async (scene: Scene) => layoutFrom(await elk.layout(shapeOf(scene, (text) => text.length * 7)));

const TASKS = ['a', 'b', 'c', 'd', 'g.e', 'g.f', 'g.h.i', 'g.h.j', 'k.l', 'k.m'];
const GROUPS = ['g', 'g.h', 'k'];
const end = fc.constantFrom(...TASKS, ...GROUPS, 'a,g.e,k.l', 'b,g.h.i', 'g.f,g.h.j,g.e');
const chains = fc.uniqueArray(
  fc.tuple(end, end).map((ends) => ends.join(' >> ')),
  { maxLength: 14, size: 'max' },
);

const rowWidths = fc.integer({ min: 50, max: 900 });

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

test('with any edges, cycles too, any fold and any row width: tasks stay apart and in their groups, and edges join their ends', async () => {
  await fc.assert(
    fc.asyncProperty(chains, fc.subarray(GROUPS, { maxLength: 1 }), rowWidths, async (written, folded, rowWidth) => {
      const scene = sceneFor(graphOf(TASKS, written), { folds: Object.fromEntries(folded.map((id) => [id, true])) });
      const { boxes, sequels, routes } = wrap(await layOut(scene), rowWidth);
      const touches = (box: Box, { key }: SceneNode, slack?: number) =>
        [boxes.get(key), ...(sequels.get(key) ?? [])].some((piece) => overlap(box, piece, slack));
      const nodes = [...scene.byKey.values()];
      const cards = nodes.filter(({ type }) => type !== 'group');
      const ancestry = (node?: SceneNode): string[] => (node ? [...ancestry(node.parent), node.key] : []);

      for (const card of cards) {
        const touched = nodes.filter((other) => touches(boxes.get(card.key), other));
        expect(touched.map(({ key }) => key)).toEqual(ancestry(card));
      }
      scene.edges.forEach(({ from, to }, index) => {
        const route = routes[index];
        expect(touches(between(route[0], route[0]), from, -1)).toBe(true);
        expect(touches(between(route.at(-1), route.at(-1)), to, -1)).toBe(true);
        const steps = route.slice(1).map((point, at) => between(route[at], point));
        expect(cards.filter((card) => steps.some((step) => touches(step, card))).map(({ key }) => key)).toEqual([]);
      });
    }),
    { numRuns: 40 },
  );
});

test('a long chain wraps only where it does not fit', async () => {
  const layout = await layOut(sceneFor(LONG_CHAIN));
  expect(bestRowWidth(layout, boundsOf(layout))).toBeUndefined();

  const room = { width: 700, height: 900 };
  const wrapped = boundsOf(wrap(layout, bestRowWidth(layout, room) as number));
  expect(boundsOf(layout).width).toBeGreaterThan(3 * room.width);
  expect(wrapped.width).toBeLessThan(1.15 * room.width);
  expect(wrapped.height).toBeLessThan(1.15 * room.height);
});

test('a group that is far wider than the pane goes on in the next rows', async () => {
  const ids = Array.from({ length: 20 }, (_, index) => `g.a_rather_long_name_${index}`);
  const layout = await layOut(sceneFor(graphOf([...ids, 'z'], [ids.join(' >> '), 'g >> z'])));
  const wrapped = wrap(layout, bestRowWidth(layout, { width: 700, height: 900 }) as number);
  expect(wrapped.sequels.get('group:g')?.length).toBeGreaterThan(2);
  expect(boundsOf(wrapped).width).toBeLessThan(1000);
});
