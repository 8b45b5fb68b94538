// What the server is certain to refuse as T-SQL, placed in the files that wrote it.
import { type Diagnostic, type Fix, replacement, reporter } from '../../base';
import { pieceAt } from '../../jinja';
import { newlineOf } from '../../project';
import { parsed, type SyntaxFault } from '../../tsql';
import type { Check, SqlSubject } from '../check';
import { unexplained } from './explained';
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
  const found = unexplained(script, rendering, script.errors, (error) => error).map((error) =>
    diagnostic(error.code, sourceOf(error), error.message, fixesOf(subject, error)),
  );
  // A loop writes the same place many times.
  return [...new Map(found.map((one) => [`${one.file}:${one.span.start}`, one])).values()];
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
