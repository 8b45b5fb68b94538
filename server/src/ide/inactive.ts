import type { Span } from '../base';
import { type Body, type Expression, type Node, walk } from '../jinja';
import { type Snapshot, traceOf } from './snapshot';

/** The arms and loop bodies that the run context doesn't take. A choice that we can't preview dims nothing. */
export function inactiveSpans(snapshot: Snapshot, file: string): Span[] {
  const { values, entered, problems } = traceOf(snapshot, file);
  const spans: Span[] = [];
  walk(snapshot.pipeline.template(file)?.body ?? [], (node) => {
    const { chooser, bodies } = choiceOf(node);
    const isInDoubt = bodies.some(({ tag }) =>
      problems.some(({ span }) => tag.start <= span.start && span.start < tag.end),
    );
    if (!chooser || !values.has(chooser) || isInDoubt) return;
    for (const body of bodies) if (!entered.has(body)) spans.push(body.span);
  });
  return spans.filter(({ start, end }) => start < end);
}

function choiceOf(node: Node): { chooser?: Expression; bodies: Body[] } {
  if (node.kind === 'if') return { chooser: node.branches[0]?.test, bodies: node.branches.map(({ body }) => body) };
  if (node.kind !== 'for') return { bodies: [] };
  return { chooser: node.iterable, bodies: node.otherwise ? [node.body, node.otherwise] : [node.body] };
}
