// The templates of one snapshot: those in files, those written in the manifest, and those that we put around a task.
import {
  type Diagnostic,
  diagnostic,
  type FileSpan,
  insidePath,
  memoized,
  once,
  startOf,
  weaklyMemoized,
} from '../../base';
import { type CheckScript, MANIFEST, mergedKeys, type YamlText } from '../../config';
import { parseTemplate, type Template } from '../../jinja';
import type { ReadSource, Source } from '../files/source';
import { materializingTemplate } from '../models/materialize';
import { REBUILD_PATH, rebuildSql } from '../models/rebuild/rebuild';
import { asViewBody, queryHint } from '../models/select';
import type { Candidate } from '../tasks/candidates';
import { idIn } from '../tasks/folders';
import type { Task } from '../tasks/task';
import { referencesOf } from './facts';
import { parseSql } from './parse-sql';

/** What the manifest, the headers and the tags that load others say of the templates. It is part of a plan. */
export interface TemplateIndex {
  /** How each task's own template is parsed. */
  modes: Map<string, Mode>;
  /** Those that are no file. */
  virtual: Map<string, VirtualTemplate>;
  /** Filled as it is asked for. */
  loads: Map<string, Loads>;
}

interface Mode {
  plain: boolean;
  isModel: boolean;
}

interface VirtualTemplate {
  /** `read` gives the files of the snapshot that asks. */
  template(read: ReadSource): Template;
  /** The SQL that is written in the manifest, before anything is blanked in it. */
  typed?: string;
  /** Its text in the YAML, or else what gave rise to it. */
  at: FileSpan;
  /** Where each of its characters stands there, if it is written in YAML. */
  offsets?(): number[];
}

/** The paths that a template loads; undefined stands for one that is computed. */
type Loads = (string | undefined)[];

export interface Templates {
  get(path: string): Template | undefined;
  has(path: string): boolean;
  /** A template's text after its header, without parsing it. */
  sqlOf(path: string): string;
  /** These templates and all that they load by a literal path, at any depth, be they there or not. */
  closure(paths: Iterable<string>): Set<string>;
  loadedBy(path: string): Loads;
  locate(at: FileSpan): FileSpan;
}

/** A file that doesn't match needn't be parsed to tell that it loads nothing. */
export const LOADING_TAG = /\{%[^\w{]*(?:include|import|from|extends)/;
const NO_LOADS: Loads = [];
const SHARED_REBUILD: VirtualTemplate = { template: once(() => parseTemplate(rebuildSql())), at: startOf(MANIFEST) };

export function templatePathOf({ origin, folder, name }: Candidate): string {
  return 'file' in origin ? origin.file : `_sqldag_yml/${idIn(folder, name)}.sql`;
}

export function indexTemplates(candidates: Candidate[], manifest: YamlText, diagnostics: Diagnostic[]): TemplateIndex {
  const index: TemplateIndex = { modes: new Map(), virtual: new Map(), loads: new Map() };
  for (const candidate of candidates) {
    const { origin, layers, declaration } = candidate;
    const { jinja, materialize = 'none' } = mergedKeys(layers);
    const path = templatePathOf(candidate);
    const earlier = index.modes.get(path);
    const mode = { plain: jinja === false, isModel: materialize !== 'none' || earlier?.isModel === true };
    if ('sql' in origin) {
      const sql = mode.isModel ? asViewBody(origin.sql, 0, materialize === 'table') : origin.sql;
      const at = manifest.valueAt(['tasks', origin.entry, 'sql']);
      index.virtual.set(path, { ...written({ text: sql, at, yaml: manifest }, mode.plain), typed: origin.sql });
    } else if (earlier?.plain === !mode.plain) {
      diagnostics.push(diagnostic('invalid-value', declaration, `The tasks that share ${path} must agree on 'jinja'.`));
    }
    index.modes.set(path, mode);
  }
  return index;
}

/** Adds the template that is sent for a task, where that isn't its own. */
export function addScript({ virtual }: TemplateIndex, task: Task, check: CheckScript | undefined, dagId: string): void {
  const { model, scriptPath, templatePath, declaration } = task;
  if (model) {
    const withHint = memoized((hint: string) =>
      parseTemplate(materializingTemplate({ model, dagId, templatePath, hint })),
    );
    const inFile = weaklyMemoized((source: Source) => withHint(queryHint(source.text, source.header.end)?.text ?? ''));
    const inManifest = once(() => withHint(queryHint(virtual.get(templatePath)?.typed ?? '', 0)?.text ?? ''));
    const template = (read: ReadSource): Template => {
      const source = task.file === undefined ? undefined : read(task.file);
      return source ? inFile(source) : inManifest();
    };
    virtual.set(scriptPath, { template, at: declaration });
    virtual.set(REBUILD_PATH, SHARED_REBUILD);
  } else if (check) {
    virtual.set(scriptPath, { template: once(() => parseTemplate(check.text)), at: task.settingAt('check') });
  }
  for (const part of check?.parts ?? []) virtual.set(part.path, written(part, false));
}

export function templatesOf({ modes, virtual, loads }: TemplateIndex, read: ReadSource): Templates {
  const sourceAt = (path: string): Source | undefined => {
    const source = insidePath(path) === path ? read(path) : undefined;
    return source?.unreadable ? undefined : source;
  };
  let last: { path: string; source?: Source; mode?: Mode } | undefined;
  const get = (path: string): Template | undefined => {
    const made = virtual.get(path);
    if (made) return made.template(read);
    // The work on one task asks for its file a dozen times.
    if (last?.path !== path) last = { path, source: sourceAt(path), mode: modes.get(path) };
    const { source, mode } = last;
    return source?.template(mode?.plain ?? source.layer?.keys.jinja === false, mode?.isModel ?? false);
  };
  const sqlOf = (path: string): string => {
    const source = virtual.has(path) ? undefined : sourceAt(path);
    return source ? source.text.slice(source.header.end) : (get(path)?.text ?? '');
  };
  const loadedBy = (path: string): Loads => {
    let found = loads.get(path);
    if (!found) {
      const template = LOADING_TAG.test(sqlOf(path)) ? get(path) : undefined;
      found = template ? loadsOf(template) : NO_LOADS;
      loads.set(path, found);
    }
    return found;
  };
  return {
    get,
    has: (path) => virtual.has(path) || sourceAt(path) !== undefined,
    sqlOf,
    loadedBy,
    closure(paths) {
      const found = new Set(paths);
      for (const path of found) for (const loaded of loadedBy(path)) if (loaded) found.add(loaded);
      return found;
    },
    locate({ file, span }) {
      const made = virtual.get(file);
      if (!made?.offsets) return made?.at ?? { file, span };
      const offsets = made.offsets();
      const start = offsets[span.start] ?? made.at.span.end;
      const end = span.end > span.start ? (offsets[span.end - 1] ?? made.at.span.end - 1) + 1 : start;
      return { file: made.at.file, span: { start, end } };
    },
  };
}

export function loadsOf(template: Template): Loads {
  return referencesOf(template).templates.map(({ path }) => path && (insidePath(path.replace(/^\/+/, '')) ?? ''));
}

function written({ text, at, yaml }: { text: string; at: FileSpan; yaml: YamlText }, plain: boolean): VirtualTemplate {
  return {
    template: once(() => parseSql(text, { plain })),
    at,
    offsets: once(() => alignment(text, yaml.text, at)),
  };
}

/** Where each character of a YAML string stands in its source, which may add indentation, quotes and escapes. */
function alignment(value: string, source: string, { span }: FileSpan): number[] {
  const isSame = (a = '', b = ''): boolean => a === b || (a <= ' ' && b <= ' ') || (a <= ' ' && b === '\\');
  let offset = /[|>]/.test(source[span.start] ?? '') ? source.indexOf('\n', span.start) + 1 : span.start;
  return Array.from({ length: value.length }, (_, index) => {
    while (offset < span.end - 1 && !isSame(value[index], source[offset])) offset++;
    return Math.min(offset++, span.end - 1);
  });
}
