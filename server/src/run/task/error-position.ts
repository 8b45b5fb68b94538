import { type FilePosition, memoized } from '../../base';
import { type Rendering, sourceOf } from '../../jinja';
import type { ServerError } from '../../sqlserver';
import { type Batch, BOUND_START, codeOnly, dateAdvice } from '../../tsql';
import type { RunEvent } from '../events';
import { DEFINITION, findDefinition, NAME, partsOf } from './definition';
import type { TaskJob } from './job';

type LocatedError = Omit<Extract<RunEvent, { event: 'error' }>, 'task'>;

/** Follows a server's error from its line in a batch back to the template, macro call or include that wrote it. */
export function errorLocator(job: TaskJob, rendering: Rendering): (batch: Batch, error: ServerError) => LocatedError {
  const { pipeline } = job;
  const definitionOf = memoized((name: string) => findDefinition(job, name));
  const positionIn = ({ pieces }: Rendering, offset: number): FilePosition | undefined => {
    const source = sourceOf(pieces, offset);
    return source && pipeline.position(source.file, source.offset);
  };

  function placeInside({ line, procedure }: ServerError, callee: string | undefined): FilePosition | undefined {
    const definition = definitionOf(procedure || callee || '');
    // Where the server names no procedure, the line may be one of whatever the callee calls in turn.
    if (!definition || (!procedure && definition.code.search(CALL) >= 0)) return undefined;
    // Babelfish, which names no procedure, counts from the body unless this session has defined it.
    const head = procedure || definition.isOwn ? undefined : HEAD.exec(definition.code);
    const from = head ? head.index + head[0].length : 0;
    const offset = startOfLine(definition.code.slice(from), line);
    return offset === undefined ? undefined : positionIn(definition.rendering, definition.start + from + offset);
  }

  return (batch, error) => {
    const { offset, note, callee } =
      job.task.parameters && batch.text.startsWith(BOUND_START)
        ? placeInBound(batch, error)
        : placeInBatch(codeOnly(batch.text), error);
    const here = positionIn(rendering, batch.start + offset);
    const inside = note ? placeInside(error, callee) : undefined;
    const from = here ? `, reached from ${here.file}:${here.line}` : '';
    const words = inside ? `in ${error.procedure || callee}${from}` : note;
    const at = inside ?? here;
    const text = [error.text, words && `(${words})`, dateAdvice(error, batch.text)].filter(Boolean).join(' ');
    return { event: 'error', text, number: error.number, file: at?.file ?? null, line: at?.line ?? null };
  };
}

/** The AS that ends a procedure's head, not that of a parameter or of EXECUTE AS. */
const HEAD = /(?<![\w@#$]|@\w+\s+|\bexec(?:ute)?\s+)as\s+/i;
const CALL = /(?<![\w@#$])exec(?:ute)?(?![\w@#$])(?!\s+as\b)/gi;
/** No such procedure, or wrong arguments: the EXEC failed before anything inside it ran. */
const BAD_CALL = [201, 2812, 8144, 8145];

function placeInBatch(
  code: string,
  { number, line, procedure, nested }: ServerError,
): { offset: number; note?: string; callee?: string } {
  const firstStatement = Math.max(code.search(/\S/), 0);
  const isInside = procedure !== '' || (nested && !BAD_CALL.includes(number));
  // An error in a definition names the procedure too, but its line is the batch's.
  if (DEFINITION.test(code) || !isInside) return { offset: startOfLine(code, line) ?? firstStatement };

  // The line is one of the code that was called. The server doesn't say from where, so look for the one call.
  const calls = [...code.matchAll(CALL)].map(({ index }) => index);
  const name = partsOf(procedure).at(-1);
  const naming = calls.filter((offset) => name && partsOf(calleeAt(code, offset) ?? '').at(-1) === name);
  const [call, ...others] = naming.length > 0 ? naming : calls;
  const inside = `${line > 0 ? `line ${line} of` : 'in'} ${procedure || 'the code that was called'}`;
  if (call !== undefined && others.length === 0) return { offset: call, note: inside, callee: calleeAt(code, call) };
  return { offset: firstStatement, note: `${inside}, reached from the batch that starts here` };
}

/** The call of sp_executesql is ours, and the server counts the lines of what it runs, which are the batch's. */
function placeInBound({ text }: Batch, error: ServerError): ReturnType<typeof placeInBatch> {
  const code = codeOnly(' '.repeat(BOUND_START.length) + text.slice(BOUND_START.length).replaceAll("''", "' "));
  const procedure = /sp_executesql$/i.test(error.procedure) ? '' : error.procedure;
  return placeInBatch(code, { ...error, procedure, nested: error.nested && code.search(CALL) >= 0 });
}

/** The name in `EXEC @status = dbo.[name]`. */
function calleeAt(code: string, offset: number): string | undefined {
  const call = new RegExp(String.raw`\w+\s*(?:@\w+\s*=\s*)?(${NAME})`, 'uy');
  call.lastIndex = offset;
  return call.exec(code)?.[1];
}

/** The first code on a line, since the blanks before it may come from another file than the statement does. */
function startOfLine(code: string, line: number): number | undefined {
  const lines = code.split('\n');
  const text = lines[line - 1];
  if (text === undefined) return undefined;
  return lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, Math.max(text.search(/\S/), 0));
}
