// The branches of a template differ in a few statements, so only those are scanned again.
import { type Rest, scanPart } from './scan';
import type { Creation, Effect, Script, Span } from './script';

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
  const before = partOf(script, ({ start }) => from !== undefined && start < from.at);
  if (to) {
    const met: Rest[] = [];
    const between = scanPart(sql, from, to.at + shift + 1, met);
    const last = met.at(-1);
    // Otherwise what differs has left something open, which changes all that follows.
    if (last?.at === to.at + shift && last.database === to.database) {
      const after = partOf(script, ({ start }) => start > to.at);
      return joined(joined(before, between), shifted(after, shift));
    }
  }
  return joined(before, scanPart(sql, from, sql.length));
}

function partOf({ effects, dynamic, silentCatches, raises }: Script, holds: (span: Span) => boolean): Script {
  const isIn = ({ span }: { span: Span }): boolean => holds(span);
  return {
    effects: effects.filter(isIn),
    dynamic: dynamic.filter(isIn),
    silentCatches: silentCatches.filter(isIn),
    raises: raises.filter(isIn),
  };
}

function joined(one: Script, other: Script): Script {
  return {
    effects: one.effects.concat(other.effects),
    dynamic: one.dynamic.concat(other.dynamic),
    silentCatches: one.silentCatches.concat(other.silentCatches),
    raises: one.raises.concat(other.raises),
  };
}

function shifted({ effects, dynamic, silentCatches, raises }: Script, shift: number): Script {
  const moved = ({ start, end }: Span): Span => ({ start: start + shift, end: end + shift });
  const copies = new Map<Effect | undefined, Effect>();
  for (const effect of effects) copies.set(effect, { ...effect });
  const move = <Found extends { span: Span; body?: Creation }>(copy: Found): Found => {
    copy.span = moved(copy.span);
    copy.body = copies.get(copy.body) as Creation | undefined;
    return copy;
  };
  for (const copy of copies.values()) {
    move(copy);
    if (copy.kind !== 'create') continue;
    copy.statement = moved(copy.statement);
    if (copy.target) copy.target = copies.get(copy.target);
  }
  return {
    effects: [...copies.values()],
    dynamic: dynamic.map((found) => move({ ...found })),
    silentCatches: silentCatches.map((found) =>
      move({ ...found, calls: found.calls.flatMap((call) => copies.get(call) ?? []) }),
    ),
    raises: raises.map((found) => move({ ...found })),
  };
}
