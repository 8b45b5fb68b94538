// All that a layout depends on, as ELK's input. An edit that leaves this the same needs no new layout.
import type { ElkNode } from 'elkjs/lib/elk-api';
import { kindLabel, unusualRule } from '../../src/graph/outline';
import { count } from '../../src/words';
import { columnLabel } from './columns/words';
import type { IconName } from './icons';
import { type OpenGroup, type OpenRows, openRowsOf, type Row, type Scene, type SceneNode } from './scene';

export const CARD = { height: 32, noteHeight: 14, padding: 10, iconWidth: 20, runWidth: 26 };
/** The `header` has the `title`, and below it room for the badges that stand out of a card. */
export const GROUP = { header: 34, title: 28, padding: 10, chevronWidth: 16 };

export const ROW = { height: 18, margin: 3, gap: 14 };
export const TABLE_HEIGHT = 24;
const JUNCTION_SIZE = 8;
const LONGEST_LABEL = 40;

const SPACING = {
  'elk.spacing.nodeNode': '14',
  'elk.spacing.edgeNode': '12',
  'elk.spacing.edgeEdge': '8',
  'elk.layered.spacing.nodeNodeBetweenLayers': '26',
  'elk.layered.spacing.edgeNodeBetweenLayers': '16',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '8',
  'elk.layered.nodePlacement.bk.fixedAlignment': 'BALANCED',
};

const TABLE_ICONS = { table: 'table', view: 'eye', unknown: 'unknown' } as const;

const ALIGNED = { 'elk.alignment': 'LEFT' };

/** The width of a text as drawn with a class of graph.css. */
export type Measure = (text: string, style: 'name' | 'note' | 'rule' | 'group-name' | 'table-name') => number;

export function shapeOf({ nodes, edges }: Scene, measure: Measure): ElkNode {
  const hasPath = edges.some(({ row }) => row !== undefined);
  return {
    id: 'root',
    children: nodesOf(nodes, measure),
    edges: edges.map(({ from, to, row }, index) => ({
      id: `${index}`,
      sources: [endOf(from, 'out', row)],
      targets: [endOf(to, 'in', row)],
      // A column's path may lead back to an earlier task. It is then a read that goes from right to left.
      ...(hasPath && from.type !== 'table' && { layoutOptions: { 'elk.layered.priority.direction': '10' } }),
    })),
    layoutOptions: {
      ...SPACING,
      'elk.algorithm': 'layered',
      'elk.direction': 'RIGHT',
      'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
      'elk.json.shapeCoords': 'ROOT',
      'elk.json.edgeCoords': 'ROOT',
      'elk.padding': '[top=0,left=0,bottom=0,right=0]',
    },
  };
}

/** A long name loses its middle, since names often differ only at their ends. */
export function labelOf({ name }: { name: string }): string {
  const [letters, half] = [[...name], LONGEST_LABEL / 2];
  return letters.length > LONGEST_LABEL ? [...letters.slice(0, half), '…', ...letters.slice(1 - half)].join('') : name;
}

export function rowLabel({ name }: Row): string {
  return labelOf({ name: columnLabel(name) });
}

/** Where an open table's row starts. */
export function rowTop(index: number): number {
  return TABLE_HEIGHT + ROW.margin + index * ROW.height;
}

/** A card's second line; empty if it has none. */
export function noteOf(node: SceneNode): string {
  if (node.type === 'folded') return count(node.entry.tasks.length, 'task');
  return (node.type === 'task' && unusualRule(node.entry)) || '';
}

export function iconOf(node: SceneNode): IconName | undefined {
  if (node.type === 'folded') return 'folded';
  if (node.type === 'table') return TABLE_ICONS[node.table.kind];
  return node.type === 'task' ? kindLabel(node.entry)?.icon : undefined;
}

export function nameStyleOf({ type }: SceneNode): Parameters<Measure>[1] {
  if (type === 'task') return 'name';
  return type === 'table' ? 'table-name' : 'group-name';
}

export function noteStyleOf({ type }: SceneNode): Parameters<Measure>[1] {
  return type === 'task' ? 'rule' : 'note';
}

/** The edges of a table or a junction share one point on each side, and so run as one line for as long as they can. */
function endOf(node: SceneNode, side: 'in' | 'out', row?: string): string {
  if (node.type !== 'table' && node.type !== 'junction') return node.key;
  const index = openRowsOf(node)?.rows.findIndex(({ name }) => name === row) ?? -1;
  return `${node.key}:${side}${index < 0 ? '' : index}`;
}

/** Cards that run side by side are stacked, so they get one width. */
function nodesOf(siblings: SceneNode[], measure: Measure): ElkNode[] {
  const widthOf = (node: SceneNode) =>
    CARD.padding +
    (iconOf(node) ? CARD.iconWidth : 0) +
    Math.max(measure(labelOf(node), nameStyleOf(node)), measure(noteOf(node), noteStyleOf(node))) +
    (node.type === 'task' ? CARD.runWidth : CARD.padding + 2);
  const widest = new Map<number, number>();
  for (const card of siblings.filter((node) => node.type === 'task' || node.type === 'folded')) {
    widest.set(card.entry.step, Math.max(widest.get(card.entry.step) ?? 0, widthOf(card)));
  }
  return siblings.map((node) => {
    const id = node.key;
    const ports = [{ id: endOf(node, 'in') }, { id: endOf(node, 'out') }];
    const layoutOptions = ALIGNED;
    if (node.type === 'group') return groupNode(node, measure);
    if (node.type === 'junction') return { id, ports, width: JUNCTION_SIZE, height: JUNCTION_SIZE };
    if (node.type === 'table' && node.table.open) return openTableNode(id, node.table.open, widthOf(node), measure);
    if (node.type === 'table') return { id, ports, layoutOptions, width: widthOf(node), height: TABLE_HEIGHT };
    return {
      id,
      layoutOptions,
      width: widest.get(node.entry.step),
      height: CARD.height + (noteOf(node) ? CARD.noteHeight : 0),
    };
  });
}

/** Each row has a point on each side for its edges, and so has the heading. */
function openTableNode(id: string, { rows, more }: OpenRows, least: number, measure: Measure): ElkNode {
  const widths = rows.map((row) => measure(rowLabel(row), 'table-name') + measure(row.type ?? '', 'note'));
  const width = Math.max(least, ...widths.map((each) => each + 2 * CARD.padding + ROW.gap));
  const ports = [-1, ...rows.keys()].flatMap((index) => {
    const [y, suffix] = index < 0 ? [TABLE_HEIGHT / 2, ''] : [rowTop(index) + ROW.height / 2, index];
    return [
      { id: `${id}:in${suffix}`, x: 0, y, layoutOptions: { 'elk.port.side': 'WEST' } },
      { id: `${id}:out${suffix}`, x: width, y, layoutOptions: { 'elk.port.side': 'EAST' } },
    ];
  });
  const height = rowTop(rows.length + (more ? 1 : 0)) + ROW.margin;
  return { id, ports, width, height, layoutOptions: { ...ALIGNED, 'elk.portConstraints': 'FIXED_POS' } };
}

function groupNode(node: OpenGroup, measure: Measure): ElkNode {
  const { header, padding, chevronWidth } = GROUP;
  return {
    id: node.key,
    children: nodesOf(node.children, measure),
    layoutOptions: {
      ...SPACING,
      ...ALIGNED,
      // As much below as above, so that the tasks line up with the edges of the group. `layoutFrom` trims it.
      'elk.padding': `[top=${header},left=${padding},bottom=${header},right=${padding}]`,
      'elk.nodeSize.constraints': 'MINIMUM_SIZE',
      'elk.nodeSize.minimum': `(${chevronWidth + measure(labelOf(node), 'group-name') + 2 * padding},0)`,
    },
  };
}
