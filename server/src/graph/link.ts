import { append } from '../base';
import type { Place } from '../catalog';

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

export interface Reason {
  at: Place;
  kind: 'written' | 'numbered' | 'data';
  text: string;
}

/** For each task, the links that leave it (`from`) or reach it (`to`). */
export function linksAt<L extends Link>(links: L[], side: 'from' | 'to'): Map<string, L[]> {
  const found = new Map<string, L[]>();
  for (const link of links) for (const id of (side === 'from' ? link.from : link.to).tasks) append(found, id, link);
  return found;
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
