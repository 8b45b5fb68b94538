// Which tasks lead to which.
import { once, weaklyMemoized } from '../base';
import type { Graph } from './graph';
import type { Hop, Link } from './link';
import { TaskSet } from './task-set';

export type Precedes = (earlier: string, later: string) => boolean;

/** Of this many tasks it is cheaper to ask one by one than to work out what follows every task. */
const HANDFUL = 32;

/** The paths of a graph, counting only the links into tasks that `passes` accepts. */
export class Reach {
  private readonly ancestors = once(() => this.gather('from'));
  private readonly descendants = once(() => this.gather('to'));

  constructor(
    readonly graph: Graph,
    private readonly passes: (id: string) => boolean = () => true,
  ) {}

  readonly precedes: Precedes = (earlier, later) => this.before(later).has(this.graph.indexOf(earlier));

  before(id: string): TaskSet {
    return this.ancestors().get(id) ?? TaskSet.EMPTY;
  }

  /** Those of `among` that a path leads to from this task. */
  after(id: string, among: TaskSet): TaskSet {
    if (among.isEmpty || !this.graph.outgoing().has(id)) return TaskSet.EMPTY;
    const few = this.graph.idsIn(among, HANDFUL);
    if (few.length === HANDFUL) return among.within(this.descendants().get(id) ?? TaskSet.EMPTY);
    return this.graph.setOf(few.filter((other) => this.precedes(id, other)));
  }

  /** Those of `among` that come neither before this task nor after it. */
  beside(id: string, among: TaskSet): TaskSet {
    const notBefore = among.isEmpty ? among : among.without(this.before(id));
    return notBefore.without(this.after(id, notBefore));
  }

  /** For each task, all that lies on one side of it. The tasks of one link share a set, so two large groups cost one pass over each. */
  private gather(far: 'from' | 'to'): Map<string, TaskSet> {
    const { graph, passes } = this;
    const found = new Map<string, TaskSet>();
    if (!graph.links.length) return found;
    const isUpstream = far === 'from';
    const linksOf = isUpstream ? graph.incoming() : graph.outgoing();
    const shared = new Map<Link, TaskSet>();
    const add = (link: Link, indexes: number[], sets: TaskSet[]): void => {
      for (const id of link[far].tasks) {
        if (!isUpstream && !passes(id)) continue;
        indexes.push(graph.indexOf(id));
        const further = found.get(id);
        if (further) sets.push(further);
      }
    };
    const sharedBy = (link: Link): TaskSet => {
      if (!shared.has(link)) {
        const indexes: number[] = [];
        const sets: TaskSet[] = [];
        add(link, indexes, sets);
        shared.set(link, TaskSet.of(indexes, sets));
      }
      return shared.get(link) ?? TaskSet.EMPTY;
    };
    const { order } = graph.sorted();
    for (const id of isUpstream ? order : order.toReversed()) {
      const links = isUpstream && !passes(id) ? undefined : linksOf.get(id);
      if (!links) continue;
      const indexes: number[] = [];
      const sets: TaskSet[] = [];
      for (const link of links) {
        if ((isUpstream ? link.to : link.from).tasks.length > 1) sets.push(sharedBy(link));
        else add(link, indexes, sets);
      }
      found.set(id, TaskSet.of(indexes, sets));
    }
    return found;
  }
}

export const reachOf = weaklyMemoized((graph: Graph) => new Reach(graph));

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
export function strongComponents(graph: Graph): (id: string) => unknown {
  type Node = string | Link;
  const [incoming, outgoing] = [graph.incoming(), graph.outgoing()];
  const after = (node: Node): Node[] => (typeof node === 'string' ? (outgoing.get(node) ?? []) : node.to.tasks);
  const before = (node: Node): Node[] => (typeof node === 'string' ? (incoming.get(node) ?? []) : node.from.tasks);

  const finished: Node[] = [];
  const seen = new Set<Node>();
  const stack: [Node | undefined, Iterator<Node>][] = [[undefined, graph.ids.values()]];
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
