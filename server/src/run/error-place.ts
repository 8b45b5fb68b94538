import { type Rendering, sourceOf } from '../jinja';
import type { Pipeline } from '../pipeline';
import type { Batch } from '../tsql/batches';
import { codeOnly } from '../tsql/regions';
import type { RunEvent } from './events';
import type { ServerError } from './session';

type PlacedError = Omit<Extract<RunEvent, { event: 'error' }>, 'task'>;

/** Follows a server's error from its line in a batch back to the template, macro call or include that wrote it. */
export function placeError(pipeline: Pipeline, rendering: Rendering, batch: Batch, error: ServerError): PlacedError {
  const { offset, note } = placeInBatch(codeOnly(batch.text), error);
  const source = sourceOf(rendering.pieces, batch.start + offset);
  const at = source && pipeline.position(source.file, source.offset);
  const text = note ? `${error.text} (${note})` : error.text;
  return { event: 'error', text, number: error.number, file: at?.file ?? null, line: at?.line ?? null };
}

const DEFINITION = /^\s*(?:create|alter|create\s+or\s+alter)\s+(?:proc|procedure|function|view|trigger)\b/i;
const CALL = /(?<![\w@#$])exec(?:ute)?(?![\w@#$])(?!\s+as\b)/gi;
/** No such procedure, or wrong arguments: the EXEC failed before anything inside it ran. */
const BAD_CALL = [201, 2812, 8144, 8145];

function placeInBatch(
  code: string,
  { number, line, procedure, nested }: ServerError,
): { offset: number; note?: string } {
  const firstStatement = Math.max(code.search(/\S/), 0);
  const isInside = procedure !== '' || (nested && !BAD_CALL.includes(number));
  // An error in a definition names the procedure too, but its line is the batch's.
  if (DEFINITION.test(code) || !isInside) return { offset: startOfLine(code, line) ?? firstStatement };

  // The line is one of the code that was called. The server doesn't say from where, so look for the one call.
  const calls = [...code.matchAll(CALL)].map(({ index }) => index);
  const name = procedure.slice(procedure.lastIndexOf('.') + 1).toLowerCase();
  const naming = calls.filter((offset) => calleeAt(code, offset) === name);
  const [call, ...others] = naming.length > 0 ? naming : calls;
  const inside = `${line > 0 ? `line ${line} of` : 'in'} ${procedure || 'the code that was called'}`;
  if (call !== undefined && others.length === 0) return { offset: call, note: inside };
  return { offset: firstStatement, note: `${inside}, reached from the batch that starts here` };
}

/** The last part of the name in `EXEC @status = dbo.[name]`, in lower case. */
function calleeAt(code: string, offset: number): string | undefined {
  const call = /\w+\s*(?:@\w+\s*=\s*)?(?:(?:\[[^\]]*\]|[\p{L}\d_#$]*)\.)*(?:\[([^\]]*)\]|([\p{L}\d_#$]+))/uy;
  call.lastIndex = offset;
  const [, bracketed, bare] = call.exec(code) ?? [];
  return (bracketed ?? bare)?.toLowerCase();
}

/** The first code on a line, since the blanks before it may come from another file than the statement does. */
function startOfLine(code: string, line: number): number | undefined {
  const lines = code.split('\n');
  const text = lines[line - 1];
  if (text === undefined) return undefined;
  return lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, Math.max(text.search(/\S/), 0));
}
