// A view in parts, and put together again.
import type { PipelineView, ViewPart } from './protocol';

const PART = 1000;
const LISTS = ['tasks', 'edges', 'tables'] as const;

/** The last is the rest of the view. */
export function inParts(view: PipelineView): [...ViewPart[], PipelineView] {
  const count = Math.max(1, ...LISTS.map((list) => Math.ceil(view[list].length / PART)));
  const partAt = (index: number): ViewPart => {
    const slice = <Item>(items: Item[]): Item[] => items.slice(index * PART, (index + 1) * PART);
    return { path: view.path, tasks: slice(view.tasks), edges: slice(view.edges), tables: slice(view.tables) };
  };
  return [...Array.from({ length: count - 1 }, (_, index) => partAt(index)), { ...view, ...partAt(count - 1) }];
}

/** `parts` are those that came since the last view. */
export function wholeView(parts: ViewPart[], rest: PipelineView): PipelineView {
  const all = [...parts.filter(({ path }) => path === rest.path), rest];
  return {
    ...rest,
    tasks: all.flatMap(({ tasks }) => tasks),
    edges: all.flatMap(({ edges }) => edges),
    tables: all.flatMap(({ tables }) => tables),
  };
}
