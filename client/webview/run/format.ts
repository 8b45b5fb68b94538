import type { RunState } from '../../src/run/messages';

export const STATES: Record<RunState, { word: string; icon: string; active?: true }> = {
  running: { word: 'Running', icon: 'loading codicon-modifier-spin', active: true },
  up_for_retry: { word: 'Waiting to retry', icon: 'history', active: true },
  cancelling: { word: 'Cancelling', icon: 'loading codicon-modifier-spin', active: true },
  success: { word: 'Succeeded', icon: 'pass' },
  failed: { word: 'Failed', icon: 'error' },
  cancelled: { word: 'Cancelled', icon: 'circle-slash' },
  skipped: { word: 'Skipped', icon: 'debug-step-over' },
  upstream_failed: { word: 'Upstream failed', icon: 'warning' },
};

export function duration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 60) return `${(Math.floor(milliseconds / 100) / 10).toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function rowCount(rows: number): string {
  return `${rows.toLocaleString('en-US')} ${rows === 1 ? 'row' : 'rows'}`;
}

export function isNumeric(type: string): boolean {
  return /^((tiny|small|big)?int|bit|decimal|numeric|(small)?money|float|real)\b/i.test(type);
}
