// Which tasks lead to which.
import { type Hop, linksAt, sortTasks } from './graph';
import type { Link } from './model';

export type Precedes = (earlier: string, later: string) => boolean;

/** Whether a path leads from one task to another, counting only the links into tasks that `passes` accepts. */
export function reachability(ids: string[], links: Link[], passes: (id: string) => boolean = () => true): Precedes {
  const position = new Map(ids.map((id, index) => [id, index]));
  const incoming = linksAt(links, 'to');
  // A bit for each task. The tasks behind one link share its set, so two large groups cost one pass over each.
  const ancestors = new Map<string, Uint32Array>();
  const behindGroups = new Map<Link, Uint32Array>();
  const gather = (into: Uint32Array, sources: string[]): Uint32Array => {
    for (const source of sources) {
      const index = position.get(source) ?? 0;
      into[index >>> 5] = (into[index >>> 5] ?? 0) | (1 << index);
      unite(into, ancestors.get(source));
    }
    return into;
  };
  const empty = (): Uint32Array => new Uint32Array((ids.length + 31) >>> 5);
  for (const id of sortTasks(ids, links).order) {
    const own = passes(id) ? incoming.get(id) : undefined;
    if (!own) continue;
    const bits = empty();
    for (const link of own) {
      if (link.to.tasks.length > 1 && !behindGroups.has(link)) behindGroups.set(link, gather(empty(), link.from.tasks));
      if (behindGroups.has(link)) unite(bits, behindGroups.get(link));
      else gather(bits, link.from.tasks);
    }
    ancestors.set(id, bits);
  }
  return (earlier, later) => {
    const index = position.get(earlier) ?? 0;
    return ((ancestors.get(later)?.[index >>> 5] ?? 0) & (1 << index)) !== 0;
  };
}

/** A shortest path from any of `sources` to any of `targets`. */
export function pathBetween(outgoing: Map<string, Link[]>, sources: string[], targets: string[]): Hop[] | undefined {
  const arrivals = new Map<string, Hop | undefined>(sources.map((id) => [id, undefined]));
  const wanted = new Set(targets);
  const followed = new Set<Link>();
  for (const from of arrivals.keys()) {
    if (wanted.has(from) && arrivals.get(from)) {
      const path: Hop[] = [];
      for (let hop = arrivals.get(from); hop; hop = arrivals.get(hop.from)) path.push(hop);
      return path.reverse();
    }
    for (const link of outgoing.get(from) ?? []) {
      if (followed.has(link)) continue;
      followed.add(link);
      for (const to of link.to.tasks) if (!arrivals.has(to)) arrivals.set(to, { from, to, link });
    }
  }
  return undefined;
}

/** Gives the same value for tasks that can each reach the other. */
export function strongComponents(ids: string[], links: Link[]): (id: string) => unknown {
  type Node = string | Link;
  const [incoming, outgoing] = [linksAt(links, 'to'), linksAt(links, 'from')];
  const after = (node: Node): Node[] => (typeof node === 'string' ? (outgoing.get(node) ?? []) : node.to.tasks);
  const before = (node: Node): Node[] => (typeof node === 'string' ? (incoming.get(node) ?? []) : node.from.tasks);

  const finished: Node[] = [];
  const seen = new Set<Node>();
  const stack: [Node | undefined, Iterator<Node>][] = [[undefined, ids.values()]];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top[1].next();
    if (next.done) {
      stack.pop();
      if (top[0] !== undefined) finished.push(top[0]);
    } else if (!seen.has(next.value)) {
      seen.add(next.value);
      stack.push([next.value, after(next.value).values()]);
    }
  }

  const components = new Map<Node, Node>();
  for (const root of finished.reverse()) {
    const waiting = [root];
    for (const node of waiting) {
      if (components.has(node)) continue;
      components.set(node, root);
      for (const other of before(node)) waiting.push(other);
    }
  }
  return (id) => components.get(id);
}

function unite(into: Uint32Array, other: Uint32Array | undefined): void {
  for (let word = 0; other && word < into.length; word++) into[word] = (into[word] ?? 0) | (other[word] ?? 0);
}
