// The branches of a template differ in a few statements, so only those are scanned again.

import type { Span } from '../../base';
import { type Rest, scanPart } from './scan';
import type { Script } from './script';

type Finding = Script[keyof Script][number];

/** What `scan` gives for each text. */
export function scanVariants([base = '', ...others]: string[]): Script[] {
  const rests: Rest[] = [];
  const script = scanPart(base, undefined, base.length, others.length ? rests : undefined);
  return [script, ...others.map((sql) => rescan(base, script, rests, sql))];
}

function rescan(base: string, script: Script, rests: Rest[], sql: string): Script {
  const shift = sql.length - base.length;
  const isKept = (start: number, end: number, by: number): boolean =>
    base.slice(start, end) === sql.slice(start + by, end + by);
  let from: Rest | undefined;
  for (const rest of rests) {
    if (!isKept(from?.at ?? 0, rest.at + 1, 0)) break;
    from = rest;
  }
  let to: Rest | undefined;
  for (const rest of rests.toReversed()) {
    const overlaps = Math.min(rest.at, rest.at + shift) <= (from?.at ?? 0);
    if (overlaps || !isKept(rest.at, to?.at ?? base.length, shift)) break;
    to = rest;
  }
  const start = from?.at ?? 0;
  if (to) {
    const met: Rest[] = [];
    const between = scanPart(sql, from, to.at + shift + 1, met);
    const last = met.at(-1);
    // Otherwise what differs has left something open, which changes all that follows.
    if (last?.at === to.at + shift && last.database === to.database)
      return spliced(script, { start, end: to.at }, between, shift);
  }
  return spliced(script, { start, end: base.length }, scanPart(sql, from, sql.length), shift);
}

/** The script with `between` in place of what starts in `gap`. What follows is copied, and moves by `shift`. */
function spliced(script: Script, gap: Span, between: Script, shift: number): Script {
  const moved = ({ start, end }: Span): Span => ({ start: start + shift, end: end + shift });
  const copies = new Map<Finding, Finding>();
  const copyOf = <Found extends Finding>(found: Found): Found => copies.get(found) as Found;
  const splice = <Found extends Finding>(all: Found[], inserted: Found[]): Found[] => {
    if (!all.length) return inserted;
    const result = all.filter(({ span }) => span.start < gap.start);
    for (const found of inserted) result.push(found);
    for (const found of all) {
      if (found.span.start <= gap.end) continue;
      const copy = { ...found };
      copy.span = moved(found.span);
      copies.set(found, copy);
      result.push(copy);
    }
    return result;
  };
  const result = {
    effects: splice(script.effects, between.effects),
    dynamic: splice(script.dynamic, between.dynamic),
    silentCatches: splice(script.silentCatches, between.silentCatches),
    raises: splice(script.raises, between.raises),
  };
  for (const copy of copies.values()) {
    copy.body &&= copyOf(copy.body);
    if ('calls' in copy) copy.calls = copy.calls.map(copyOf);
    else if ('statement' in copy) {
      copy.statement = moved(copy.statement);
      copy.target &&= copyOf(copy.target);
    }
  }
  return result;
}
