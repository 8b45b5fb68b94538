// A view in parts that hold only what is new in it, and put together again.
import { once, same } from '../base';
import type { EdgeView, ListChange, PipelineView, ViewEnd, ViewPart } from './protocol';

/** How many changes of each list a part has. An answer may wait for one to be passed on. */
const PART = 250;

/** The last is the rest of the view. */
export function inParts(view: PipelineView, earlier?: PipelineView): [...ViewPart[], ViewEnd] {
  const tasks = changesOf(view.tasks, earlier?.tasks, ({ id }) => id);
  const edges = changesOf(view.edges, earlier?.edges, ({ from, to }: EdgeView) => `${from[0]} ${to[0]}`);
  const tables = changesOf(view.tables, earlier?.tables, ({ label }) => label);
  const last = Math.max(1, ...[tasks, edges, tables].map(({ length }) => Math.ceil(length / PART))) - 1;
  const partAt = (index: number): ViewPart => {
    const cut = <Item>(list: Item[]): Item[] => list.slice(index * PART, (index + 1) * PART);
    return { path: view.path, tasks: cut(tasks), edges: cut(edges), tables: cut(tables) };
  };
  return [...Array.from({ length: last }, (_, index) => partAt(index)), { ...view, ...partAt(last) }];
}

/** `parts` are those that came since the `earlier` view. */
export function wholeView(parts: ViewPart[], end: ViewEnd, earlier?: PipelineView): PipelineView {
  const all: ViewPart[] = [...parts.filter(({ path }) => path === end.path), end];
  const whole = <Item>(changesIn: (part: ViewPart) => ListChange<Item>[], before: Item[] = []): Item[] =>
    all.flatMap(changesIn).flatMap((change) => (Array.isArray(change) ? before.slice(...change) : [change]));
  return {
    ...end,
    tasks: whole(({ tasks }) => tasks, earlier?.tasks),
    edges: whole(({ edges }) => edges, earlier?.edges),
    tables: whole(({ tables }) => tables, earlier?.tables),
  };
}

/** A key only says where to look for an item, so two may have the same. */
function changesOf<Item>(items: Item[], earlier: Item[] = [], keyOf: (item: Item) => string): ListChange<Item>[] {
  const places = once(() => new Map(earlier.map((item, at) => [keyOf(item), at])));
  const changes: ListChange<Item>[] = [];
  let kept: [start: number, end: number] | undefined;
  for (const item of items) {
    if (kept && same(earlier[kept[1]], item)) {
      kept[1]++;
      continue;
    }
    const at = places().get(keyOf(item));
    kept = at !== undefined && same(earlier[at], item) ? [at, at + 1] : undefined;
    changes.push(kept ?? item);
  }
  return changes;
}
