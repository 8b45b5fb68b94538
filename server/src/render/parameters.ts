// A task's `parameters` in its renderings.

import { type Diagnostic, diagnostic, type FileSpan } from '../base';
import { parameterValues, type TaskParameters } from '../config';
import {
  type MappedSql,
  type Observer,
  type Piece,
  type Printed,
  type Rendering,
  render,
  sourceSpanOf,
  type TemplateContext,
} from '../jinja';
import type { Pipeline, Task } from '../project';
import {
  isInComment,
  literalEdits,
  type ParameterValues,
  type Placeholder,
  type PlaceholderFault,
  type Placeholders,
  parameterEdits,
  parameterLiteral,
  placeholderFaults,
  placeholdersIn,
  type SqlEdit,
  UNKNOWN,
} from '../tsql';

/** Its SQL still has the placeholders. Its problems, tags and stand-ins include those of the values. */
export interface TaskRendering extends Rendering {
  parameters?: Placeholders & { values: ParameterValues; stoodIn: Set<string> };
}

const FAULT_CODES = {
  missing: 'missing-parameter',
  count: 'parameter-count',
  unsafe: 'unsafe-placeholder',
  value: 'invalid-parameter',
} as const;

export function renderWithParameters(
  pipeline: Pipeline,
  task: Task,
  context: TemplateContext,
  observer?: Observer,
): TaskRendering {
  const script = render(task.scriptPath, context, pipeline, observer);
  if (!task.parameters) return script;
  const all = [script];
  const stoodIn = new Set<string>();
  const values = parameterValues(task.parameters, ({ path }, name) => {
    const rendering = render(path, context, pipeline, observer);
    if (rendering.standIns.length) stoodIn.add(name);
    all.push(rendering);
    return rendering.sql;
  });
  return {
    ...script,
    problems: all.flatMap(({ problems }) => problems),
    printed: all.flatMap(({ printed }) => printed),
    standIns: [...new Set(all.flatMap(({ standIns }) => standIns))],
    parameters: { ...placeholdersIn(script.sql, values, task.parameters.style), values, stoodIn },
  };
}

/** The same before a run, when text that has a tag is unknown. */
export function withParametersUnknown(rendering: Rendering, parameters: TaskParameters): TaskRendering {
  const values = parameterValues(parameters, ({ text }) => (/\{[{%#]|<</.test(text) ? UNKNOWN : text));
  const found = placeholdersIn(rendering.sql, values, parameters.style);
  return { ...rendering, parameters: { ...found, values, stoodIn: new Set() } };
}

/** As the server comes to see it, with a literal for each placeholder. One in a string, which is refused, is unknown. */
export function withLiterals({ parameters, ...rendering }: TaskRendering): Rendering {
  if (!parameters) return rendering;
  // A list that is refused would only add a syntax error.
  const isRefused = ({ value }: Placeholder) =>
    Array.isArray(value) && (parameters.style === 'pyodbc' || !value.length);
  const all = parameters.all.map((one) =>
    isRefused(one) ? { ...one, value: parameters.style === 'pyodbc' ? null : [null] } : one,
  );
  const quoted = all.filter((one) => one.inside && !isInComment(one)).map((one) => ({ ...one, text: UNKNOWN }));
  const edits = [...literalEdits(rendering.sql, all), ...quoted].sort((a, b) => a.start - b.start);
  return { ...rendering, ...edited(rendering, edits) };
}

/** What is sent, given that `parameterErrors` has none. */
export function asSent({ parameters, ...rendering }: TaskRendering): Rendering {
  return parameters ? { ...rendering, ...edited(rendering, parameterEdits(rendering.sql, parameters)) } : rendering;
}

export function parameterErrors(task: Task, rendering: TaskRendering): Diagnostic[] {
  const { sql, parameters } = rendering;
  if (!parameters) return [];
  const placeOf = ({ placeholder }: PlaceholderFault): FileSpan | undefined =>
    placeholder
      ? sourceSpanOf(rendering.pieces, placeholder)
      : task.parameters?.items[parameters.all.length]?.declaration;
  return placeholderFaults(sql, parameters, parameters.values).map((fault) =>
    diagnostic(FAULT_CODES[fault.kind], placeOf(fault) ?? task.declaration, fault.message),
  );
}

/** `part` was cut from `whole`, where its placeholders keep the values that they have there. */
export function withParametersOf(whole: TaskRendering, part: Rendering): TaskRendering {
  if (!whole.parameters) return part;
  const { style, all, values: given } = whole.parameters;
  const placeIn = ({ pieces }: MappedSql) => {
    return (placeholder: Placeholder): string => JSON.stringify(sourceSpanOf(pieces, placeholder));
  };
  const kept = new Set(placeholdersIn(part.sql, given, style).all.map(placeIn(part)));
  const values = Array.isArray(given)
    ? all.flatMap((one) => (kept.has(placeIn(whole)(one)) ? [one.value ?? null] : []))
    : given;
  return { ...part, parameters: { ...whole.parameters, ...placeholdersIn(part.sql, values, style), values } };
}

/** Each placeholder as if it were a tag that printed its value. */
export function printedPlaceholders({ parameters, pieces, problems }: TaskRendering, task: Task): Printed[] {
  const failed = new Set(problems.map(({ file }) => file));
  const hasFailed = ({ name }: Placeholder): boolean =>
    [task.parameters?.items.find((item) => item.name === name)?.value]
      .flat()
      .some((part) => typeof part === 'object' && part !== null && failed.has(part.path));
  // A tag that failed may have left placeholders out, and so moved the values of a list.
  const isShifted = Array.isArray(parameters?.values) && failed.has(task.scriptPath);
  return (isShifted ? [] : (parameters?.all ?? [])).flatMap((one) => {
    const at = sourceSpanOf(pieces, one);
    const isWritten = at && at.span.end - at.span.start === one.end - one.start;
    if (!isWritten || one.inside || one.value === undefined || hasFailed(one)) return [];
    return { ...at, text: parameterLiteral(one.value), isStandIn: parameters?.stoodIn.has(one.name) };
  });
}

/** What a tag printed stays one piece, so that a secret in it is still found. */
function edited({ sql, pieces }: MappedSql, edits: SqlEdit[]): MappedSql {
  const [texts, result]: [string[], Piece[]] = [[], []];
  let [length, done, next] = [0, 0, 0];
  const write = (text: string, { file, span, verbatim }: Omit<Piece, 'output'>): void => {
    if (text) result.push({ file, span, verbatim, output: { start: length, end: length + text.length } });
    texts.push(text);
    length += text.length;
  };
  for (const piece of pieces) {
    const { file, span, output, verbatim } = piece;
    const source = (at: number): number => span.start + Math.min(at, output.end) - output.start;
    let printed = '';
    const put = (text: string, start: number, end: number, isWritten: boolean): void => {
      if (verbatim) write(text, { file, span: { start: source(start), end: source(end) }, verbatim: isWritten });
      else printed += text;
    };
    const isLast = piece === pieces.at(-1);
    for (let edit = edits[next]; edit && (edit.start < output.end || isLast); edit = edits[++next]) {
      put(sql.slice(done, edit.start), done, edit.start, true);
      put(edit.text, edit.start, edit.end, false);
      done = edit.end;
    }
    put(sql.slice(done, output.end), done, output.end, true);
    done = Math.max(done, output.end);
    write(printed, piece);
  }
  return { sql: texts.join(''), pieces: result };
}
