import type { Selection } from 'd3-selection';
import type { FromGraph, Graph } from '../../src/graph/messages';
import {
  describeProblems,
  type Entry,
  type GroupEntry,
  outline,
  type TaskEntry,
  unusualRule,
} from '../../src/graph/outline';
import { type Box, type Layout, type Point, pathThrough } from './geometry';
import { icon } from './icons';
import { GROUP, keyOf, labelOf, type Measure, TASK } from './shape';
import { edgeTip, type Tooltip, taskTip } from './tooltip';

export type Layer = Selection<SVGGElement, undefined, null, undefined>;

const TINTS = 4;

interface Scene {
  graph: Graph;
  layout: Layout;
  tooltip: Tooltip;
  send(message: FromGraph): void;
}

/** Replaces what `canvas` holds. Tasks are added in run order, which is then the order of the Tab key. */
export function draw(canvas: Layer, scene: Scene): void {
  const focused = document.activeElement?.getAttribute('data-control');
  canvas.selectChildren().remove();
  const [groups, edges, tasks] = [canvas.append('g'), canvas.append('g'), canvas.append('g')];

  function add(entry: Entry, tint: number) {
    const box = scene.layout.boxes.get(keyOf(entry));
    if (!box) return;
    if (entry.kind === 'task') return drawTask(placed(tasks, box), entry, box, scene);
    drawGroup(placed(groups, box).attr('data-tint', tint % TINTS), entry, box, scene);
    for (const child of entry.children) add(child, tint);
  }
  let tint = 0;
  for (const entry of outline(scene.graph)) add(entry, entry.kind === 'group' ? tint++ : tint);
  const handlers = new Set(scene.graph.tasks.filter(handlesFailure).map(({ id }) => id));
  scene.graph.edges.forEach((edge, index) => {
    drawEdge(
      edges.append('g').classed('on-failure', handlers.has(edge.to)),
      edge,
      scene.layout.routes[index] ?? [],
      scene,
    );
  });

  if (focused)
    canvas
      .select<SVGElement>(`[data-control="${CSS.escape(focused)}"]`)
      .node()
      ?.focus();
}

/** Measures with the fonts that the theme gives to what is drawn in `canvas`. */
export function measureIn(canvas: Layer): Measure {
  const context = document.createElement('canvas').getContext('2d') as CanvasRenderingContext2D;
  const fonts = new Map<string, string>();
  return (text, style) => {
    if (!fonts.has(style)) {
      const probe = canvas.append('text').attr('class', style);
      fonts.set(style, ['font-weight', 'font-size', 'font-family'].map((name) => probe.style(name)).join(' '));
      probe.remove();
    }
    context.font = fonts.get(style) ?? '';
    return Math.ceil(context.measureText(text).width);
  };
}

function handlesFailure({ triggerRule }: Graph['tasks'][number]): boolean {
  return triggerRule === 'one_failed' || triggerRule === 'all_failed';
}

function drawGroup(node: Layer, group: GroupEntry, { width, height }: Box, { tooltip }: Scene) {
  node.attr('class', 'group').attr('data-id', group.id);
  node.append('rect').attr('width', width).attr('height', height).attr('rx', 9);
  const label = node.append('g');
  text(label, 'group-name', labelOf(group), { x: GROUP.padding, y: GROUP.header / 2 + 1 });
  label.call(tooltip.attach, () => ({ title: group.id, lines: [{ text: group.tooltip }] }));
}

function drawTask(node: Layer, task: TaskEntry, { width, height }: Box, { graph, tooltip, send }: Scene) {
  const rule = unusualRule(task);
  const problems = describeProblems(task);
  const severity = task.errors ? 'error' : 'warning';
  node.attr('class', problems ? `task ${severity}` : 'task').attr('data-id', task.id);

  const label = [task.id, rule && `trigger rule ${rule}`, problems].filter(Boolean).join(', ');
  const card = button(node, 'open', task, label, () => send({ type: 'openTask', task: task.id }));
  card.call(tooltip.attach, () => taskTip(task, graph));
  card.append('rect').attr('width', width).attr('height', height).attr('rx', 6);
  text(card, 'name', labelOf(task), { x: TASK.padding, y: TASK.height / 2 });
  if (rule) text(card, 'rule', rule, { x: TASK.padding, y: TASK.height / 2 + TASK.ruleHeight + 1 });
  if (problems) {
    const badge = placed(card, { x: width - 11, y: -9 }).attr('class', 'badge');
    badge.append('circle').attr('cx', 8).attr('cy', 8).attr('r', 9);
    badge.append(() => icon(severity));
  }

  const run = button(node, 'run', task, `Run ${task.id}`, () => send({ type: 'runTask', task: task.id }));
  run.attr('transform', `translate(${width - TASK.runWidth + 2} ${height / 2 - 10})`);
  run.call(tooltip.attach, () => ({ title: `Run ${task.name}`, lines: [] }));
  run.append('rect').attr('width', 20).attr('height', 20).attr('rx', 4);
  run
    .append('g')
    .attr('transform', 'translate(4 4) scale(0.75)')
    .append(() => icon('play'));
}

function drawEdge(node: Layer, edge: Graph['edges'][number], route: Point[], { tooltip, send }: Scene) {
  const { from, to } = edge;
  const [before, end] = route.slice(-2);
  if (!before || !end) return;
  node.classed('edge', true).attr('data-from', from).attr('data-to', to);
  node.attr('role', 'img').attr('aria-label', `${from} runs before ${to}`);
  node.call(tooltip.attach, () => edgeTip(edge)).on('click', () => send({ type: 'openEdge', from, to }));
  const path = pathThrough(route);
  node.append('path').attr('class', 'reach').attr('d', path);
  node.append('path').attr('class', 'line').attr('d', path);
  const angle = (Math.atan2(end.y - before.y, end.x - before.x) * 180) / Math.PI;
  const arrow = node.append('path').attr('class', 'arrow').attr('d', 'M0 0L-7 -3.5V3.5Z');
  arrow.attr('transform', `translate(${end.x} ${end.y}) rotate(${angle})`);
}

function placed(parent: Layer, { x, y }: Point): Layer {
  return parent.append('g').attr('transform', `translate(${x} ${y})`);
}

function text(parent: Layer, style: Parameters<Measure>[1], content: string, { x, y }: Point) {
  parent.append('text').attr('class', style).attr('x', x).attr('y', y).text(content);
}

function button(parent: Layer, kind: string, task: TaskEntry, label: string, press: () => void): Layer {
  return parent
    .append('g')
    .attr('class', kind)
    .attr('data-control', `${kind} ${task.id}`)
    .attr('role', 'button')
    .attr('tabindex', 0)
    .attr('aria-label', label)
    .on('click', press)
    .on('keydown', (event: KeyboardEvent) => {
      if (event.key === 'Enter' || event.key === ' ') press();
    });
}
