import type { Selection } from 'd3-selection';
import type { ElkNode } from 'elkjs/lib/elk-api';
import { GROUP } from './shape';

export type SvgGroup = Selection<SVGGElement, undefined, null, undefined>;

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Point, Size {}

export interface Layout {
  /** By the key of a node. */
  boxes: Map<string, Box>;
  /** The further pieces of each group that goes on in later rows. */
  sequels: Map<string, Box[]>;
  /** In the order of the scene's edges. Each runs from source to target in level and upright steps. */
  routes: Point[][];
}

const CORNER_RADIUS = 8;

/** Reads what ELK laid out. */
export function layoutFrom(root: ElkNode): Layout {
  const routes = (root.edges ?? []).map(({ sections = [] }) =>
    sections.flatMap(({ startPoint, bendPoints = [], endPoint }) => [startPoint, ...bendPoints, endPoint]),
  );
  return { boxes: new Map(boxesIn(root, routes.flat())), sequels: new Map(), routes };
}

export function boundsOf({ boxes, sequels, routes }: Layout): Box {
  return boxAround([...boxes.values(), ...[...sequels.values()].flat()], routes.flat());
}

export function boxAround(boxes: Box[], points: Point[] = []): Box {
  const corners = boxes.flatMap((box) => [box, { x: box.x + box.width, y: box.y + box.height }]);
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y } of [...corners, ...points]) {
    [left, top, right, bottom] = [Math.min(left, x), Math.min(top, y), Math.max(right, x), Math.max(bottom, y)];
  }
  return { x: left, y: top, width: right - left, height: bottom - top };
}

/** Borders count, give or take rounding. */
export function contains({ x, y, width, height }: Box, at: Point): boolean {
  return at.x > x - 1 && at.x < x + width + 1 && at.y > y - 1 && at.y < y + height + 1;
}

/** The zoom at which all of `content` fits in `room`. It never enlarges. */
export function scaleToFit(content: Size, room: Size): number {
  return Math.min(1, room.width / content.width, room.height / content.height);
}

/** An SVG path through the points, with rounded corners. */
export function pathThrough(points: Point[]): string {
  const at = ({ x, y }: Point) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  const steps = points.map((point, index) => {
    const [previous, next] = [points[index - 1], points[index + 1]];
    if (!previous) return `M${at(point)}`;
    if (!next) return `L${at(point)}`;
    return `L${at(nearCorner(point, previous))}Q${at(point)} ${at(nearCorner(point, next))}`;
  });
  return steps.join('');
}

function nearCorner(corner: Point, towards: Point): Point {
  const [dx, dy] = [towards.x - corner.x, towards.y - corner.y];
  const share = Math.min(0.5, CORNER_RADIUS / Math.hypot(dx, dy));
  return { x: corner.x + dx * share, y: corner.y + dy * share };
}

/** A group ends just below the lowest thing in it, an edge's corner or end included. */
function boxesIn({ children = [] }: ElkNode, corners: Point[]): [string, Box][] {
  return children.flatMap((child) => {
    const { id, x = 0, y = 0, width = 0, height = 0 } = child;
    if (!child.children?.length) return [[id, { x, y, width, height }]];
    const inside = corners.filter((at) => at.x > x - 1 && at.x < x + width + 1 && at.y > y && at.y < y + height);
    const contents = boxesIn(child, inside);
    const lowest = Math.max(...contents.map(([, box]) => box.y + box.height), ...inside.map((at) => at.y));
    return [[id, { x, y, width, height: Math.min(height, lowest + GROUP.padding - y) }], ...contents];
  });
}
