import { COMMON_CODES, type CodeInfo, type CommonCode } from './codes';
import type { FileSpan, Span } from './span';
import { closestName } from './spelling';

export interface Diagnostic extends FileSpan {
  code: string;
  severity: CodeInfo['severity'];
  message: string;
  fixes?: Fix[];
  /** The task that it is about, where its place doesn't tell. That task's `allow` silences it. */
  task?: string;
}

export interface Fix {
  title: string;
  edits: TextEdit[];
}

export interface TextEdit {
  file: string;
  span: Span;
  text: string;
}

const LONGEST_LINE = 1000;
const MOST_LINES = 50;

/** Makes diagnostics with these codes, or with the common ones. docs/diagnostics.md explains each. */
export function reporter<Own extends string = never>(codes: Record<Own, CodeInfo>) {
  const known: Record<Own | CommonCode, CodeInfo> = { ...COMMON_CODES, ...codes };

  function diagnostic(
    code: Own | CommonCode,
    at: FileSpan & { task?: string },
    message: string,
    fixes?: Fix[],
  ): Diagnostic {
    const { file, span, task } = at;
    const found: Diagnostic = { code, severity: known[code].severity, file, span, message: shortened(message) };
    if (task) found.task = task;
    if (fixes?.length) found.fixes = fixes;
    return found;
  }

  /** A diagnostic on a name that doesn't exist, with the nearest one that does as its fix, or else `advice`. */
  function misspelling(
    code: Own | CommonCode,
    { name, ...at }: FileSpan & { name: string },
    candidates: Iterable<string>,
    message: string,
    advice = '',
  ): Diagnostic {
    const nearest = closestName(name, candidates);
    if (nearest === undefined) return diagnostic(code, at, `${message} ${advice}`.trimEnd());
    return diagnostic(code, at, `${message} Did you mean '${nearest}'?`, [
      replacement(`Use '${nearest}'`, at, nearest),
    ]);
  }

  return { codes, diagnostic, misspelling };
}

export const { diagnostic, misspelling } = reporter({});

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

export function isError({ severity }: Diagnostic): boolean {
  return severity === 'error';
}
