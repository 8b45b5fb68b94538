import path from 'node:path';
import { type Diagnostic, isError, memoized } from '../base';
import { loadProblemsOf, type Pipeline } from '../project';

/** Shows the characters that a terminal would obey, such as an escape or a line break, rather than sending them. */
export function printable(text: string): string {
  if (!/[^ -~]/.test(text)) return text;
  return text.replace(/(?!\t)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0);
    const named = { '\n': '\\n', '\r': '\\r' }[character];
    return (
      named ?? (code < 256 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`)
    );
  });
}

export function printableLines(text: string): string {
  return text.includes('\n') ? text.split('\n').map(printable).join('\n') : printable(text);
}

/** The path is from the working directory, so that a terminal can link it. */
export function formatDiagnostic(pipeline: Pipeline, found: Diagnostic, root: string): string {
  const { file, line, column } = pipeline.position(found.file, found.span.start);
  return `${shownFile(root)(file)}:${line}:${column}: ${found.severity}: ${shownMessage(found.message)} [${found.code}]`;
}

/** For `--json`. The path is from the pipeline's root. */
export function diagnosticJson(pipeline: Pipeline, { file, span, severity, code, message }: Diagnostic) {
  return { ...pipeline.position(file, span.start), severity, code, message };
}

const fromHere = byFolder(shownPath);
export const shownFile = memoized((root: string) => memoized((file: string) => printable(fromHere(root, file))));
const shownMessage = memoized(printableLines);

/** Converts the path of a pipeline's file by converting its folder, once: thousands of files share few. */
export function byFolder(convert: (absolute: string) => string): (root: string, file: string) => string {
  const prefixOf = memoized((folder: string) => convert(path.join(folder, '*')).slice(0, -1));
  return (root, file) => {
    const nameAt = file.lastIndexOf('/') + 1;
    return prefixOf(`${root}/${file.slice(0, nameAt)}`) + file.slice(nameAt);
  };
}

/** From the working directory, if it is inside. */
export function shownPath(file: string): string {
  const relative = path.relative('', file);
  return relative.split(path.sep)[0] === '..' ? file : relative;
}

/** A call of the command, to be pasted into a shell. */
export function shownCall(...words: string[]): string {
  const quoted = (word: string): string =>
    /^[\w@%+=:,./\\-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return ['sqldag', ...words.map(quoted)].join(' ');
}

export function printLines(lines: string[], stream: NodeJS.WriteStream = process.stdout): void {
  stream.write([...lines, ''].join('\n'));
}

/** Says why on standard error, and sets the exit status. */
export function fail(lines: string[], status = 1): undefined {
  printLines(lines, process.stderr);
  process.exitCode = status;
}

/** Where the manifest, a header or a file can't be read, what is said of the tasks may be wrong. */
export function failIfMisread({ root, pipeline }: { root: string; pipeline: Pipeline }): boolean {
  const errors = loadProblemsOf(pipeline).filter(isError);
  if (errors.length) fail(errors.map((error) => formatDiagnostic(pipeline, error, root)));
  return errors.length > 0;
}
