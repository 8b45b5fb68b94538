import { memoized } from '../../../server/src/base';
import type { TableRef } from '../../../server/src/ide';
import type { OutlineEntry, TaskEntry } from '../../src/graph/outline';
import { grouped } from '../../src/words';
import { spokenColumn } from './columns/words';
import { type Box, type Layout, type Point, pathThrough, type SvgGroup } from './geometry';
import { type IconName, svgIcon } from './icons';
import {
  leadsToFailureHandler,
  type OpenGroup,
  type OpenRows,
  openRowsOf,
  type Scene,
  type SceneEdge,
  type SceneNode,
  type Wire,
  wireOf,
} from './scene';
import {
  CARD,
  GROUP,
  iconOf,
  labelOf,
  type Measure,
  nameStyleOf,
  noteOf,
  noteStyleOf,
  ROW,
  rowLabel,
  rowTop,
  TABLE_HEIGHT,
} from './shape';
import { edgeTip, edgeTitle, nodeTip, spokenLabel } from './tips';
import type { Tooltip } from './tooltip';

/** The element of each node and edge. A mark that changes no size is a class on it, and needs no new drawing. */
export type Drawing = Map<SceneNode | SceneEdge, SvgGroup>;

export interface Stage {
  scene: Scene;
  layout: Layout;
  tooltip: Tooltip;
  /** A click, or Enter. */
  press(target: SceneNode | SceneEdge): void;
  run(task: TaskEntry, how: 'runTask' | 'rehearseTask'): void;
  /** Opens a table, and lights a column of it. */
  open(table: TableRef, column?: string): void;
}

const TINTS = 4;

const idOf = (node: SceneNode) => ('entry' in node ? node.entry.id : node.name);

/** Replaces what `canvas` holds. Nodes are added in run order, which is then the order of the Tab key. */
export function draw(canvas: SvgGroup, stage: Stage): Drawing {
  const focused = document.activeElement?.getAttribute('data-control');
  canvas.selectChildren().remove();
  const [frames, edges, nodes] = [canvas.append('g'), canvas.append('g'), canvas.append('g')];
  const drawing: Drawing = new Map();

  const tints = new Map<SceneNode | undefined, number>();
  let nextTint = 0;
  for (const node of stage.scene.byKey.values()) {
    const box = stage.layout.boxes.get(node.key) as Box;
    const element = placed(nodes, box).attr('class', `node ${node.type}`).attr('data-id', idOf(node));
    drawing.set(node, element);
    if (node.type === 'group' || node.type === 'folded') {
      const wanted = nextTint++ % TINTS;
      tints.set(node, wanted === tints.get(node.parent) ? nextTint++ % TINTS : wanted);
      element.attr('data-tint', tints.get(node) ?? 0);
    }
    if (node.type === 'group')
      drawGroup(element, frames.append('g').attr('data-tint', tints.get(node) ?? 0), node, stage);
    else if (node.type === 'junction') rectangle(element, box, box.width / 2);
    else drawCard(element, node, box, stage);
  }
  stage.scene.edges.forEach((edge, index) => {
    drawing.set(edge, drawEdge(edges.append('g'), edge, stage.layout.routes[index] ?? [], stage));
  });

  if (focused) controlIn(canvas, focused)?.focus();
  return drawing;
}

/** The key of the node that a control is a part of. */
export function nodeKeyOf(control: string): string {
  return control.replace(/^(run|rehearse|columns|row:\S*) /, '');
}

export function controlIn(canvas: SvgGroup, key: string): SVGElement | null {
  return canvas.select<SVGElement>(`[data-control="${CSS.escape(key)}"]`).node();
}

/** Measures with the fonts that the theme gives to what is drawn in `canvas`. */
export function measureIn(canvas: SvgGroup): Measure {
  const context = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;
  const fontOf = memoized((style: string) => {
    const probe = canvas.append('text').attr('class', style);
    const font = ['font-weight', 'font-size', 'font-family'].map((name) => probe.style(name)).join(' ');
    probe.remove();
    return font;
  });
  return (content, style) => {
    context.font = fontOf(style);
    return Math.ceil(context.measureText(content).width);
  };
}

export function drawWire(element: SvgGroup, route: Point[], kind: Wire, end: 'arrow' | 'failure' | 'plain') {
  const [before, last] = route.slice(-2);
  if (!before || !last) return;
  element.classed(`wire ${kind}-wire`, true).append('path').attr('class', 'line').attr('d', pathThrough(route));
  if (end === 'plain') return;
  const angle = Math.round((Math.atan2(last.y - before.y, last.x - before.x) * 180) / Math.PI);
  const head = element.append('path').attr('transform', `translate(${last.x} ${last.y}) rotate(${angle})`);
  if (end === 'arrow') head.attr('class', 'arrow').attr('d', 'M0 0L-7 -3.5V3.5Z');
  else head.attr('class', 'arrow on-failure').attr('d', 'M-1 0L-6 -4.5L-11 0L-6 4.5Z');
}

export function drawIcon(parent: SvgGroup, name: IconName, at: Point, size: number): SvgGroup {
  const holder = placed(parent, at).attr('class', `icon ${name}-icon`);
  holder.append(() => svgIcon(name, size));
  return holder;
}

export function placed(parent: SvgGroup, { x, y }: Point): SvgGroup {
  return parent.append('g').attr('transform', `translate(${x} ${y})`);
}

/** `y` is its middle. */
export function text(parent: SvgGroup, style: string, content: string, { x, y }: Point) {
  return parent.append('text').attr('class', style).attr('x', x).attr('y', y).attr('dy', '0.35em').text(content);
}

function drawGroup(element: SvgGroup, frames: SvgGroup, node: OpenGroup, stage: Stage) {
  const box = stage.layout.boxes.get(node.key) as Box;
  const middle = GROUP.title / 2 + 1;
  frames.attr('class', 'frame').attr('data-id', node.entry.id);
  rectangle(placed(frames, box), box, 9);
  for (const sequel of stage.layout.sequels.get(node.key) ?? []) {
    const piece = placed(frames, sequel);
    rectangle(piece, sequel, 9);
    text(piece, 'group-name', `… ${labelOf(node)}`, { x: GROUP.padding, y: middle });
  }
  const header = control(element, node, stage).attr('class', 'header');
  const reach = header.append('rect').attr('x', 3).attr('y', 4).attr('rx', 5);
  drawIcon(header, 'open', { x: GROUP.padding - 2, y: middle - 7 }, 14);
  const name = text(header, 'group-name', labelOf(node), { x: GROUP.padding + GROUP.chevronWidth - 1, y: middle });
  const width = GROUP.padding + GROUP.chevronWidth + (name.node()?.getComputedTextLength() ?? 0) + 2;
  reach.attr('width', width).attr('height', GROUP.title - 7);
}

function drawCard(element: SvgGroup, node: Exclude<SceneNode, { type: 'group' | 'junction' }>, box: Box, stage: Stage) {
  const [symbol, note] = [iconOf(node), noteOf(node)];
  // A second sheet behind it says that there is more.
  if (node.type === 'folded') rectangle(placed(element, { x: 3, y: 3 }), box, 8).attr('class', 'sheet');
  const card = control(element, node, stage).attr('class', 'card');
  rectangle(card, box, { task: 6, folded: 8, table: openRowsOf(node) ? 6 : box.height / 2 }[node.type]);
  const x = CARD.padding + (symbol ? CARD.iconWidth : 0);
  const y = (node.type === 'table' ? TABLE_HEIGHT : CARD.height) / 2;
  if (symbol) drawIcon(card, symbol, { x: CARD.padding, y: y - 7 }, 14);
  text(card, nameStyleOf(node), labelOf(node), { x, y });
  if (note) text(card, noteStyleOf(node), note, { x, y: y + CARD.noteHeight + 1 });
  if (node.type === 'table') {
    element.classed('unfollowed', node.table.kind === 'unknown');
    if (node.table.open) drawRows(element, node, node.table.open, box, stage);
    return;
  }

  badgesOf(node.entry).forEach((name, index) => {
    element.classed(name, true);
    const badge = placed(card, { x: box.width - 3 - 19 * index, y: -1 }).attr('class', 'badge');
    badge.append('circle').attr('r', 9);
    drawIcon(badge, name, { x: -8, y: -8 }, 16);
  });
  if (node.type === 'folded') return;

  const { entry } = node;
  const { object: label } = entry;
  if (label) {
    const opener = placed(element, { x: CARD.padding - 3, y: y - 10 }).attr('class', 'opener');
    button(opener, `columns ${node.key}`, `Columns of ${label}`, () => stage.open({ label, task: entry.id }));
    opener.call(stage.tooltip.attach, () => ({ title: `Show the columns of ${label}`, lines: [] }));
    rectangle(opener, { width: 20, height: 20 }, 4);
  }
  const run = placed(element, { x: box.width - CARD.runWidth + 2, y: box.height / 2 - 10 }).attr('class', 'run');
  button(run, `run ${node.key}`, `Run ${entry.id}`, () => stage.run(entry, 'runTask'));
  run.call(stage.tooltip.attach, () => ({ title: `Run ${entry.name}`, lines: [] }));
  rectangle(run, { width: 20, height: 20 }, 4);
  drawIcon(run, 'play', { x: 4, y: 4 }, 12);
  // It hangs under the run button, and shows only at the pointer or the focus, so it takes no room.
  const rehearse = placed(element, { x: box.width - CARD.runWidth + 2, y: box.height - 6 }).attr('class', 'rehearse');
  button(rehearse, `rehearse ${node.key}`, `Rehearse ${entry.id}`, () => stage.run(entry, 'rehearseTask'));
  rehearse.call(stage.tooltip.attach, () => ({ title: `Rehearse ${entry.name}`, lines: [] }));
  rectangle(rehearse, { width: 20, height: 20 }, 10);
  drawIcon(rehearse.append('g').attr('stroke', 'none'), 'rehearse', { x: 4, y: 4 }, 12);
}

function drawRows(element: SvgGroup, { key, name: label }: SceneNode, open: OpenRows, { width }: Box, stage: Stage) {
  element.classed('opened', true).append('path').attr('class', 'divider').attr('d', `M0 ${TABLE_HEIGHT}H${width}`);
  const [x, y] = [CARD.padding - ROW.margin, ROW.height / 2];
  for (const [index, row] of open.rows.entries()) {
    const line = placed(element, { x: ROW.margin, y: rowTop(index) }).attr('class', `row ${row.mark ?? 'plain'}-row`);
    const press = () => stage.open({ id: open.id, label }, row.name);
    button(line, `row:${encodeURIComponent(row.name)} ${key}`, `${spokenColumn(row)}, of ${label}`, press);
    line.attr('aria-current', row.mark === 'chosen' || null);
    rectangle(line, { width: width - 2 * ROW.margin, height: ROW.height }, 3);
    text(line, 'table-name', rowLabel(row), { x, y });
    text(line, 'note type', row.type ?? '', { x: width - CARD.padding - ROW.margin, y });
  }
  const below = { x: CARD.padding, y: rowTop(open.rows.length) + y };
  if (open.more) text(element, 'note more', `and ${grouped(open.more)} more`, below);
}

/** From the card's corner inwards. */
export function badgesOf({ errors, warnings, hasUnknownTables }: OutlineEntry): ('error' | 'warning' | 'unknown')[] {
  const severity = errors ? 'error' : 'warning';
  return [...(errors || warnings ? ([severity] as const) : []), ...(hasUnknownTables ? (['unknown'] as const) : [])];
}

function drawEdge(element: SvgGroup, edge: SceneEdge, route: Point[], { tooltip, press }: Stage): SvgGroup {
  element.attr('class', 'edge').attr('data-from', idOf(edge.from)).attr('data-to', idOf(edge.to));
  element.attr('role', 'img').attr('aria-label', `${edgeTitle(edge)}, ${wireOf(edge)} edge`);
  element.call(tooltip.attach, () => edgeTip(edge)).on('click', () => press(edge));
  element.append('path').attr('class', 'reach').attr('d', pathThrough(route));
  const end = leadsToFailureHandler(edge) ? 'failure' : 'arrow';
  drawWire(element, route, wireOf(edge), edge.to.type === 'junction' ? 'plain' : end);
  return element;
}

export function rectangle(parent: SvgGroup, { width, height }: Pick<Box, 'width' | 'height'>, radius: number) {
  return parent.append('rect').attr('width', width).attr('height', height).attr('rx', radius);
}

function control(parent: SvgGroup, node: SceneNode, { scene, tooltip, press }: Stage): SvgGroup {
  const element = button(parent.append('g'), node.key, spokenLabel(node), () => press(node));
  if (node.type === 'group' || node.type === 'folded') element.attr('aria-expanded', node.type === 'group');
  return element.call(tooltip.attach, () => nodeTip(node, scene));
}

function button(element: SvgGroup, id: string, label: string, press: () => void): SvgGroup {
  return element
    .attr('data-control', id)
    .attr('role', 'button')
    .attr('tabindex', 0)
    .attr('aria-label', label)
    .on('click', press)
    .on('keydown', (event: KeyboardEvent) => {
      // On a task, Space only selects.
      if (event.key === 'Enter' || (event.key === ' ' && !id.startsWith('task:'))) press();
    });
}
