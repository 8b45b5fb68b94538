// Questions about the links between tasks.
import { diagnostic } from './diagnostic';
import type { Diagnostic, Link, Pipeline, Reason } from './model';

/** For each task, the links that leave it (`from`) or reach it (`to`). */
export function linksAt<L extends Link>(links: L[], side: 'from' | 'to'): Map<string, L[]> {
  const found = new Map<string, L[]>();
  for (const link of links) {
    for (const id of link[side].tasks) if (!found.get(id)?.push(link)) found.set(id, [link]);
  }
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

/** Every task, each after its upstream tasks as far as cycles allow, and an error for each cycle. */
export function sortTasks(ids: string[], links: Link[]): { order: string[]; cycles: Diagnostic[] } {
  const [incoming, outgoing] = [linksAt(links, 'to'), linksAt(links, 'from')];
  const unmetLinks = new Map(ids.map((id) => [id, incoming.get(id)?.length ?? 0]));
  const unmetSources = new Map(links.map((link) => [link, link.from.tasks.length]));
  const countDown = <Key>(counts: Map<Key, number>, key: Key): boolean =>
    counts.set(key, (counts.get(key) ?? 0) - 1).get(key) === 0;
  const sorted = new Set<string>();
  const release = (ready: string[]): void => {
    for (const id of ready) {
      if (sorted.has(id)) continue;
      sorted.add(id);
      for (const link of outgoing.get(id) ?? []) {
        if (!countDown(unmetSources, link)) continue;
        for (const target of link.to.tasks) if (countDown(unmetLinks, target)) ready.push(target);
      }
    }
  };
  release(ids.filter((id) => !unmetLinks.get(id)));

  const cycles: Diagnostic[] = [];
  for (const id of ids) {
    while (!sorted.has(id)) {
      const cycle = cycleBehind(id, incoming, sorted);
      cycles.push(...cycleError(cycle));
      release([...cycle.map((step) => step.to), ...(cycle.length ? [] : [id])]);
    }
  }
  return { order: [...sorted], cycles };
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
function cycleBehind(start: string, incoming: Map<string, Link[]>, sorted: Set<string>): Hop[] {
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
