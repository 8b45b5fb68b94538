import { flowchart } from '../../../server/src/graph';
import { openRowsOf, type Scene, type SceneNode } from './scene';
import { noteOf } from './shape';

/** What is on screen, folds and tables too, as a block for Markdown. */
export function mermaidOf({ byKey, edges }: Scene): string {
  const lines = flowchart(
    [...byKey.values()].map((node) => ({
      id: node.key,
      parent: node.parent?.key,
      label: [node.name, noteOf(node), ...columnsOf(node)].filter(Boolean),
      shape: node.type,
    })),
    edges.map(({ from, to, kind }) => ({ from: from.key, to: to.key, isData: kind === 'data' || kind === 'table' })),
  );
  return ['```mermaid', ...lines, '```', ''].join('\n');
}

function columnsOf(node: SceneNode): string[] {
  const open = openRowsOf(node);
  return [...(open?.rows.map(({ name }) => name) ?? []), open?.more ? '…' : ''];
}
