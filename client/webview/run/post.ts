import type { PageMessage } from '../../src/run/messages';
import type { GridSelection } from './selection';

/** Where the user was in the transcript on show. It outlasts the page, which hiding the panel destroys. */
export interface ScrollState {
  task: number;
  /** Absent while the transcript follows its end. */
  top?: number;
  grids: Record<number, { top: number; left: number; selection?: GridSelection }>;
}

const editor = acquireVsCodeApi<ScrollState>();

export function post(message: PageMessage): void {
  editor.postMessage(message);
}

export function placeIn(task: number): ScrollState {
  const saved = editor.getState();
  return saved?.task === task ? saved : { task, grids: {} };
}

export function remember(place: ScrollState): void {
  editor.setState(place);
}
