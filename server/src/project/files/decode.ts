// From a file's bytes to its text.
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { type Diagnostic, diagnostic, memoized, messageOf, startOf } from '../../base';
import { MANIFEST } from '../../config';
import type { SourceFiles } from './inputs';

export interface FileText {
  /** An unreadable file has only blanks. */
  text: string;
  unreadable?: Diagnostic;
}

const BEYOND_ASCII = /\P{ASCII}/u;

const decoderFor = memoized((encoding: string) => new TextDecoder(encoding, { fatal: true }));

/** Throws when the bytes don't fit the encoding. A byte order mark wins over it. */
export function decode(bytes: Uint8Array, encoding = 'utf-8'): string {
  return decoderFor(getBOMEncoding(bytes) ?? encoding).decode(bytes);
}

/** The problem of a file that its folder lists, but that can't be opened by that name. */
export function vanished(path: string): Diagnostic {
  const message = "Can't open this file. It may be a symbolic link to nothing, or its name may not be valid UTF-8.";
  return diagnostic('unreadable-file', startOf(path), message);
}

/** Undefined if there is no such file. */
export function readText(files: SourceFiles, path: string, encoding: string): FileText | undefined {
  let content: ReturnType<SourceFiles['read']>;
  try {
    content = files.read(path);
  } catch (error) {
    return unreadable(path, `Can't read this file: ${messageOf(error)}.`);
  }
  if (content === undefined) return undefined;
  return typeof content === 'string' ? { text: content } : decodedText(path, content, encoding);
}

function decodedText(path: string, bytes: Uint8Array, encoding: string): FileText {
  const expected = getBOMEncoding(bytes) ?? encoding;
  let text: string;
  try {
    text = decode(bytes, encoding);
  } catch {
    const advice = path === MANIFEST ? '' : `, or set 'encoding' in ${MANIFEST}, such as 'encoding: windows-1252'`;
    const message = `This file is not valid ${expected}. Save it as UTF-8${advice}.`;
    return unreadable(path, message, textBefore(/\ufffd/, new TextDecoder(expected).decode(bytes)));
  }
  if (text.includes('\0'))
    return unreadable(path, `This file has NUL characters. Save it as UTF-8, or set 'encoding' in ${MANIFEST}.`);
  // Any bytes are valid windows-1252, so a UTF-8 file would reach the server as other letters.
  if (decoderFor(expected).encoding.startsWith('utf-') || !BEYOND_ASCII.test(text) || !isUtf8(bytes)) return { text };
  const message = `This file is UTF-8, but ${MANIFEST} has 'encoding: ${encoding}'. Save it as UTF-8 with a byte order mark, which wins over that.`;
  return unreadable(path, message, textBefore(BEYOND_ASCII, text));
}

function isUtf8(bytes: Uint8Array): boolean {
  return !new TextDecoder().decode(bytes).includes('\ufffd') && bytes.some((byte) => byte > 127);
}

function textBefore(fault: RegExp, text: string): string {
  return text.slice(0, Math.max(0, text.search(fault)));
}

/** `before` is the text up to the fault. Only its lines and columns are kept, so that the error has its place. */
function unreadable(path: string, message: string, before = ''): FileText {
  const at = { file: path, span: { start: before.length, end: before.length } };
  return { text: before.replace(/[^\r\n]/g, ' '), unreadable: diagnostic('unreadable-file', at, message) };
}
