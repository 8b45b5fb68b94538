// A pipeline is mostly a long chain, and an editor column is narrow. So a layout is broken into rows, like text.
// This only moves what ELK laid out, which makes it quick enough to redo while the window is resized.
import { type Box, boundsOf, type Layout, type Point, type Size, scaleToFit } from './geometry';

/** A row starts this far before its first box, which leaves room for an arrowhead. */
const LEAD_IN = 16;
const LANE_GAP = 7;
const ROW_GAP = 18;

/** The part of the unwrapped layout between two cuts. */
interface Row {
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
  let best: { rowWidth?: number; scale: number } = { scale: scaleToFit(whole, room) };
  for (let rowWidth = whole.width * 0.95; rowWidth > room.width / 2; rowWidth *= 0.95) {
    const wrapped = boundsOf(wrap(layout, rowWidth));
    const scale = scaleToFit(wrapped, room);
    // More rows are harder to follow, so they must gain something.
    if (scale > best.scale * 1.06) best = { rowWidth, scale };
    // From here on the height is the limit, and it only grows.
    if (room.height / wrapped.height <= scale) break;
  }
  return best.rowWidth;
}

/** No task or group is cut, so a row may be wider than `rowWidth`. */
export function wrap(layout: Layout, rowWidth: number): Layout {
  const rows = rowsOf([...layout.boxes.values()], rowWidth);
  const rowAt = (x: number) => rows.findLast((row) => row.left <= x) ?? (rows[0] as Row);
  const include = (row: Row, y: number) => {
    row.top = Math.min(row.top, y);
    row.bottom = Math.max(row.bottom, y);
  };
  /** The pairs of rows whose shared cut lies between two points. */
  const cutsBetween = (a: Point, b: Point) => {
    const [first, last] = [rows.indexOf(rowAt(Math.min(a.x, b.x))), rows.indexOf(rowAt(Math.max(a.x, b.x)))];
    return rows.slice(first, last).map((row, index) => [row, rows[first + index + 1] as Row] as const);
  };

  for (const box of layout.boxes.values()) {
    include(rowAt(box.x), box.y);
    include(rowAt(box.x), box.y + box.height);
  }
  for (const route of layout.routes) {
    route.forEach((point, index) => {
      include(rowAt(point.x), point.y);
      for (const [above, below] of cutsBetween(route[index - 1] ?? point, point)) {
        above.lanes.push(point.y);
        include(above, point.y);
        include(below, point.y);
      }
    });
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
  return {
    boxes: new Map([...layout.boxes].map(([key, box]) => [key, moved(box)])),
    routes: layout.routes.map((route) =>
      route.flatMap((point, index) => {
        const previous = route[index - 1] ?? point;
        const turns = cutsBetween(previous, point).flatMap(([above, below]) => turn(above, below, point.y));
        return [...(previous.x > point.x ? turns.reverse() : turns), moved(point)];
      }),
    ),
  };
}

function rowsOf(boxes: Box[], rowWidth: number): Row[] {
  const columns: { left: number; right: number }[] = [];
  for (const { x, width } of boxes.toSorted((a, b) => a.x - b.x)) {
    const last = columns.at(-1);
    if (last && x - LEAD_IN < last.right) last.right = Math.max(last.right, x + width);
    else columns.push({ left: x - LEAD_IN, right: x + width });
  }
  const rows: Row[] = [];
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
function turn(above: Row, below: Row, y: number): Point[] {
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
