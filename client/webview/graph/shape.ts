// All that a layout depends on, as ELK's input. An edit that leaves this the same needs no new layout.
import type { ElkNode } from 'elkjs/lib/elk-api';
import type { Graph } from '../../src/graph/messages';
import { type Entry, type GroupEntry, outline, unusualRule } from '../../src/graph/outline';

export const TASK = { height: 32, ruleHeight: 14, padding: 10, runWidth: 26 };
export const GROUP = { header: 28, padding: 10 };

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

/** The width of a text as drawn with a class of graph.css. */
export type Measure = (text: string, style: 'name' | 'rule' | 'group-name') => number;

export function shapeOf(graph: Graph, measure: Measure): ElkNode {
  const taskIds = new Set(graph.tasks.map(({ id }) => id));
  const end = (id: string) => keyOf({ kind: taskIds.has(id) ? 'task' : 'group', id });
  return {
    id: 'root',
    children: nodesOf(outline(graph), measure),
    edges: graph.edges.map(({ from, to }, index) => ({ id: `${index}`, sources: [end(from)], targets: [end(to)] })),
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

/** A task and a group with one id are an error, but both are still drawn. */
export function keyOf({ kind, id }: Pick<Entry, 'kind' | 'id'>): string {
  return `${kind}:${id}`;
}

/** A long name loses its middle, since names often differ only at their ends. */
export function labelOf({ name }: Entry): string {
  const half = LONGEST_LABEL / 2;
  return name.length > LONGEST_LABEL ? `${name.slice(0, half)}…${name.slice(1 - half)}` : name;
}

/** Tasks that run side by side are stacked, so they get one width. */
function nodesOf(siblings: Entry[], measure: Measure): ElkNode[] {
  const widest = new Map<number, number>();
  for (const task of siblings.filter((entry) => entry.kind === 'task')) {
    const widths = [measure(labelOf(task), 'name'), measure(unusualRule(task) ?? '', 'rule')];
    widest.set(task.step, Math.max(widest.get(task.step) ?? 0, ...widths));
  }
  return siblings.map((entry) => {
    if (entry.kind === 'group') return groupNode(entry, measure);
    return {
      id: keyOf(entry),
      width: TASK.padding + (widest.get(entry.step) ?? 0) + TASK.runWidth,
      height: TASK.height + (unusualRule(entry) ? TASK.ruleHeight : 0),
    };
  });
}

function groupNode(entry: GroupEntry, measure: Measure): ElkNode {
  const { header, padding } = GROUP;
  return {
    id: keyOf(entry),
    children: nodesOf(entry.children, measure),
    layoutOptions: {
      ...SPACING,
      // As much below as above, so that the tasks line up with the edges of the group. `layoutFrom` trims it.
      'elk.padding': `[top=${header},left=${padding},bottom=${header},right=${padding}]`,
      'elk.nodeSize.constraints': 'MINIMUM_SIZE',
      'elk.nodeSize.minimum': `(${measure(labelOf(entry), 'group-name') + 2 * padding},0)`,
    },
  };
}
