// The warnings on one template's tags, placed on those of its twins.
import type { FileSpan } from '../../jinja';
import { isError } from '../diagnostic';
import type { Diagnostic } from '../model';
import { moved, type Stencil, tagAround } from './stencil';

export type Warnings = (file: string, to: Stencil) => Diagnostic[];

/** Undefined unless each is a warning that lies around a tag of `file`, as do the edits of its fixes. */
export function movableWarnings(found: Diagnostic[], file: string, from: Stencil): Warnings | undefined {
  const places = found.flatMap((one) => [one, ...(one.fixes ?? []).flatMap(({ edits }) => edits)]);
  const tags = new Map(places.map((at): [FileSpan, number] => [at, at.file === file ? tagAround(from, at.span) : -1]));
  if (found.some(isError) || [...tags.values()].includes(-1)) return undefined;
  return (twin, to) => {
    const spanOf = (at: FileSpan) => moved(at.span, tags.get(at) as number, from, to);
    return found.map((warning) => {
      const copy = { ...warning, file: twin, span: spanOf(warning) };
      if (warning.fixes) {
        copy.fixes = warning.fixes.map(({ title, edits }) => ({
          title,
          edits: edits.map((edit) => ({ file: twin, span: spanOf(edit), text: edit.text })),
        }));
      }
      return copy;
    });
  };
}
