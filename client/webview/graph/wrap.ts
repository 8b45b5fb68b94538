// A pipeline is mostly a long chain, and an editor column is narrow. So a layout is broken into rows, like text.
// This only moves what ELK laid out, which makes it quick enough to redo while the window is resized.
import { type Box, boundsOf, boxAround, contains, type Layout, type Point, type Size, scaleToFit } from './geometry';
import { GROUP } from './shape';

/** A row starts this far before its first box, which leaves room for an arrowhead but not for a bend. */
const LEAD_IN = 15;
const LANE_GAP = 7;
const ROW_GAP = 18;
const TURN_COST = 0.04;
/** At this zoom the text is still easy to read, which is no cause to cut a group. */
const READABLE = 0.7;

/** The part of the unwrapped layout between two cuts. */
interface LayoutRow {
  left: number;
  right: number;
  top: number;
  bottom: number;
  /** The heights at which edges cross its right end, from the top. */
  lanes: number[];
  shift: Point;
}

/** The row width at which the layout reads best in `room`; undefined if that is a single row. */
export function bestRowWidth(layout: Layout, room: Size): number | undefined {
  const whole = boundsOf(layout);
  let best: { rowWidth?: number; score: number } = { score: scaleToFit(whole, room) };
  for (let rowWidth = whole.width * 0.95; rowWidth > room.width / 2; rowWidth *= 0.95) {
    const rows = wrap(layout, rowWidth);
    if (rows.sequels.size && best.score >= READABLE) break;
    const wrapped = boundsOf(rows);
    const scale = scaleToFit(wrapped, room);
    // Each edge that turns into the next row is harder to follow, so it must gain something.
    const turns = (rows.routes.flat().length - layout.routes.flat().length) / 4;
    const score = scale / (1 + TURN_COST * (1 + turns));
    if (score > best.score * 1.02) best = { rowWidth, score };
    // From here on the height is the limit, and it only grows.
    if (room.height / wrapped.height <= scale) break;
  }
  return best.rowWidth;
}

/** Only a group that is wider than `rowWidth` is cut. No task is, so a row may still be wider. */
export function wrap(layout: Layout, rowWidth: number): Layout {
  const all = [...layout.boxes.values()];
  const inside = (outer: Box) => all.filter((box) => box.width < outer.width && contains(outer, box));
  const wide = all.filter((box) => box.width > rowWidth && inside(box).length).sort((a, b) => a.width - b.width);
  const whole = all.filter((box) => !wide.includes(box));
  const rows = rowsOf([...whole, ...wide.flatMap((group) => sidesOf(group, boxAround(inside(group))))], rowWidth);
  const rowAt = (x: number) => rows.findLast((row) => row.left <= x) ?? (rows[0] as LayoutRow);
  const include = (row: LayoutRow, y: number) => {
    row.top = Math.min(row.top, y);
    row.bottom = Math.max(row.bottom, y);
  };
  /** The pairs of rows whose shared cut lies between two points. */
  const cutsBetween = (a: Point, b: Point) => {
    const [first, last] = [rows.indexOf(rowAt(Math.min(a.x, b.x))), rows.indexOf(rowAt(Math.max(a.x, b.x)))];
    return rows.slice(first, last).map((row, index) => [row, rows[first + index + 1] as LayoutRow] as const);
  };

  /** The edges' corners, and where they enter and leave rows. */
  const marks = layout.routes.flat();
  for (const route of layout.routes) {
    route.forEach((point, index) => {
      include(rowAt(point.x), point.y);
      for (const [above, below] of cutsBetween(route[index - 1] ?? point, point)) {
        above.lanes.push(point.y);
        include(above, point.y);
        include(below, point.y);
        marks.push({ x: below.left - 1, y: point.y }, { x: below.left, y: point.y });
      }
    });
  }

  // Inner groups come first, so that the outer ones are drawn around their pieces.
  const pieces = new Map(whole.map((box) => [box, [box]]));
  for (const group of wide) {
    const contents = inside(group).flatMap((box) => pieces.get(box) ?? []);
    const own = marks.filter((mark) => contains(group, mark));
    const inRow = <P extends Point>(row: LayoutRow, points: P[]) => points.filter(({ x }) => rowAt(x) === row);
    pieces.set(
      group,
      rows.flatMap((row) => pieceOf(group, row, inRow(row, contents), inRow(row, own))),
    );
  }
  for (const box of [...pieces.values()].flat()) {
    include(rowAt(box.x), box.y);
    include(rowAt(box.x), box.y + box.height);
  }

  let top = 0;
  for (const row of rows) {
    row.lanes = [...new Set(row.lanes)].sort((a, b) => a - b);
    row.shift = { x: -row.left, y: top - row.top };
    top += row.bottom - row.top + 2 * ROW_GAP + Math.max(0, row.lanes.length - 1) * LANE_GAP;
  }

  const moved = <P extends Point>(point: P): P => {
    const { shift } = rowAt(point.x);
    return { ...point, x: point.x + shift.x, y: point.y + shift.y };
  };
  const placed = [...layout.boxes].map(([key, box]) => [key, (pieces.get(box) ?? []).map(moved)] as const);
  return {
    boxes: new Map(placed.map(([key, [first]]) => [key, first as Box])),
    sequels: new Map(placed.filter(([, { length }]) => length > 1).map(([key, boxes]) => [key, boxes.slice(1)])),
    routes: layout.routes.map((route) =>
      route.flatMap((point, index) => {
        const previous = route[index - 1] ?? point;
        const turns = cutsBetween(previous, point).flatMap(([above, below]) => turn(above, below, point.y));
        return [...(previous.x > point.x ? turns.reverse() : turns), moved(point)];
      }),
    ),
  };
}

/** A group's side stays in one row with the nearest thing in it. */
function sidesOf(group: Box, contents: Box): Box[] {
  const right = contents.x + contents.width;
  return [
    { ...group, width: contents.x - group.x },
    { ...group, x: right, width: group.x + group.width - right },
  ];
}

/** The part of a group that is in a row, no taller than what it holds there. */
function pieceOf(group: Box, row: LayoutRow, contents: Box[], marks: Point[]): Box[] {
  if (!contents.length) return [];
  const held = boxAround(contents, marks);
  const [x, y] = [Math.max(group.x, row.left), Math.max(group.y, held.y - GROUP.header)];
  const right = Math.min(group.x + group.width, row.right);
  const bottom = Math.min(group.y + group.height, held.y + held.height + GROUP.padding);
  return [{ x, y, width: right - x, height: bottom - y }];
}

function rowsOf(boxes: Box[], rowWidth: number): LayoutRow[] {
  const columns: { left: number; right: number }[] = [];
  for (const { x, width } of boxes.toSorted((a, b) => a.x - b.x)) {
    const last = columns.at(-1);
    if (last && x - LEAD_IN < last.right) last.right = Math.max(last.right, x + width);
    else columns.push({ left: x - LEAD_IN, right: x + width });
  }
  const rows: LayoutRow[] = [];
  for (const { left, right } of columns) {
    const last = rows.at(-1);
    if (last && right - last.left <= rowWidth) {
      last.right = right;
      continue;
    }
    if (last) last.right = left;
    rows.push({ left, right, top: Infinity, bottom: -Infinity, lanes: [], shift: { x: 0, y: 0 } });
  }
  return rows;
}

/** The four corners that take an edge from the end of a row to the start of the next. Lanes nest, so none cross. */
function turn(above: LayoutRow, below: LayoutRow, y: number): Point[] {
  const lane = above.lanes.indexOf(y);
  const outwards = (above.lanes.length - 1 - lane) * LANE_GAP;
  const right = above.right + above.shift.x + LANE_GAP + outwards;
  const left = -LANE_GAP - lane * LANE_GAP;
  const between = above.bottom + above.shift.y + ROW_GAP + outwards;
  return [
    { x: right, y: y + above.shift.y },
    { x: right, y: between },
    { x: left, y: between },
    { x: left, y: y + below.shift.y },
  ];
}
