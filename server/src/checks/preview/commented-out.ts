// SQL that lands in a `--` comment of another line, because Jinja dropped the line break between them.
import { type Diagnostic, reporter } from '../../base';
import { type MappedSql, type Piece, pieceAt, sourceOf } from '../../jinja';
import type { Pipeline } from '../../project';
import { eachRegion, type Region, regionAt } from '../../tsql';
import type { Check, PreviewSubject } from '../check';

const { codes, diagnostic } = reporter({
  'commented-out': { severity: 'warning' },
});

export const commentedOut: Check = { codes, preview: swallowedSql };

function swallowedSql({ pipeline, rendering: rendered }: PreviewSubject): Diagnostic[] {
  if (rendered.problems.length || !hasSeamAfterDashes(rendered)) return [];
  const { sql, pieces } = rendered;
  let next = 0;
  const swallowedBy = ({ kind, start, end }: Region): Diagnostic[] => {
    while ((pieces[next]?.output.start ?? Infinity) <= start) next++;
    const opener = pieces[next - 1];
    if (kind !== 'lineComment' || !opener || (pieces[next]?.output.start ?? Infinity) >= end) return [];
    // `{{ '--' if skip }}` is there to do this.
    if (!opener.verbatim && sql.slice(opener.output.start, opener.output.end).trim() === '--') return [];
    const comment = sourceOf(pieces, start);
    for (let index = next; comment && (pieces[index]?.output.start ?? Infinity) < end; index++) {
      const piece = pieces[index] as Piece;
      const text = sql.slice(piece.output.start, Math.min(piece.output.end, end));
      if (!text.trim() || !(isOnAnotherLine(pipeline, comment, piece) || (!opener.verbatim && piece.verbatim)))
        continue;
      const length = piece.verbatim ? text.length : piece.span.end - piece.span.start;
      const { file, line } = pipeline.position(comment.file, comment.offset);
      const message = `This ends up inside the -- comment from ${file}:${line}, since Jinja drops the line break after it. Use /* */ there.`;
      return [
        diagnostic(
          'commented-out',
          { file: piece.file, span: { start: piece.span.start, end: piece.span.start + length } },
          message,
        ),
      ];
    }
    return [];
  };
  const found: Diagnostic[] = [];
  for (const region of eachRegion(sql)) found.push(...swallowedBy(region));
  return found;
}

/** Whether a piece starts on a line that has had a `--`. */
function hasSeamAfterDashes({ sql, pieces }: MappedSql): boolean {
  for (let start = sql.indexOf('--'); start >= 0; ) {
    const { end } = regionAt(sql, start);
    const last = pieceAt(pieces, end - 1);
    if (last && last.output.start > start) return true;
    start = sql.indexOf('--', end);
  }
  return false;
}

function isOnAnotherLine(pipeline: Pipeline, comment: { file: string; offset: number }, piece: Piece): boolean {
  const [from, to] = [comment.offset, piece.span.start].sort((a, b) => a - b);
  return piece.file !== comment.file || /[\r\n]/.test(pipeline.template(piece.file)?.text.slice(from, to) ?? '');
}
