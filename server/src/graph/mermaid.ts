// Mermaid's text for a graph. The command and the graph view both write it.

export interface ChartNode {
  id: string;
  /** The id of its group. */
  parent?: string;
  /** One item a line. */
  label: string[];
  shape?: 'group' | keyof typeof BRACKETS;
}

export interface ChartEdge {
  from: string;
  to: string;
  isData: boolean;
}

const BRACKETS = { task: ['[', ']'], folded: ['[[', ']]'], table: ['[(', ')]'], junction: ['((', '))'] };

export function flowchart(nodes: ChartNode[], edges: ChartEdge[]): string[] {
  // Mermaid reads words such as `end` as its own, so nodes go by number.
  const names = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const linesIn = (group?: string): string[] =>
    nodes
      .filter(({ parent }) => parent === group)
      .flatMap(({ id, label, shape = 'task' }) => {
        const text = `"${label.map(escaped).join('<br>') || ' '}"`;
        if (shape === 'group') return [`subgraph ${names.get(id)} [${text}]`, ...linesIn(id), 'end'];
        return [names.get(id) + BRACKETS[shape].join(text)];
      })
      .map((line) => `  ${line}`);
  return [
    'flowchart LR',
    ...linesIn(),
    ...edges.map(({ from, to, isData }) => `  ${names.get(from)} ${isData ? '-.->' : '-->'} ${names.get(to)}`),
  ];
}

/** A label is read as HTML and Markdown. An underscore is safe only inside a word. */
function escaped(text: string): string {
  return text.replace(/[^\p{L}\p{N} ._\u2026-]|(?<![\p{L}\p{N}_])_/gu, (character) => `#${character.codePointAt(0)};`);
}
