// Where an arrow key leads from a node.
import type { Box, Layout } from './geometry';
import { type Scene, type SceneNode, tasksOf } from './scene';
import { edgesAt } from './tips';

export type Direction = 'left' | 'right' | 'up' | 'down';

/** Left and right follow an edge, and up and down go to the nearest card that way. */
export function neighbourOf(
  node: SceneNode,
  direction: Direction,
  scene: Scene,
  { boxes }: Layout,
): SceneNode | undefined {
  const boxOf = ({ key }: SceneNode) => boxes.get(key) as Box;
  const here = boxOf(node);
  const distance = (other: SceneNode) => 3 * Math.abs(boxOf(other).x - here.x) + Math.abs(boxOf(other).y - here.y);
  const cards = [...scene.byKey.values()].filter(({ type }) => type !== 'group' && type !== 'junction');

  function along(from: SceneNode, near: 'from' | 'to', far: 'from' | 'to'): SceneNode[] {
    return edgesAt(from, scene, near).flatMap((edge) => {
      const end = edge[far];
      if (end.type === 'junction') return along(end, near, far);
      if (end.type !== 'group') return end;
      const tasks = new Set(edge.flows.flatMap((flow) => flow[far]));
      return cards.filter((card) => tasksOf(card).some((id) => tasks.has(id)));
    });
  }

  const candidates = {
    left: () => along(node, 'to', 'from'),
    right: () => along(node, 'from', 'to'),
    up: () => cards.filter((card) => boxOf(card).y + boxOf(card).height <= here.y),
    down: () => cards.filter((card) => boxOf(card).y >= here.y + (node.type === 'group' ? 0 : here.height)),
  }[direction]();
  return candidates.sort((a, b) => distance(a) - distance(b))[0];
}
