// What an adoption has to say. The same words about several tasks are said once.
import { append } from '../../base';

export interface Subject {
  /** For what isn't carried over. It says what to do. */
  leave(text: string): void;
  /** For what changes nothing in a run, or is only assumed. */
  note(text: string): void;
}

export type Findings = ReturnType<typeof newFindings>;

const MOST_NAMED = 12;

export function newFindings(taskCount: number) {
  const left = new Map<string, string[]>();
  const noted = new Map<string, string[]>();
  const about = (name: string): Subject => ({
    leave: (text) => append(left, text, name),
    note: (text) => append(noted, text, name),
  });
  const sentences = (found: Map<string, string[]>): string[] =>
    [...found].map(([text, names]) => {
      const ids = [...new Set(names)].filter(Boolean);
      return ids.length ? `${inWords(ids, taskCount)}: ${text}` : text;
    });
  /** Whom a path of keys in the manifest is about, and its name for them. */
  const at = (path: string[]): [Subject, string] =>
    path[0] === 'tasks' ? [about(path[1] ?? ''), path.slice(2).join('.')] : [about(''), path.join('.')];
  return { at, dag: about(''), task: about, unsettled: () => sentences(left), notes: () => sentences(noted) };
}

function inWords(ids: string[], taskCount: number): string {
  if (ids.length === 1) return `Task ${ids[0]}`;
  if (ids.length === taskCount) return 'Each task';
  const shown =
    ids.length > MOST_NAMED ? [...ids.slice(0, MOST_NAMED - 1), `${ids.length - MOST_NAMED + 1} more`] : ids;
  return `Each of the tasks ${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}
