// How a state and a duration read, alike in the panel, the tree and the graph.
import type { CancelEffect } from '../../../server/src/sqlserver';

export type RunState = keyof typeof STATES;

export interface TaskProgress {
  state: RunState;
  /** Milliseconds so far. Absent if it never started. */
  elapsed?: number;
}

/**
 * The scheduler's states, and those that only the editor tells apart. An `active` one has a clock running.
 * Each outcome has a codicon of its own shape, so that colour is never the only sign.
 */
export const STATES = {
  waiting: { word: 'Waiting', icon: 'circle-large', active: false },
  running: { word: 'Running', icon: 'loading', active: true },
  up_for_retry: { word: 'Waiting to retry', icon: 'history', active: true },
  cancelling: { word: 'Cancelling', icon: 'loading', active: true },
  success: { word: 'Succeeded', icon: 'pass', active: false },
  failed: { word: 'Failed', icon: 'error', active: false },
  cancelled: { word: 'Cancelled', icon: 'circle-slash', active: false },
  cancelled_late: { word: 'Cancelled too late', icon: 'warning', active: false },
  cancel_unconfirmed: { word: 'May have committed', icon: 'question', active: false },
  skipped: { word: 'Skipped', icon: 'debug-step-over', active: false },
  upstream_failed: { word: 'Upstream failed', icon: 'warning', active: false },
  held: { word: 'Held back', icon: 'debug-pause', active: false },
  not_run: { word: 'Not run', icon: 'circle-large', active: false },
  unfinished: { word: 'Unfinished', icon: 'question', active: false },
} as const;

const BY_URGENCY: RunState[] = [
  'cancelling',
  'running',
  'up_for_retry',
  'cancel_unconfirmed',
  'cancelled_late',
  'failed',
  'cancelled',
  'unfinished',
  'upstream_failed',
  'waiting',
  'held',
  'not_run',
  'success',
  'skipped',
];

/** The state of a task that a cancel ended. */
export const AFTER_CANCEL: Record<CancelEffect, RunState> = {
  stopped: 'cancelled',
  too_late: 'cancelled_late',
  unconfirmed: 'cancel_unconfirmed',
};

/** The state of a run that did not succeed. It reads as cancelled only if the cancel stopped something. */
export function unsuccessfulState(tasks: { state: RunState }[], wasCancelled: boolean): RunState {
  const ended = tasks.filter(({ state }) => Object.values(AFTER_CANCEL).includes(state));
  return (
    summaryState(ended) ?? (wasCancelled && tasks.some(({ state }) => state === 'not_run') ? 'cancelled' : 'failed')
  );
}

export function duration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 60) return `${(Math.floor(milliseconds / 100) / 10).toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Such as "1 failed, 3 succeeded": what matters most comes first. */
export function countsInWords(tasks: { state: RunState }[]): string {
  return BY_URGENCY.flatMap((state) => {
    const { length } = tasks.filter((task) => task.state === state);
    return length ? `${length} ${STATES[state].word.toLowerCase()}` : [];
  }).join(', ');
}

/** The state that speaks for several tasks: work under way, else the worst outcome. */
export function summaryState(tasks: { state: RunState }[]): RunState | undefined {
  return BY_URGENCY.find((state) => tasks.some((task) => task.state === state));
}
