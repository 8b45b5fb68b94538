import { type Diagnostic, lineIndex, query, same } from '../../base';
import {
  type Header,
  ignoreHeader,
  type Layer,
  layerAt,
  MANIFEST,
  type Manifest,
  readHeader,
  readManifest,
  type Schemas,
  TEST_FILE,
} from '../../config';
import type { Template } from '../../jinja';
import { asViewBody } from '../models/select';
import { parseSql } from '../templates/parse-sql';
import { readText } from './decode';
import type { PipelineFiles } from './inputs';

/** One file's text and what is parsed from it. It never changes. */
export class Source {
  private knownHeader?: Header;
  private earlierHeader?: Header;
  private knownLayer?: Layer;
  private lines?: ReturnType<typeof lineIndex>;
  private readonly templates: Template[] = [];

  /** An unreadable file has only blanks for text. `isOurs`: it may have a header and aliases, which Airflow lacks. */
  constructor(
    private readonly path: string,
    readonly text: string,
    private readonly schemas: Schemas,
    readonly isOurs: boolean,
    readonly unreadable?: Diagnostic,
  ) {}

  get header(): Header {
    const { path, text, schemas } = this;
    this.knownHeader ??= this.isOurs
      ? readHeader(path, text, schemas.header, this.earlierHeader)
      : ignoreHeader(path, text, schemas.header);
    this.earlierHeader = undefined;
    return this.knownHeader;
  }

  /** Takes what it can of the file as it was. */
  replacing(earlier: Source | undefined): this {
    this.earlierHeader = earlier?.knownHeader;
    return this;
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

  positionAt(offset: number): { line: number; column: number } {
    this.lines ??= lineIndex(this.text);
    return this.lines(offset);
  }

  template(plain: boolean, isModel: boolean): Template {
    const variant = Number(plain) * 2 + Number(isModel);
    const headerEnd = this.header.end;
    this.templates[variant] ??= parseSql(isModel ? asViewBody(this.text, headerEnd) : this.text, {
      headerEnd,
      plain,
      aliases: this.isOurs,
    });
    return this.templates[variant];
  }
}

/** Undefined if there is no such file. The manifest names the encoding of the SQL; YAML is UTF-8. */
export const readSource = query(
  (files: PipelineFiles, path: string): Source | undefined => {
    const read = readText(files, path, path === MANIFEST || TEST_FILE.test(path) ? 'utf-8' : encodingOf(files));
    return read && new Source(path, read.text, files.schemas, path === MANIFEST || discovers(files), read.unreadable);
  },
  (earlier, fresh) =>
    earlier?.text === fresh?.text && earlier?.isOurs === fresh?.isOurs && same(earlier?.unreadable, fresh?.unreadable)
      ? earlier
      : fresh?.replacing(earlier),
);

export const manifestOf = query((files: PipelineFiles): Manifest => {
  const source = files.options.onlyFile ? undefined : readSource(files, MANIFEST);
  return readManifest(source?.text ?? '', files.schemas.manifest);
});

export const encodingOf = query((files: PipelineFiles): string => manifestOf(files).keys.encoding ?? 'utf-8');

export const discovers = query((files: PipelineFiles): boolean => manifestOf(files).keys.discover ?? true);
