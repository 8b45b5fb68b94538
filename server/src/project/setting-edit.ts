import type { Fix, TextEdit } from '../base';
import { impliesTable, type KeyPath, type Layer, MANIFEST, type YamlText } from '../config';
import type { Pipeline } from './pipeline';
import { tasksOfFile, taskWithId } from './queries';
import { taskTreeOf } from './task-tree';
import type { Task } from './tasks/task';

/**
 * Sets top-level keys of the manifest or of a file's header, which is made if need be. Each value is YAML on one line.
 * There are no edits where the YAML is broken. A file that can have no header gets them in its tasks' entries.
 */
export function settingEdits(pipeline: Pipeline, file: string, settings: Record<string, string>): TextEdit[] {
  if (file !== MANIFEST && !pipeline.settings.discover)
    return tasksOfFile(pipeline, file).flatMap((task) => taskEdits(pipeline, task, settings));
  const text = pipeline.text(file);
  const yaml = pipeline.yaml(file);
  if (text === undefined || yaml?.syntaxErrors.length || (yaml?.data != null && !(yaml.data instanceof Map))) return [];
  // With one more key, such a header would stop meaning that.
  const all = Object.entries(yaml && impliesTable(yaml) ? { materialize: 'table', ...settings } : settings);
  const fresh = all.filter(([key]) => yaml?.dataAt([key]) === undefined).map((entry) => entry.join(': '));
  const newline = newlineOf(text);
  if (!yaml) return [{ file, span: { start: 0, end: 0 }, text: ['/* sqldag', ...fresh, '*/', ''].join(newline) }];
  const changed = all.flatMap(([key, value]) => (yaml.dataAt([key]) === undefined ? [] : replaced(yaml, [key], value)));
  return fresh.length ? [...changed, added(yaml, fresh, newline)] : changed;
}

/** Adds one entry, given as YAML on one line, to the mapping under a top-level key. */
export function entryEdits(pipeline: Pipeline, file: string, key: string, entry: string): TextEdit[] {
  const yaml = pipeline.yaml(file);
  const mapping = yaml?.dataAt([key]);
  if (!yaml || !(mapping instanceof Map) || !mapping.size)
    return mapping == null || mapping instanceof Map ? settingEdits(pipeline, file, { [key]: `{ ${entry} }` }) : [];
  return addedTo(yaml, [key], entry);
}

/** The same as `settingEdits` in a task's entry of `tasks`, if it has one. */
export function taskEdits(pipeline: Pipeline, task: Task, settings: Record<string, string>): TextEdit[] {
  const { yaml, path = [] } = entryOf(pipeline, task) ?? {};
  const mapping = yaml?.dataAt(path);
  // An alias or an anchor is shared with other entries.
  const written = yaml?.text.slice(yaml.keyAt(path).span.end, yaml.valueAt(path).span.start + 1) ?? '';
  if (!yaml || !(mapping instanceof Map) || !mapping.size || /[*&]/.test(written)) return [];
  const own = yaml.valueAt(path).span;
  return Object.entries(settings).flatMap(([key, value]) => {
    const { start } = yaml.keyAt([...path, key]).span;
    const isOwn = mapping.has(key) && own.start <= start && start < own.end;
    return isOwn ? replaced(yaml, [...path, key], value) : addedTo(yaml, path, `${key}: ${value}`);
  });
}

export function entryOf({ files }: Pipeline, { id }: Task): Layer | undefined {
  return taskTreeOf(files)
    .byId.get(id)
    ?.layers.findLast(({ path }) => path[0] === 'tasks');
}

function addedTo(yaml: YamlText, path: KeyPath, entry: string): TextEdit[] {
  const { file, text, syntaxErrors } = yaml;
  const { start, end } = yaml.valueAt(path).span;
  const insertion = (at: number, inserted: string) => [{ file, span: { start: at, end: at }, text: inserted }];
  if (syntaxErrors.length || text[start] === '*') return [];
  if (text[start] === '{') return insertion(start + 1, ` ${entry},${/\s/.test(text[start + 1] ?? '') ? '' : ' '}`);
  const indent = ' '.repeat(start - text.lastIndexOf('\n', start) - 1);
  return insertion(start + text.slice(start, end).trimEnd().length, newlineOf(text) + indent + entry);
}

/** The same as `settingEdits` for one task, as a quick fix if there can be one. */
export function settingFix(pipeline: Pipeline, id: string, title: string, settings: Record<string, string>): Fix[] {
  const task = taskWithId(pipeline, id);
  const { file, templatePath } = task ?? {};
  // A runner's header would speak for all of the runner.
  const inHeader = () => (file === undefined || file !== templatePath ? [] : settingEdits(pipeline, file, settings));
  const edits = task && !pipeline.settings.discover ? taskEdits(pipeline, task, settings) : inHeader();
  return edits.length ? [{ title, edits }] : [];
}

export function disabling(pipeline: Pipeline, id: string): Fix[] {
  return settingFix(pipeline, id, "Take this file out of the pipeline, with 'enabled: false'", { enabled: 'false' });
}

/** Each of a file's diagnostics may ask for this, so only its start is looked at. */
export function newlineOf(text: string): string {
  return text.slice(0, 10_000).includes('\r\n') ? '\r\n' : '\n';
}

function replaced({ file, text, keyAt, valueAt }: YamlText, path: KeyPath, value: string): TextEdit {
  const key = String(path.at(-1));
  const { start } = keyAt(path).span;
  const end = start + text.slice(start, valueAt(path).span.end).trimEnd().length;
  // The spans of quoted text leave out the quotes.
  const quoteAt = (offset: number): number => Number(/['"]/.test(text[offset] ?? ''));
  return { file, span: { start: start - quoteAt(start - 1), end: end + quoteAt(end) }, text: `${key}: ${value}` };
}

function added(
  { file, text, span: { start, end }, data, valueAt }: YamlText,
  entries: string[],
  newline: string,
): TextEdit {
  const insertion = (offset: number, inserted: string): TextEdit => ({
    file,
    span: { start: offset, end: offset },
    text: inserted,
  });
  if (data === null) return insertion(end, ['', ...entries, ''].join(newline));
  const first = valueAt([]).span.start;
  if (text[first] === '{') return insertion(first + 1, ` ${entries.join(', ')},`);
  // In `/* sqldag key: value */`, YAML counts columns from the end of the word.
  const indent = ' '.repeat(first - Math.max(start, text.lastIndexOf('\n', first) + 1));
  const last = start + text.slice(start, end).trimEnd().length;
  const closer = file !== MANIFEST && !text.slice(last, end).includes('\n') ? newline : '';
  return insertion(last, entries.map((entry) => newline + indent + entry).join('') + closer);
}
