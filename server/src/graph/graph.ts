// Questions about the links between tasks.
import { append, type Diagnostic, diagnostic, type FileSpan, groupBy, listed, memoized, once } from '../base';
import type { Pipeline } from '../project';
import { TaskSet } from './task-set';

/** Links, and the indexes that passes over them share. Each is made when it is first asked for. */
export class Graph {
  readonly incoming = once(() => linksAt(this.links, 'to'));
  readonly outgoing = once(() => linksAt(this.links, 'from'));
  readonly sorted = once(() => sort(this));

  constructor(
    readonly ids: string[],
    readonly links: Link[],
    private readonly indexes = once(() => new Map(ids.map((id, index) => [id, index]))),
  ) {}

  /** The same tasks with other links. Its sets can be mixed with those of this graph. */
  with(links: Link[]): Graph {
    return new Graph(this.ids, links, this.indexes);
  }

  indexOf(id: string): number {
    return this.indexes().get(id) ?? 0;
  }

  setOf(ids: Iterable<string>, others?: TaskSet[]): TaskSet {
    const indexes: number[] = [];
    for (const id of ids) indexes.push(this.indexOf(id));
    return TaskSet.of(indexes, others);
  }

  /** In the order of `ids`. */
  idsIn(set: TaskSet, most?: number): string[] {
    return set.indexes(most).map((index) => this.ids[index] ?? '');
  }

  /** Gives the tasks that one is related to, where `areRelated` is the same for all the tasks of one kind. */
  relatedByKind(
    kindOf: (id: string) => string,
    areRelated: (a: string, b: string) => boolean,
  ): (id: string) => TaskSet {
    const kinds = once(() => groupBy(this.ids, kindOf));
    const setOfKind = memoized((ids: string[]) => this.setOf(ids));
    const relatedTo = memoized((kind: string) => {
      const [one = ''] = kinds().get(kind) ?? [];
      return TaskSet.of([], [...kinds().values()].filter(([other]) => areRelated(one, other)).map(setOfKind));
    });
    return (id) => relatedTo(kindOf(id));
  }

  /** For a message. */
  listed(set: TaskSet): string {
    return listed(this.idsIn(set, 4), 'and', set.size);
  }
}

const graphs = new WeakMap<Link[], Graph>();

export function graphOf({ tasks, links }: Pick<Pipeline, 'tasks' | 'links'>): Graph {
  const graph = graphs.get(links) ?? new Graph([...tasks.keys()], links);
  graphs.set(links, graph);
  return graph;
}

/** For each task, the links that leave it (`from`) or reach it (`to`). */
export function linksAt<L extends Link>(links: L[], side: 'from' | 'to'): Map<string, L[]> {
  const found = new Map<string, L[]>();
  for (const link of links) for (const id of (side === 'from' ? link.from : link.to).tasks) append(found, id, link);
  return found;
}

/** Every task's direct upstream tasks, with the reasons for each. Between two large groups this is large too. */
export function upstreamReasons({ tasks, links }: Pipeline): Map<string, Map<string, Reason[]>> {
  const incoming = linksAt(links, 'to');
  return new Map(
    [...tasks.keys()].map((id) => {
      const upstream = new Map<string, Reason[]>();
      for (const { from, reasons } of incoming.get(id) ?? []) {
        for (const source of from.tasks) upstream.set(source, upstream.get(source)?.concat(reasons) ?? reasons);
      }
      return [id, upstream];
    }),
  );
}

export function upstreamIds(pipeline: Pipeline): Map<string, string[]> {
  return new Map([...upstreamReasons(pipeline)].map(([id, upstream]) => [id, [...upstream.keys()].sort()]));
}

interface Sorted {
  order: string[];
  /** The links on the longest path to each task, if there is no cycle. */
  depths: Map<string, number>;
  cycles: Diagnostic[];
}

/** Every task, each after its upstream tasks as far as cycles allow, and an error for each cycle. */
export function sortTasks(ids: string[], links: Link[]): Sorted {
  return sort(new Graph(ids, links));
}

function sort(graph: Graph): Sorted {
  const { ids } = graph;
  const [incoming, outgoing] = [graph.incoming(), graph.outgoing()];
  const isLastLink = countdown<string>((id) => incoming.get(id)?.length ?? 0);
  const isLastSource = countdown<Link>((link) => link.from.tasks.length);
  const sorted = new Map<string, number>();
  const release = (first: string[]): void => {
    for (let ready = first, depth = 0; ready.length; depth++) {
      const next: string[] = [];
      for (const id of ready) {
        if (sorted.has(id)) continue;
        sorted.set(id, depth);
        for (const link of outgoing.get(id) ?? []) {
          if (link.from.tasks.length > 1 && !isLastSource(link)) continue;
          for (const target of link.to.tasks) if (isLastLink(target)) next.push(target);
        }
      }
      ready = next;
    }
  };
  release(ids.filter((id) => !incoming.has(id)));

  const cycles: Diagnostic[] = [];
  for (const id of sorted.size < ids.length ? ids : []) {
    while (!sorted.has(id)) {
      const cycle = cycleBehind(id, incoming, sorted);
      cycles.push(...cycleError(cycle));
      release(cycle.length ? cycle.map((step) => step.to) : [id]);
    }
  }
  return { order: [...sorted.keys()], depths: sorted, cycles };
}

/** True when a key has come as many times as it was expected. */
function countdown<Key>(expected: (key: Key) => number): (key: Key) => boolean {
  const left = new Map<Key, number>();
  return (key) => {
    const count = left.get(key) ?? expected(key);
    if (count > 1) left.set(key, count - 1);
    return count === 1;
  };
}

/** One edge of a link. */
export interface Hop {
  from: string;
  to: string;
  link: Link;
}

/** An indented line for each, to end a message with. */
export function describeHops(hops: Hop[]): string {
  return hops
    .map(({ from, to, link }) => `\n  ${from} → ${to}: ${link.reasons.map(({ text }) => text).join('; ')}`)
    .join('');
}

/** A task that can't be sorted waits for another such task, so walking upstream must come round. */
function cycleBehind(start: string, incoming: Map<string, Link[]>, sorted: Map<string, number>): Hop[] {
  const walked = new Map<string, Hop>();
  let to = start;
  while (!walked.has(to)) {
    const link = incoming.get(to)?.find(({ from }) => from.tasks.some((id) => !sorted.has(id)));
    const from = link?.from.tasks.find((id) => !sorted.has(id));
    if (!link || from === undefined) return [];
    walked.set(to, { from, to, link });
    to = from;
  }
  return [...walked.values()].slice([...walked.keys()].indexOf(to)).reverse();
}

function cycleError(cycle: Hop[]): Diagnostic[] {
  const reasons = cycle.flatMap(({ link }) => link.reasons);
  // Numbers alone make no cycle, so a written edge is the one to look at.
  const culprit = reasons.find(({ kind }) => kind === 'written') ?? reasons[0];
  return culprit
    ? [
        diagnostic(
          'cycle',
          culprit,
          `These tasks wait for each other in a cycle. Remove one edge:${describeHops(cycle)}`,
        ),
      ]
    : [];
}

/** Every task of `from` runs before every task of `to`, so an edge between two large groups stays one link. */
export interface Link {
  from: LinkEnd;
  to: LinkEnd;
  reasons: Reason[];
}

export interface LinkEnd {
  tasks: string[];
  /** Set when `tasks` are exactly this group's leaves (in `from`) or roots (in `to`). */
  group?: string;
}

export interface Reason extends FileSpan {
  kind: 'written' | 'numbered' | 'data';
  text: string;
}
