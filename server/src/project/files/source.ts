import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { type Diagnostic, diagnostic, memoized, messageOf } from '../../base';
import { type Header, type Layer, layerAt, MANIFEST, readHeader } from '../../config';
import type { Template } from '../../jinja';
import { asViewBody } from '../models/select';
import { parseSql } from '../templates/parse-sql';
import type { SourceFiles } from './inputs';

/** One file's text and what is parsed from it. It depends on nothing else, so snapshots share it. */
export class Source {
  private knownHeader?: Header;
  private knownLayer?: Layer;
  private readonly templates: Template[] = [];

  /** An unreadable file has only blanks for text. */
  constructor(
    private readonly path: string,
    readonly text: string,
    readonly unreadable?: Diagnostic,
  ) {}

  get header(): Header {
    this.knownHeader ??= readHeader(this.path, this.text);
    return this.knownHeader;
  }

  /** The settings in its header. */
  get layer(): Layer | undefined {
    const { settings, diagnostics } = this.header;
    if (settings && !this.knownLayer) {
      this.knownLayer = layerAt(settings, [], settings.keys);
      this.knownLayer.diagnostics = [...new Set([...diagnostics, ...this.knownLayer.diagnostics])];
    }
    return this.knownLayer;
  }

  /** What is wrong with it before it is read as a template. */
  get problems(): Diagnostic[] {
    return this.unreadable ? [this.unreadable] : (this.layer ?? this.header).diagnostics;
  }

  template(plain: boolean, isModel: boolean): Template {
    const variant = Number(plain) * 2 + Number(isModel);
    const headerEnd = this.header.end;
    this.templates[variant] ??= parseSql(isModel ? asViewBody(this.text, headerEnd) : this.text, {
      headerEnd,
      plain,
    });
    return this.templates[variant];
  }

  forgetTemplates(): void {
    this.templates.length = 0;
  }
}

export type ReadSource = (path: string) => Source | undefined;

/** The files as one snapshot sees them. Each is read when it is first asked for, and stays as it was. */
export interface Sources {
  encoding: string;
  read: ReadSource;
  /** The paths that were asked for, be they there or not. */
  paths(): Iterable<string>;
  /** The files as they are after these may have changed: the same object if none has. */
  reread(paths: Iterable<string>): Sources;
  /** The paths that have changed since `earlier`, from which these came by `reread`. */
  changedSince(earlier: Sources): string[];
  /** How often `reread` has found a change. */
  revision: number;
}

/** The manifest names the encoding of the others, and is itself UTF-8. */
export function openSources(
  files: SourceFiles,
  encoding = 'utf-8',
  known = new Map<string, Source | undefined>(),
  { revision, changedIn } = { revision: 0, changedIn: new Map<string, number>() },
): Sources {
  const load = (path: string): Source | undefined => loadSource(files, path, path === MANIFEST ? 'utf-8' : encoding);
  const sources: Sources = {
    encoding,
    revision,
    read(path) {
      const found = known.get(path);
      if (found || known.has(path)) return found;
      const source = load(path);
      known.set(path, source);
      return source;
    },
    paths: () => known.keys(),
    reread(paths) {
      const changed: [string, Source | undefined][] = [];
      for (const path of paths) {
        if (!known.has(path)) continue;
        const [before, after] = [known.get(path), load(path)];
        if (before?.text !== after?.text || before?.unreadable?.message !== after?.unreadable?.message)
          changed.push([path, after]);
      }
      if (!changed.length) return sources;
      const [next, history] = [new Map(known), { revision: revision + 1, changedIn: new Map(changedIn) }];
      for (const [path, source] of changed) {
        next.set(path, source);
        history.changedIn.set(path, history.revision);
      }
      return openSources(files, encoding, next, history);
    },
    changedSince: (earlier) => [...changedIn.keys()].filter((path) => (changedIn.get(path) ?? 0) > earlier.revision),
  };
  return sources;
}

const BEYOND_ASCII = /\P{ASCII}/u;
const decoderFor = memoized((encoding: string) => new TextDecoder(encoding, { fatal: true }));

/** Throws when the bytes don't fit the encoding. A byte order mark wins over it. */
export function decode(bytes: Uint8Array, encoding = 'utf-8'): string {
  return decoderFor(getBOMEncoding(bytes) ?? encoding).decode(bytes);
}

/** For a file that its folder lists, but that can't be opened by that name. */
export function vanished(path: string): Source {
  return unreadableSource(
    path,
    "Can't open this file. It may be a symbolic link to nothing, or its name may not be valid UTF-8.",
  );
}

function loadSource(files: SourceFiles, path: string, encoding: string): Source | undefined {
  let content: ReturnType<SourceFiles['read']>;
  try {
    content = files.read(path);
  } catch (error) {
    return unreadableSource(path, `Can't read this file: ${messageOf(error)}.`);
  }
  if (content === undefined) return undefined;
  return typeof content === 'string' ? new Source(path, content) : decodedSource(path, content, encoding);
}

function decodedSource(path: string, bytes: Uint8Array, encoding: string): Source {
  const expected = getBOMEncoding(bytes) ?? encoding;
  let text: string;
  try {
    text = decode(bytes, encoding);
  } catch {
    const advice = path === MANIFEST ? '' : `, or set 'encoding' in ${MANIFEST}, such as 'encoding: windows-1252'`;
    const message = `This file is not valid ${expected}. Save it as UTF-8${advice}.`;
    return unreadableSource(path, message, textBefore(/\ufffd/, new TextDecoder(expected).decode(bytes)));
  }
  if (text.includes('\0'))
    return unreadableSource(path, `This file has NUL characters. Save it as UTF-8, or set 'encoding' in ${MANIFEST}.`);
  // Any bytes are valid windows-1252, so a UTF-8 file would reach the server as other letters.
  if (decoderFor(expected).encoding.startsWith('utf-') || !BEYOND_ASCII.test(text) || !isUtf8(bytes))
    return new Source(path, text);
  const message = `This file is UTF-8, but ${MANIFEST} has 'encoding: ${encoding}'. Save it as UTF-8 with a byte order mark, which wins over that.`;
  return unreadableSource(path, message, textBefore(BEYOND_ASCII, text));
}

function isUtf8(bytes: Uint8Array): boolean {
  return !new TextDecoder().decode(bytes).includes('\ufffd') && bytes.some((byte) => byte > 127);
}

function textBefore(fault: RegExp, text: string): string {
  return text.slice(0, Math.max(0, text.search(fault)));
}

/** `before` is the text up to the fault. Only its lines and columns are kept, so that the error has its place. */
function unreadableSource(path: string, message: string, before = ''): Source {
  const at = { file: path, span: { start: before.length, end: before.length } };
  return new Source(path, before.replace(/[^\r\n]/g, ' '), diagnostic('unreadable-file', at, message));
}
