// From a place in a template to the renderings that hold it, and back.
import type { FileSpan, Span } from '../../base';
import { type MappedSql, pieceAt, sourceSpanOf } from '../../jinja';
import type { Binding, Reference } from '../../tsql';
import { touches } from '../cursor';
import type { FileOffset } from '../snapshot';

interface Bound {
  rendering: MappedSql;
  binding: Binding;
}

/** Each rendering that holds a place in a template, with its offset there. A loop's body is there once for each turn. */
export function cursorsIn<One extends { rendering: MappedSql }>(
  renderings: One[],
  { file, offset }: FileOffset,
): (One & { offset: number })[] {
  return renderings.flatMap((one) => {
    const offsets = one.rendering.pieces
      .filter((piece) => piece.verbatim && piece.file === file && touches(piece.span, offset))
      .map(({ span, output }) => output.start + offset - span.start);
    return [...new Set(offsets)].map((inside) => ({ ...one, offset: inside }));
  });
}

/** What the name at a place in a template means in each rendering. `origin` is all of that name, with any tags in it. */
export function referencesAt<One extends Bound>(
  renderings: One[],
  at: FileOffset,
): (One & { reference: Reference; origin: FileSpan })[] {
  return cursorsIn(renderings, at).flatMap((cursor) =>
    cursor.binding.references.flatMap((reference) => {
      const { name } = reference;
      const isHere = name.start < name.end && touches(name, cursor.offset);
      const origin = isHere && sourceSpanOf(cursor.rendering.pieces, name);
      return origin && origin.file === at.file ? [{ ...cursor, reference, origin }] : [];
    }),
  );
}

/** Where a stretch of a rendering stands letter for letter, so that it can be edited. Undefined if a tag has a part in it. */
export function writtenAt({ pieces }: MappedSql, span: Span): FileSpan | undefined {
  const piece = pieceAt(pieces, span.start);
  return piece?.verbatim && span.end <= piece.output.end ? sourceSpanOf(pieces, span) : undefined;
}
