import type { Span } from '../base';
import { objectName, type Pipeline } from '../project';

export interface Completion {
  label: string;
  kind:
    | 'variable'
    | 'param'
    | 'property'
    | 'function'
    | 'method'
    | 'keyword'
    | 'task'
    | 'table'
    | 'column'
    | 'alias'
    | 'join'
    | 'folder'
    | 'file'
    | 'value'
    | 'snippet';
  detail?: string;
  /** Plain text. */
  doc?: string;
  /** What to write, if not the label. A snippet's has tab stops. */
  text?: string;
  /** How many characters before the word it replaces too. */
  reachBack?: number;
}

/** The best come first. `span` is the word that they replace. */
export interface Completions {
  span: Span;
  items: Completion[];
  /** There are more, so they must be asked for again as the word grows. */
  isIncomplete?: boolean;
  /** They are names in SQL: `object` where a table or a procedure stands. */
  sql?: 'name' | 'object';
}

/** Each task by the shortest name that means it. */
export function taskCompletions(pipeline: Pipeline, exceptFile?: string): Completion[] {
  return [...pipeline.tasks.values()]
    .filter(({ file }) => file === undefined || file !== exceptFile)
    .map(({ id, name, file, settings }) => {
      const isUnique = pipeline.resolveTask(name) === id && !pipeline.groups.has(name);
      return { label: isUnique ? name : id, kind: 'task', detail: file ?? id, doc: settings.doc };
    });
}

/** The materialized tasks whose names a template can write, each with what it renders to. */
export function modelCompletions(pipeline: Pipeline, exceptFile: string): Completion[] {
  return (pipeline.namesTasks ? taskCompletions(pipeline, exceptFile) : []).flatMap((item) => {
    const task = pipeline.tasks.get(pipeline.resolveTask(item.label) ?? '');
    const object = task && objectName(task);
    return object && /^[\p{L}_][\p{L}\p{N}_.]*$/u.test(item.label) ? [{ ...item, detail: object }] : [];
  });
}

/** The run of `characters` around an offset. */
export function wordAround(text: string, offset: number, characters: RegExp): Span {
  let [start, end] = [offset, offset];
  while (start > 0 && characters.test(text[start - 1] ?? '')) start--;
  while (end < text.length && characters.test(text[end] ?? '')) end++;
  return { start, end };
}
