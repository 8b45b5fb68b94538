import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { parseTemplate, type Template } from '../jinja';
import { diagnostic, messageOf, startOf } from './diagnostic';
import { type Header, readHeader } from './header';
import { withoutLeadingSemicolon } from './materialize';
import { type Diagnostic, MANIFEST, type SourceFiles } from './model';

/** One file's text and what is parsed from it. It depends on nothing else, so snapshots share it. */
export interface Source {
  /** Empty if the file is unreadable. */
  text: string;
  unreadable?: Diagnostic;
  header(): Header;
  template(plain: boolean, isModel?: boolean): Template;
}

/** Keeps parses from one snapshot to the next, for as long as `SourceFiles.read` gives the same value. */
export type SourceCache = Map<string, { content: Uint8Array | string; encoding: string; source: Source }>;

export type ReadSource = (path: string) => Source | undefined;

/** Reads each file at most once. */
export function sourceReader(files: SourceFiles, encoding: string, cache: SourceCache): ReadSource {
  const seen = new Map<string, Source | undefined>();
  const load = (path: string): Source | undefined => {
    try {
      const content = files.read(path);
      if (content === undefined) return undefined;
      const cached = cache.get(path);
      if (cached?.content === content && cached.encoding === encoding) return cached.source;
      const source = typeof content === 'string' ? textSource(path, content) : decodedSource(path, content, encoding);
      cache.set(path, { content, encoding, source });
      return source;
    } catch (error) {
      return unreadableSource(path, `Can't read this file: ${messageOf(error)}.`);
    }
  };
  return (path) => {
    if (!seen.has(path)) seen.set(path, load(path));
    return seen.get(path);
  };
}

export function textSource(path: string, text: string): Source {
  let header: Header | undefined;
  const templates = new Map<string, Template>();
  const source: Source = {
    text,
    header: () => (header ??= readHeader(path, text)),
    template(plain, isModel = false) {
      const [key, headerEnd] = [`${plain} ${isModel}`, source.header().end];
      const template =
        templates.get(key) ??
        parseTemplate(isModel ? withoutLeadingSemicolon(text, headerEnd) : text, { headerEnd, plain });
      templates.set(key, template);
      return template;
    },
  };
  return source;
}

/** Throws when the bytes don't fit the encoding. A byte order mark wins over it. */
export function decode(bytes: Uint8Array, encoding = 'utf-8'): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal: true }).decode(bytes);
}

function decodedSource(path: string, bytes: Uint8Array, encoding: string): Source {
  let text: string;
  try {
    text = decode(bytes, encoding);
  } catch {
    const advice = path === MANIFEST ? '' : `, or set 'encoding' in ${MANIFEST}, such as 'encoding: windows-1252'`;
    const expected = getBOMEncoding(bytes) ?? encoding;
    return unreadableSource(path, `This file is not valid ${expected}. Save it as UTF-8${advice}.`);
  }
  if (!text.includes('\0')) return textSource(path, text);
  return unreadableSource(path, `This file has NUL characters. Save it as UTF-8, or set 'encoding' in ${MANIFEST}.`);
}

/** For a file that its folder lists, but that can't be opened by that name. */
export function vanished(path: string): Source {
  return unreadableSource(
    path,
    "Can't open this file. It may be a symbolic link to nothing, or its name may not be valid UTF-8.",
  );
}

function unreadableSource(path: string, message: string): Source {
  return { ...textSource(path, ''), unreadable: diagnostic('unreadable-file', startOf(path), message) };
}
