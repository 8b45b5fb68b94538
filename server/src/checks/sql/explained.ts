// Faults in the SQL that follow from a slip which has its own diagnostic.
import { lastIndexAtOrBefore, type Span } from '../../base';
import { pieceAt, type Rendering } from '../../jinja';
import { isOddSpace, nearMisses, type ParsedScript, regionFinder } from '../../tsql';

export function unexplained<Fault>(
  script: ParsedScript,
  rendering: Rendering,
  faults: Fault[],
  spanOf: (fault: Fault) => Span,
): Fault[] {
  if (faults.length === 0) return faults;
  const causes = [byNearMiss(script), byValue(rendering)];
  return faults.filter((fault) => !causes.some((explains) => explains(spanOf(fault))));
}

/** A stray GO, placeholder or character may be the cause of any fault in its batch. */
function byNearMiss({ sql, batches }: ParsedScript): (fault: Span) => boolean {
  const batchAt = ({ start }: Span) => lastIndexAtOrBefore(batches, start, (batch) => batch.start);
  const misses = nearMisses(sql).filter((miss) => !('inString' in miss && miss.inString) && !isOddSpace(miss));
  const explained = new Set(misses.map(({ span }) => batchAt(span)));
  return (fault) => explained.has(batchAt(fault));
}

/** A printed value that is Python's word, or that ends the string around it, is reported by the check of its tag. */
function byValue({ sql, pieces }: Rendering): (fault: Span) => boolean {
  const regionAround = regionFinder(sql);
  return ({ start }) =>
    [start - 1, start].some((offset) => {
      const piece = pieceAt(pieces, offset);
      if (!piece || piece.verbatim) return false;
      const { output } = piece;
      const region = regionAround(output.start);
      return region ? region.end <= output.end : /^(True|False|None)$/.test(sql.slice(output.start, output.end));
    });
}
