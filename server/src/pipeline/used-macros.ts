// Importing a library of macros is not calling all of them.
import type { FileSpan, Node, Template } from '../jinja';
import { factsOf } from './facts';

/** For the templates of one task: whether a place lies outside every macro that none of them names. */
export function reachableIn(
  files: string[],
  templateAt: (file: string) => Template | undefined,
): (at: FileSpan) => boolean {
  const nodes = files.flatMap((file) => {
    const template = templateAt(file);
    return template ? factsOf(template).nodes.map((node) => ({ file, node })) : [];
  });
  const unused = new Set(nodes.filter(({ node }) => node.kind === 'macro'));
  const isReached = (file: string, offset: number): boolean =>
    ![...unused].some((macro) => macro.file === file && macro.node.span.start < offset && offset < macro.node.span.end);
  for (let count = Infinity; unused.size < count; ) {
    count = unused.size;
    const named = new Set(
      nodes.filter(({ file, node }) => isReached(file, node.span.start)).flatMap(({ node }) => namesIn(node)),
    );
    for (const macro of unused)
      if (macro.node.kind === 'macro' && named.has(macro.node.name.name)) unused.delete(macro);
  }
  return ({ file, span }) => isReached(file, span.start);
}

function namesIn(node: Node): string[] {
  if (node.kind === 'name') return [node.name];
  if (node.kind === 'attribute') return [node.name.name];
  if (node.kind === 'string') return [node.value];
  return node.kind === 'from' ? node.names.flatMap(({ name, alias }) => (alias ? name.name : [])) : [];
}
