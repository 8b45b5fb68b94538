// Importing a library of macros is not calling all of them.

import { append, type FileSpan, lastIndexAtOrBefore, type Span, weaklyMemoized } from '../base';
import { children, type Node, type Template, walk } from '../jinja';

/** A template's top level, or a macro in it, without the macros inside. */
interface Part {
  name: string;
  span: Span;
  inner: Part[];
  names: Set<string>;
}

/** For the templates of one task: whether a place lies outside every macro that none of them names. */
export function reachableIn(
  files: string[],
  templateAt: (file: string) => Template | undefined,
): (at: FileSpan) => boolean {
  const tops = new Map<string, Part>();
  for (const file of files) {
    const template = templateAt(file);
    if (template) tops.set(file, outlineOf(template));
  }
  const reached = new Set(tops.values());
  const named = new Set<string>();
  const unnamed = new Map<string, Part[]>();
  for (const { names, inner } of reached) {
    for (const name of names) {
      if (named.has(name)) continue;
      named.add(name);
      for (const part of unnamed.get(name) ?? []) reached.add(part);
    }
    for (const part of inner) {
      if (named.has(part.name)) reached.add(part);
      else append(unnamed, part.name, part);
    }
  }
  return ({ file, span }) => {
    const top = tops.get(file);
    return !top || reached.has(partAt(top, span.start));
  };
}

const outlineOf = weaklyMemoized((template: Template) => partOf('', { start: 0, end: Infinity }, template.body));

function partOf(name: string, span: Span, nodes: Node[]): Part {
  const part: Part = { name, span, inner: [], names: new Set() };
  walk(nodes, (node) => {
    if (node.kind === 'macro') part.inner.push(partOf(node.name.name, node.span, children(node)));
    for (const used of namesIn(node)) part.names.add(used);
    return node.kind !== 'macro';
  });
  return part;
}

function partAt(part: Part, offset: number): Part {
  const inner = part.inner[lastIndexAtOrBefore(part.inner, offset - 1, ({ span }) => span.start)];
  return inner && offset < inner.span.end ? partAt(inner, offset) : part;
}

function namesIn(node: Node): string[] {
  if (node.kind === 'name') return [node.name];
  if (node.kind === 'attribute') return [node.name.name];
  if (node.kind === 'string') return [node.value];
  return node.kind === 'from' ? node.names.flatMap(({ name, alias }) => (alias ? name.name : [])) : [];
}
