import type { ContextEdit } from '../../../server/src/ide';
import type { FormEdit, FromForm } from '../../src/run-context/messages';

/** Kept by the editor while the page is hidden, which destroys it. */
interface FormState {
  path?: string;
  /** Refused text, by row. */
  drafts: Record<string, string>;
}

const editor = acquireVsCodeApi<FormState>();
const state = editor.getState() ?? { drafts: {} };
const waiting = new Map<number, (problem: string | undefined) => void>();
let editCount = 0;

export function post(message: FromForm): void {
  editor.postMessage(message);
}

/** Gives the reason if the edit is refused, and then the first valid one of `fallbacks` has applied. */
export function submit(edit: FormEdit, fallbacks: ContextEdit[]): Promise<string | undefined> {
  const id = ++editCount;
  post({ type: 'edit', id, edit, fallbacks });
  return new Promise((resolve) => waiting.set(id, resolve));
}

export function settle(id: number, problem: string | undefined): void {
  waiting.get(id)?.(problem);
  waiting.delete(id);
}

export function keepPath(path: string): void {
  state.path = path;
  editor.setState(state);
}

export function draftOf(row: string): string | undefined {
  return state.drafts[row];
}

export function keepDraft(row: string, text: string | undefined): void {
  if (text === undefined) delete state.drafts[row];
  else state.drafts[row] = text;
  editor.setState(state);
}
