// A DAG's edges as a few lines of `flow`, which give just those edges.
import { append, groupBy } from '../../base';

export interface Edge {
  from: string;
  to: string;
}

/** A group with every task below it. */
export interface FlowGroup {
  id: string;
  tasks: string[];
}

/** Every one of the first runs before every one of the second. */
type Step = [before: string[], after: string[]];

/** `ids` are in the order in which a reader expects them. No way is the shortest for every graph, so three are tried. */
export function flowLines(ids: string[], edges: Edge[], groups: FlowGroup[]): string[] {
  const position = new Map(ids.map((id, index) => [id, index]));
  const byPosition = (a: string, b: string): number => (position.get(a) ?? 0) - (position.get(b) ?? 0);
  const upstream = new Map<string, string[]>();
  const downstream = new Map<string, string[]>();
  for (const { from, to } of edges.toSorted((a, b) => byPosition(a.from, b.from) || byPosition(a.to, b.to))) {
    append(upstream, to, from);
    append(downstream, from, to);
  }
  const up = (id: string): string[] => upstream.get(id) ?? [];
  const down = (id: string): string[] => downstream.get(id) ?? [];
  const alike = (keyOf: (id: string) => string) => [...groupBy(ids, keyOf).values()];

  const twins = alike((id) => `${up(id)}>${down(id)}`);
  const twinsOf = new Map(twins.flatMap((all) => all.map((id): [string, string[]] => [id, all])));
  const ways: Step[][] = [
    twins.flatMap((all) => [...new Set(down(all[0]).map((id) => twinsOf.get(id) ?? []))].map((to): Step => [all, to])),
    alike((id) => `${up(id)}`).map((all) => [up(all[0]), all]),
    alike((id) => `${down(id)}`).map((all) => [all, down(all[0])]),
  ];
  const [asLeaves, asRoots] = [groupNamer(groups, down), groupNamer(groups, up)];
  const written = ways.map((steps) =>
    chained(
      steps
        .filter(([before, after]) => before.length && after.length)
        .map(([before, after]) => [operand(asLeaves(before, after)), operand(asRoots(after, before))]),
    ),
  );
  return written.reduce((best, lines) => (lengthOf(lines) < lengthOf(best) ? lines : best));
}

/** A line costs its reader about as much as a short name does. */
function lengthOf(lines: string[]): number {
  return lines.reduce((sum, line) => sum + line.length + 12, 0);
}

function operand(names: string[]): string {
  return names.length === 1 ? names.join() : `[${names.join(', ')}]`;
}

/** Puts a group in place of its ends: those of its tasks that have no `neighbours` in it. */
function groupNamer(groups: FlowGroup[], neighbours: (id: string) => string[]) {
  const ended = groups
    .filter(({ tasks }) => tasks.length > 1)
    .map(({ id, tasks }) => {
      const members = new Set(tasks);
      return { id, members, ends: tasks.filter((task) => !neighbours(task).some((other) => members.has(other))) };
    })
    .sort((a, b) => b.members.size - a.members.size);
  const byFirstEnd = groupBy(ended, ({ ends }) => ends[0]);
  return (side: string[], otherSide: string[]): string[] => {
    const rest = new Set(side);
    const named = new Map<string, string>();
    const candidates = side.flatMap((task) => byFirstEnd.get(task) ?? []);
    for (const { id, members, ends } of candidates.sort((a, b) => b.members.size - a.members.size)) {
      if (!ends.every((task) => rest.has(task)) || otherSide.some((task) => members.has(task))) continue;
      for (const task of ends) rest.delete(task);
      named.set(ends[0] ?? '', id);
    }
    return side.flatMap((task) => (rest.has(task) ? task : (named.get(task) ?? [])));
  };
}

/** A line starts only where no other can lead, which makes the fewest. */
function chained(steps: [string, string][]): string[] {
  const onward = new Map<string, string[]>();
  const arriving = new Map<string, number>();
  for (const [before, after] of steps) {
    append(onward, before, after);
    arriving.set(after, (arriving.get(after) ?? 0) + 1);
  }
  const lines: string[] = [];
  const walkFrom = (start: string): void => {
    const line = [start];
    for (let next = onward.get(start)?.shift(); next !== undefined; next = onward.get(next)?.shift()) {
      arriving.set(next, (arriving.get(next) ?? 0) - 1);
      line.push(next);
    }
    lines.push(line.join(' >> '));
  };
  for (const [start, rest] of onward) while (rest.length > (arriving.get(start) ?? 0)) walkFrom(start);
  // Groups can lead to each other in a circle where their tasks don't.
  for (const [start, rest] of onward) while (rest.length > 0) walkFrom(start);
  return lines;
}
