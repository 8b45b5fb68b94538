// The templates of one snapshot: those in files and those written in the manifest.
import { type FileSpan, parseTemplate, references, type Span, type Template } from '../jinja';
import type { CheckScript } from './check-keys';
import { diagnostic } from './diagnostic';
import type { Mention } from './flow';
import { materializingTemplate, withoutLeadingSemicolon } from './materialize';
import type { Diagnostic, Task } from './model';
import { insidePath } from './names';
import { idIn } from './outline';
import { mergedKeys } from './settings';
import type { ReadSource } from './sources';
import { type Candidate, headerLayer } from './tasks';
import type { YamlText } from './yaml-text';

export interface Templates {
  get(path: string): Template | undefined;
  /** These templates and all that they load by a literal path, at any depth, be they there or not. */
  closure(paths: string[]): Set<string>;
  /** The paths that a template loads; undefined stands for one that is computed. */
  loadedBy(path: string): (string | undefined)[];
  pulledBy(path: string): Mention[];
  locate(at: FileSpan): FileSpan;
  /** Adds the template that is sent for a task, where that isn't its own. */
  addScript(task: Task, check?: CheckScript): void;
}

const referencesOf = new WeakMap<Template, ReturnType<typeof references>>();

export function templatePathOf({ origin, folder, name }: Candidate): string {
  return 'file' in origin ? origin.file : `_sqldag_yml/${idIn(folder, name)}.sql`;
}

export function templatesOf(
  candidates: Candidate[],
  manifest: YamlText,
  read: ReadSource,
  diagnostics: Diagnostic[],
): Templates {
  const plainByPath = new Map<string, boolean>();
  const written = new Map<string, { template: Template; at: FileSpan; yaml: YamlText }>();
  const models = new Set<string>();
  const scripts = new Map<string, { template?: Template; text(): string; at: FileSpan }>();
  for (const candidate of candidates) {
    const { origin, layers, declaration } = candidate;
    const { jinja, materialize = 'none' } = mergedKeys(layers);
    const [path, plain] = [templatePathOf(candidate), jinja === false];
    if (materialize !== 'none') models.add(path);
    if ('sql' in origin) {
      const at = manifest.valueAt(['tasks', origin.entry, 'sql']);
      written.set(path, {
        template: parseTemplate(models.has(path) ? withoutLeadingSemicolon(origin.sql, 0) : origin.sql, { plain }),
        at,
        yaml: manifest,
      });
    } else if (plainByPath.get(path) === !plain) {
      diagnostics.push(diagnostic('invalid-value', declaration, `The tasks that share ${path} must agree on 'jinja'.`));
    }
    plainByPath.set(path, plain);
  }

  const get = (path: string): Template | undefined => {
    if (written.has(path)) return written.get(path)?.template;
    const script = scripts.get(path);
    if (script) {
      script.template ??= parseTemplate(script.text());
      return script.template;
    }
    const source = insidePath(path) === path ? read(path) : undefined;
    if (!source || source.unreadable) return undefined;
    return source.template(plainByPath.get(path) ?? headerLayer(source)?.keys.jinja === false, models.has(path));
  };
  const referencesIn = (path: string): ReturnType<typeof references> | undefined => {
    const template = get(path);
    if (template && !referencesOf.has(template)) referencesOf.set(template, references(template));
    return template && referencesOf.get(template);
  };
  const loadedBy = (path: string): (string | undefined)[] =>
    referencesIn(path)?.templates.map((loaded) => loaded.path && (insidePath(loaded.path.replace(/^\/+/, '')) ?? '')) ??
    [];
  return {
    get,
    loadedBy,
    addScript({ model, scriptPath, templatePath, declaration, settingAt }, check) {
      if (model) scripts.set(scriptPath, { text: () => materializingTemplate(model, templatePath), at: declaration });
      else if (check) scripts.set(scriptPath, { text: () => check.text, at: settingAt('check') });
      for (const { path, text, ...place } of check?.parts ?? []) {
        written.set(path, { template: parseTemplate(text), ...place });
      }
    },
    closure(paths) {
      const found = new Set(paths);
      for (const path of found) for (const loaded of loadedBy(path)) if (loaded) found.add(loaded);
      return found;
    },
    pulledBy: (file) =>
      referencesIn(file)?.xcomTasks.map(({ name, span }) => ({ name, file, span: unquoted(span) })) ?? [],
    locate({ file, span }) {
      const found = written.get(file);
      if (!found) return scripts.get(file)?.at ?? { file, span };
      const offsets = alignment(found.template.text, found.yaml.text, found.at);
      const start = offsets[span.start] ?? found.at.span.end;
      const end = span.end > span.start ? (offsets[span.end - 1] ?? found.at.span.end - 1) + 1 : start;
      return { file: found.yaml.file, span: { start, end } };
    },
  };
}

export function unquoted({ start, end }: Span): Span {
  return { start: start + 1, end: end - 1 };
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
