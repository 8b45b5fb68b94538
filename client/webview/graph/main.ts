import './graph.css';
import { select } from 'd3-selection';
import type { FromGraph, Graph, Show, ToGraph } from '../../src/graph/messages';
import { draw, measureIn } from './draw';
import { type Box, boundsOf, type Layout } from './geometry';
import { createHeader, type Tool } from './header';
import { layOut } from './layout';
import { pictureOf } from './picture';
import { shapeOf } from './shape';
import { createTooltip } from './tooltip';
import { createViewport, type Transform } from './viewport';
import { bestRowWidth, wrap } from './wrap';

interface State {
  path?: string;
  isWrapping: boolean;
  /** Absent: a single row. */
  rowWidth?: number;
  /** Where the user moved to. Until they do, the graph keeps itself fitted. */
  transform?: Transform;
}

const ZOOM_STEP = 1.25;
const PAN_STEP = 60;
const PAN_KEYS: Record<string, [number, number]> = {
  ArrowLeft: [PAN_STEP, 0],
  ArrowRight: [-PAN_STEP, 0],
  ArrowUp: [0, PAN_STEP],
  ArrowDown: [0, -PAN_STEP],
};
const TOOLS: Tool[] = [
  { icon: 'copy', label: 'Copy as Image', keys: ['C', 'c'], use: copyPicture },
  { icon: 'wrap', label: 'Wrap into Rows', keys: ['W', 'w'], use: toggleWrapping },
  { icon: 'zoomOut', label: 'Zoom Out', keys: ['-'], use: () => viewport.zoomBy(1 / ZOOM_STEP) },
  { icon: 'zoomIn', label: 'Zoom In', keys: ['+', '='], use: () => viewport.zoomBy(ZOOM_STEP) },
  { icon: 'fit', label: 'Fit', keys: ['0'], use: fit },
];

const vscode = acquireVsCodeApi<State>();
const send = (message: FromGraph) => vscode.postMessage(message);
let state = vscode.getState() ?? { isWrapping: true };
let latest: Show | undefined;
let currentTasks: string[] = [];
let lastLayout: { shape: string; layout: Promise<Layout> } | undefined;
let shown: { graph: Graph; layout: Layout; bounds?: Box } | undefined;

const body = select<HTMLElement, undefined>(document.body);
const header = createHeader(TOOLS, () => send({ type: 'showProblems' }));
const svg = body.append('svg').attr('class', 'graph').attr('role', 'application').attr('tabindex', 0);
svg.attr('aria-label', 'Pipeline graph. Tab goes through the tasks in run order, and the arrow keys pan.');
const canvas = svg.append('g').attr('class', 'canvas');
const notice = body.append('p').attr('class', 'notice').attr('role', 'status');
const tooltip = createTooltip();
const viewport = createViewport(svg, canvas, (transform) => {
  tooltip.hide();
  save({ transform });
});

header.showWrapping(state.isWrapping);
if (state.transform) viewport.restore(state.transform);
addEventListener('message', ({ data }: MessageEvent<ToGraph>) => {
  if (data.type === 'show') void show(data);
  if (data.type === 'current') markCurrent(data.tasks);
});
addEventListener('resize', () => {
  if (!state.transform) redraw();
});
addEventListener('keydown', onKey);
// On the way down, so that the tooltip is placed after the move.
addEventListener('focus', onFocus, { capture: true });
send({ type: 'ready' });

async function show(message: Show) {
  if (JSON.stringify(message) === JSON.stringify(latest)) return;
  latest = message;
  const { path, graph } = message;
  save({ path });
  header.show(graph);
  if (!graph) return showNotice(`No pipeline is open at ${path}.`);
  if (!graph.tasks.length) return showNotice('This pipeline has no tasks yet. Add a .sql file to its folder.');
  try {
    const layout = await layoutOf(graph);
    if (message !== latest) return;
    shown = { graph, layout };
    notice.text('');
    redraw();
    body.attr('data-ready', '');
  } catch (error) {
    if (message === latest) showNotice(`The graph could not be laid out: ${(error as Error).message}`);
  }
}

function layoutOf(graph: Graph): Promise<Layout> {
  const input = shapeOf(graph, measureIn(canvas));
  const shape = JSON.stringify(input);
  if (lastLayout?.shape !== shape) lastLayout = { shape, layout: layOut(input) };
  return lastLayout.layout;
}

function showNotice(text: string) {
  shown = undefined;
  tooltip.hide();
  canvas.selectChildren().remove();
  notice.text(text);
  body.attr('data-ready', '');
}

function redraw() {
  if (!shown) return;
  if (!state.transform) save({ rowWidth: state.isWrapping ? bestRowWidth(shown.layout, viewport.room()) : undefined });
  const layout = state.rowWidth ? wrap(shown.layout, state.rowWidth) : shown.layout;
  shown.bounds = boundsOf(layout);
  if (!state.transform) viewport.fit(shown.bounds);
  tooltip.hide();
  draw(canvas, { graph: shown.graph, layout, tooltip, send });
  markCurrent(currentTasks);
}

function markCurrent(tasks: string[]) {
  currentTasks = tasks;
  canvas.selectAll<SVGGElement, undefined>('.task').classed('current', function () {
    return tasks.includes(this.dataset.id ?? '');
  });
}

async function copyPicture() {
  if (!shown?.bounds) return;
  try {
    const picture = pictureOf(canvas.node() as SVGGElement, shown.bounds, shown.graph.dagId);
    await navigator.clipboard.write([new ClipboardItem({ 'image/png': picture })]);
    header.say('Copied');
  } catch (error) {
    header.say(`Not copied: ${(error as Error).message}`);
  }
}

function fit() {
  save({ transform: undefined });
  redraw();
}

function toggleWrapping() {
  save({ isWrapping: !state.isWrapping });
  header.showWrapping(state.isWrapping);
  fit();
}

function save(change: Partial<State>) {
  state = vscode.setState({ ...state, ...change });
}

function onKey(event: KeyboardEvent) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === 'Escape') tooltip.hide();
  const step = PAN_KEYS[event.key];
  if (step) viewport.panBy(...step);
  TOOLS.find(({ keys }) => keys.includes(event.key))?.use();
}

function onFocus({ target }: FocusEvent) {
  if (target instanceof SVGGElement && target.matches(':focus-visible')) viewport.bringIntoView(target);
}
