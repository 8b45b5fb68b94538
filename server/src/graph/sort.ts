import { type Hop, type Link, linksAt } from './link';

interface Sorted {
  order: string[];
  /** The links on the longest path to each task, if there is no cycle. */
  depths: Map<string, number>;
  cycles: Hop[][];
}

/** Every task, each after its upstream tasks as far as cycles allow. */
export function sortTasks(
  ids: string[],
  links: Link[],
  incoming = linksAt(links, 'to'),
  outgoing = linksAt(links, 'from'),
): Sorted {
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

  const cycles: Hop[][] = [];
  for (const id of sorted.size < ids.length ? ids : []) {
    while (!sorted.has(id)) {
      const cycle = cycleBehind(id, incoming, sorted);
      if (cycle.length) cycles.push(cycle);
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
