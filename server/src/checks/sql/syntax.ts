// What the server is certain to refuse as T-SQL, placed in the files that wrote it.
import { type Diagnostic, type Fix, lastIndexAtOrBefore, replacement, reporter } from '../../base';
import { pieceAt, type Rendering } from '../../jinja';
import { newlineOf } from '../../project';
import { nearMisses, type ParsedScript, parsed, regionFinder, type SyntaxFault } from '../../tsql';
import type { Check, SqlSubject } from '../check';
import { faultOf } from './model';

const { codes, diagnostic } = reporter({
  'sql-syntax': { severity: 'error', serverJudges: true },
  'first-in-batch': { severity: 'error', serverJudges: true },
});

export const sqlSyntax: Check = { codes, sql: lintSyntax };

function lintSyntax(subject: SqlSubject): Diagnostic[] {
  const { task, rendering, isSent, isPossible, sourceOf } = subject;
  if (isSent || !isPossible) return [];
  const script = parsed(rendering);
  if (script.errors.length === 0 || (task.model && faultOf(script))) return [];
  const found = withoutNearMisses(script)
    .filter(isNotOfValue(rendering))
    .map((error) => diagnostic(error.code, sourceOf(error), error.message, fixesOf(subject, error)));
  // A loop writes the same place many times.
  return [...new Map(found.map((one) => [`${one.file}:${one.span.start}`, one])).values()];
}

/** A stray GO, placeholder or character has its own diagnostic, and may be the cause of any error in its batch. */
function withoutNearMisses({ sql, batches, errors }: ParsedScript): SyntaxFault[] {
  const batchAt = (offset: number) => lastIndexAtOrBefore(batches, offset, ({ start }) => start);
  const misses = nearMisses(sql).filter((miss) => !('inString' in miss && miss.inString));
  const explained = new Set(misses.map(({ span }) => batchAt(span.start)));
  return errors.filter(({ start }) => !explained.has(batchAt(start)));
}

/** A printed value that ends the string around it is reported as that, by the check of its tag. */
function isNotOfValue({ sql, pieces }: Rendering): (error: SyntaxFault) => boolean {
  const regionAround = regionFinder(sql);
  return ({ start }) =>
    [start - 1, start].every((offset) => {
      const piece = pieceAt(pieces, offset);
      const region = piece && !piece.verbatim ? regionAround(piece.output.start) : undefined;
      return !piece || !region || region.end > piece.output.end;
    });
}

/** Only text that a template has just as it is sent can be edited there. */
function fixesOf({ pipeline, rendering }: SqlSubject, { fix }: SyntaxFault): Fix[] {
  if (!fix) return [];
  const { start, end } = fix.span;
  // What is added between two pieces belongs with the token that it is about: a GO with the next, a mark with the last.
  const piece = pieceAt(rendering.pieces, start === end && !fix.text.endsWith('\n') ? start - 1 : start);
  if (!piece?.verbatim || end > piece.output.end) return [];
  const shift = piece.span.start - piece.output.start;
  const at = { file: piece.file, span: { start: start + shift, end: end + shift } };
  return [replacement(fix.title, at, fix.text.replaceAll('\n', newlineOf(pipeline.text(piece.file) ?? '')))];
}
