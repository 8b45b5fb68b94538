// Typing moves every span after it, and mostly changes nothing else that the graph can see.
import { type Diagnostic, type FileSpan, memoized, type Span, same } from '../base';
import type { Footprint } from '../catalog';
import type { Pipeline } from '../project';

/** Where a span of the earlier snapshot is in the later one: the same object if it hasn't moved. */
export type Shift = (at: FileSpan) => Span;

/** Takes all that differs in a file for one edit. `isShifted` finds out where that is too simple. */
export function shiftBetween(before: Pipeline, after: Pipeline): Shift {
  const editIn = memoized((file: string) => editBetween(before.text(file) ?? '', after.text(file) ?? ''));
  return ({ file, span }) => {
    const edit = editIn(file);
    if (!edit || span.end <= edit.start) return span;
    const moved = (offset: number): number => (offset < edit.end ? Math.min(offset, edit.start) : offset + edit.growth);
    return { start: moved(span.start), end: moved(span.end) };
  };
}

/** Whether a footprint is an earlier one with its spans shifted. `onMove` gets each that is. */
export function isShifted(
  before: Footprint,
  after: Footprint,
  shift: Shift,
  onMove: (from: FileSpan, to: Span) => void,
): boolean {
  return same(before, after, (key, old, fresh, holder) => {
    if (key !== 'span' && key !== 'statement') return undefined;
    // A span with no file is in the rendered SQL, which nothing looks at after the scan.
    if (!('file' in holder)) return true;
    const from = holder as FileSpan;
    const to = shift(from);
    if (to !== old) onMove(from, to);
    // A file's start also stands for its task, and must stay where it is.
    return same(to, fresh) && (from.span.start > 0 || to.start === 0);
  });
}

export function shifted(found: Diagnostic, shift: Shift): Diagnostic {
  const places = [found, ...(found.fixes ?? []).flatMap(({ edits }) => edits)];
  if (places.every((place) => shift(place) === place.span)) return found;
  const fixes = found.fixes?.map(({ title, edits }) => ({
    title,
    edits: edits.map((edit) => ({ ...edit, span: shift(edit) })),
  }));
  return { ...found, span: shift(found), ...(fixes && { fixes }) };
}

/** The part of `before` that was replaced. */
function editBetween(before: string, after: string): (Span & { growth: number }) | undefined {
  if (before === after) return undefined;
  const growth = after.length - before.length;
  let [start, end] = [0, before.length];
  while (start < end && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  while (end > start && end + growth > start && before.charCodeAt(end - 1) === after.charCodeAt(end + growth - 1))
    end--;
  return { start, end, growth };
}
