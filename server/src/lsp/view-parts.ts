// A view in parts, and put together again.
import type { PipelineView, ViewPart } from './protocol';

/** How many items of each list a part has. */
const PART = 1000;

type List = Exclude<keyof ViewPart, 'path'>;

/** The last is the rest of the view. A part leaves out a list where the `earlier` view had the very same items. */
export function inParts(view: PipelineView, earlier?: PipelineView): [...ViewPart[], PipelineView] {
  const { path, tasks, edges, tables } = view;
  const last = Math.max(1, ...[tasks, edges, tables].map(({ length }) => Math.ceil(length / PART))) - 1;
  const news = <Name extends List>(list: Name, index: number): PipelineView[Name] | undefined => {
    const [items, before] = [partOf(view, list, index), earlier && partOf(earlier, list, index)];
    return before?.length === items.length && items.every((item, at) => item === before[at]) ? undefined : items;
  };
  const parts = Array.from({ length: last }, (_, index) => ({
    path,
    tasks: news('tasks', index),
    edges: news('edges', index),
    tables: news('tables', index),
  }));
  const rest = <Name extends List>(list: Name) => partOf(view, list, last);
  return [...parts, { ...view, tasks: rest('tasks'), edges: rest('edges'), tables: rest('tables') }];
}

/** `parts` are those that came since the `earlier` view. */
export function wholeView(parts: ViewPart[], rest: PipelineView, earlier?: PipelineView): PipelineView {
  const all: ViewPart[] = [...parts.filter(({ path }) => path === rest.path), rest];
  const whole = <Name extends List>(list: Name) =>
    all.flatMap<unknown>(
      (part, index) => part[list] ?? (earlier ? partOf(earlier, list, index) : []),
    ) as PipelineView[Name];
  return { ...rest, tasks: whole('tasks'), edges: whole('edges'), tables: whole('tables') };
}

function partOf<Name extends List>(view: PipelineView, list: Name, index: number): PipelineView[Name] {
  return view[list].slice(index * PART, (index + 1) * PART) as PipelineView[Name];
}
