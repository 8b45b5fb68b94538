import type { FileSpan } from '../jinja';
import { CODES, type Code } from './codes';
import type { Diagnostic, Fix, Pipeline } from './model';
import { closestName } from './spelling';

export { closestName };

const LONGEST_LINE = 1000;
const MOST_LINES = 50;

export function diagnostic(code: Code, at: FileSpan & { task?: string }, message: string, fixes?: Fix[]): Diagnostic {
  const { file, span, task } = at;
  const found: Diagnostic = { code, severity: CODES[code].severity, file, span, message: shortened(message) };
  if (task) found.task = task;
  if (fixes?.length) found.fixes = fixes;
  return found;
}

/** A diagnostic on a name that doesn't exist, with the nearest one that does as its fix, or else `advice`. */
export function misspelling(
  code: Code,
  { name, ...at }: FileSpan & { name: string },
  candidates: Iterable<string>,
  message: string,
  advice = '',
): Diagnostic {
  const nearest = closestName(name, candidates);
  if (nearest === undefined) return diagnostic(code, at, `${message} ${advice}`.trimEnd());
  return diagnostic(code, at, `${message} Did you mean '${nearest}'?`, [replacement(`Use '${nearest}'`, at, nearest)]);
}

export function replacement(title: string, { file, span }: FileSpan, text: string): Fix {
  return { title, edits: [{ file, span, text }] };
}

/** A message quotes what the user wrote, which may be of any length. */
function shortened(message: string): string {
  if (message.length <= LONGEST_LINE) return message;
  const half = LONGEST_LINE / 2;
  const lines = message
    .split('\n')
    .map((line) => (line.length > LONGEST_LINE ? `${line.slice(0, half)} … ${line.slice(-half)}` : line));
  const hidden = lines.length - MOST_LINES;
  if (hidden > 1) lines.splice(MOST_LINES / 2, hidden, `  … ${hidden} more lines`);
  return lines.join('\n');
}

export function startOf(file: string): FileSpan {
  return { file, span: { start: 0, end: 0 } };
}

export function isError({ severity }: Diagnostic): boolean {
  return severity === 'error';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Moves a diagnostic on a task that is written in the manifest to where the user finds it. */
export function located({ locate }: Pipeline, found: Diagnostic): Diagnostic {
  const stays = (at: FileSpan): boolean => locate(at).file === at.file;
  if (stays(found) && (found.fixes ?? []).every(({ edits }) => edits.every(stays))) return found;
  const fixes = found.fixes?.map(({ title, edits }) => ({
    title,
    edits: edits.map((edit) => ({ ...edit, ...locate(edit) })),
  }));
  return { ...found, ...locate(found), ...(fixes && { fixes }) };
}
