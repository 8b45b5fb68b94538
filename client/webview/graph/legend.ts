// What the lines and signs of a scene mean. The footer and the exported picture both have it.
import { kindLabel } from '../../src/graph/outline';
import { badgesOf, drawIcon, drawWire, placed, text } from './draw';
import type { SvgGroup } from './geometry';
import type { IconName } from './icons';
import { EDGE_KINDS, leadsToFailureHandler, type Scene, type Wire, wireOf } from './scene';

export type LegendItem = { words: string; hint?: string } & (
  | { wire: Wire; end: 'arrow' | 'failure' }
  | { icon: IconName }
);

export const LEGEND_HEIGHT = 18;

const WIRE_LENGTH = 28;
const WIRES: Record<Wire, { words: string; hint: string }> = {
  column: { words: "column's path", hint: 'The values of the column that is lit, from their sources on' },
  written: { words: 'written', hint: "From 'flow', 'depends_on' or a task's name in a template" },
  numbered: { words: 'numbered', hint: 'From the numbers that files and folders start with' },
  data: { words: 'data', hint: 'From the tables that one task creates or writes and another uses' },
  table: { words: 'writes or reads', hint: 'From a task to a table that it fills, and on to those that read it' },
};

/** Only what the scene has. */
export function legendOf({ byKey, edges }: Scene): LegendItem[] {
  const items: LegendItem[] = (['column', ...EDGE_KINDS] as const)
    .filter((kind) => edges.some((edge) => wireOf(edge) === kind))
    .map((wire) => ({
      ...WIRES[wire],
      wire,
      end: 'arrow',
    }));
  if (edges.some(leadsToFailureHandler)) items.push({ words: 'on failure', wire: 'written', end: 'failure' });
  const cards = [...byKey.values()].filter((node) => node.type === 'task' || node.type === 'folded');
  items.push(...new Set(cards.flatMap((card) => (card.type === 'task' && kindLabel(card.entry)) || [])));
  if (cards.some(({ entry }) => badgesOf(entry).includes('unknown'))) {
    items.push({
      words: 'unknown tables',
      icon: 'unknown',
      hint: "It runs SQL that can't be read, so edges may be missing",
    });
  }
  return items;
}

/** Gives its width. `parent` must be in the document. */
export function drawLegendItem(parent: SvgGroup, item: LegendItem): number {
  const y = LEGEND_HEIGHT / 2;
  const x = 'wire' in item ? WIRE_LENGTH + 6 : 19;
  const route = [0, WIRE_LENGTH].map((at) => ({ x: at, y: 0 }));
  if ('wire' in item) drawWire(placed(parent, { x: 0, y }), route, item.wire, item.end);
  else drawIcon(parent, item.icon, { x: 0, y: y - 7 }, 14);
  return Math.ceil(x + (text(parent, 'caption', item.words, { x, y }).node()?.getComputedTextLength() ?? 0));
}
