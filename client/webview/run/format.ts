import type { TimedState } from '../../src/run/messages';
import { duration, type RunState, STATES } from '../../src/run/states';
import { element, setText } from '../dom';

export function markOf(state: RunState): string {
  const { icon } = STATES[state];
  return `codicon codicon-${icon} mark${icon === 'loading' ? ' codicon-modifier-spin' : ''}`;
}

const TIME = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
export const timeOfDay = new Intl.DateTimeFormat(undefined, TIME).format;
export const exactTime = new Intl.DateTimeFormat(undefined, { ...TIME, fractionalSecondDigits: 3 }).format;
export const day = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' }).format;

/** When each running clock read zero. */
const running = new Map<HTMLElement, number>();
setInterval(() => {
  for (const [node, zero] of running) {
    if (node.isConnected) setText(node, duration(performance.now() - zero));
    else running.delete(node);
  }
}, 100);

/** A duration that counts on between updates. */
export function createClock() {
  const node = element('span', { class: 'elapsed' });
  return {
    node,
    show({ state, elapsed }: TimedState): void {
      setText(node, elapsed === undefined ? '' : duration(elapsed));
      if (elapsed !== undefined && STATES[state].active) running.set(node, performance.now() - elapsed);
      else running.delete(node);
    },
  };
}
