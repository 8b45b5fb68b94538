import { exactRendering } from '../analysis';
import type { Piece } from '../jinja';
import { taskWithId } from '../project';
import { secretMasker, standInNote } from '../render';
import { sessionNote } from './session-note';
import type { Snapshot } from './snapshot';

export type Preview = { sql: string; pieces: Piece[] } | { problem: string };

/** A task's SQL with secrets masked, and where the user finds each piece. */
export function preview(snapshot: Snapshot, id: string): Preview {
  const { pipeline, context } = snapshot;
  const task = taskWithId(pipeline, id);
  if (!task) return { problem: `There is no task ${id} any more.` };
  const mask = secretMasker(pipeline, context);
  const result = exactRendering(pipeline, task, context);
  if ('errors' in result) {
    const lines = result.errors.map(({ file: at, span, message }) => {
      const { file, line } = pipeline.position(at, span.start);
      return `${file}:${line}: ${mask(message)}`;
    });
    return { problem: [...new Set(lines)].join('\n') };
  }
  let sql = result.rendering.standIns.length ? `-- ${standInNote(result.rendering)}\n` : '';
  const note = sessionNote(snapshot, task);
  if (note) sql += `-- ${note}\n`;
  const pieces = result.rendering.pieces.map((piece): Piece => {
    const text = result.rendering.sql.slice(piece.output.start, piece.output.end);
    const start = sql.length;
    sql += piece.verbatim ? text : mask(text);
    const { file, span } = pipeline.locate(piece);
    const verbatim = piece.verbatim && span.end - span.start === text.length;
    return { file, span, verbatim, output: { start, end: sql.length } };
  });
  return { sql, pieces };
}
