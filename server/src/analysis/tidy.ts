// From what the checks found to what a user is shown.

import { type Diagnostic, diagnostic, type FileSpan, groupBy, isError, weaklyMemoized } from '../base';
import { CODES } from '../checks';
import type { Pipeline, Task } from '../project';

export const MOST_DIAGNOSTICS = 200;
const RANKS = { error: 0, warning: 1, info: 2 };

/** The header of a file that is no task, such as one of macros, speaks for that file. */
export function isAllowed(pipeline: Pipeline, task: Task | undefined, { code, file }: Diagnostic): boolean {
  if (CODES[code]?.fixed) return false;
  if (pipeline.allow.includes(code) || task?.allow.includes(code)) return true;
  const own = pipeline.yaml(file)?.dataAt(['allow']);
  return Array.isArray(own) ? own.includes(code) : own === code;
}

/** Moves a diagnostic on a task that is written in the manifest to where the user finds it. */
export function located({ locate }: Pipeline, found: Diagnostic): Diagnostic {
  const stays = (at: FileSpan): boolean => locate(at).file === at.file;
  if (stays(found) && (found.fixes ?? []).every(({ edits }) => edits.every(stays))) return found;
  const fixes = found.fixes?.map(({ title, edits }) => ({
    title,
    edits: edits.map((edit) => ({ ...edit, ...locate(edit) })),
  }));
  return { ...found, ...locate(found), ...(fixes && { fixes }) };
}

/** One file's problems in order, each once. */
export const tidied = weaklyMemoized((found: Diagnostic[]): Diagnostic[] => {
  const keyed = found
    .toSorted((a, b) => a.span.start - b.span.start)
    .map((one) => [`${one.span.start}:${one.code}:${one.message}`, one] as const);
  const sorted = [...new Map(keyed).values()];
  // A tag that fails names no table either, which is no news.
  const errors = sorted.filter(isError);
  let next = 0;
  return sorted.filter(({ code, span }) => {
    if (code !== 'unknown-tables') return true;
    while ((errors[next]?.span.start ?? Infinity) < span.start) next++;
    return (errors[next]?.span.start ?? Infinity) >= span.end;
  });
});

/** Of each file's problems the gravest, and a note that says how many more there are. */
export function capped(found: Diagnostic[]): Diagnostic[] {
  return [...groupBy(found, ({ file }) => file).values()].flatMap(cappedInFile);
}

function cappedInFile(sorted: Diagnostic[]): Diagnostic[] {
  if (sorted.length <= MOST_DIAGNOSTICS) return sorted;
  const shown = new Set(sorted.toSorted((a, b) => RANKS[a.severity] - RANKS[b.severity]).slice(0, MOST_DIAGNOSTICS));
  const hidden = sorted.filter((one) => !shown.has(one));
  const [count, errors] = [hidden, hidden.filter(isError)].map(({ length }) => length.toLocaleString('en'));
  const message = `This file has ${count} more problems than the ${MOST_DIAGNOSTICS} that are shown. Errors among them: ${errors}.`;
  const { file, span } = hidden[0] as Diagnostic;
  return sorted.flatMap((one) =>
    shown.has(one) ? one : one === hidden[0] ? diagnostic('too-many-problems', { file, span }, message) : [],
  );
}
