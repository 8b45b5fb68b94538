// Which task runs when, and how each ends, by Airflow's rules. It has no clock and does no I/O.
import type { TriggerRule } from '../pipeline';
import type { FinalState } from './events';
import { type Tally, verdictOf } from './trigger-rules';

export interface Node {
  id: string;
  upstream: string[];
  rule: TriggerRule;
  retries?: number;
  failureThreshold?: number;
  /**
   * What happens when its rule lets it run. `hold`: nothing, ever. `pass_over`: it counts as a success. `bridge`: the
   * same and unreported, for a task that wasn't chosen but lies between two that were.
   */
  action: 'run' | 'hold' | 'pass_over' | 'bridge';
  /** How it ended before a resume. */
  kept?: { state: FinalState; skips?: string[] };
}

export type TryEnd =
  | { state: 'success'; skips?: string[] }
  /** `counts` towards `failure_threshold`: not so a try that was never sent. */
  | { state: 'failed'; retry: boolean; counts: boolean };

export type Step =
  /** `retry` is 0 for the first try. */
  | { step: 'start'; task: string; retry: number }
  /** Call `wake` after the retry delay. */
  | { step: 'sleep'; task: string }
  | { step: 'failures'; task: string; inARow: number }
  /** A task that is `upstream_failed` ends again if a branch then skips it. */
  | { step: 'end'; task: string; state: FinalState; reason?: string; skips?: string[]; passedOver?: boolean }
  /** The last step of all. */
  | { step: 'over'; state: 'success' | 'failed'; notRun: string[] };

/** Each call gives what to do next. */
export interface Scheduler {
  begin(): Step[];
  tried(task: string, end: TryEnd): Step[];
  wake(task: string): Step[];
  /** No more tries start. Those under way must still be reported. */
  cancel(): Step[];
}

export interface Rules {
  parallel: number;
  /** The nodes are the whole pipeline, so its last tasks decide the run's state. Otherwise any failure fails it. */
  whole: boolean;
  /** Failures in a row before this run, by task. */
  failures?: Map<string, number>;
}

interface Slot extends Node {
  /** `queued` and `woken`: for its first try or a later one, it lacks only a place. */
  state: 'waiting' | 'queued' | 'running' | 'sleeping' | 'woken' | FinalState;
  tally: Tally;
  downstream: Slot[];
  tries: number;
  inARow: number;
  /** A task that failed before it, one that was skipped just before it, and a branch that skips it. */
  failedBefore?: string;
  skippedBefore?: string;
  skippedBy?: string;
}

/** A branch leaves alone a task that is running or has run. */
const SKIPPABLE = new Set<Slot['state']>(['waiting', 'queued', 'sleeping', 'woken', 'upstream_failed']);

/** Each of `nodes` comes after its upstream nodes. */
export function createScheduler(nodes: Node[], { parallel, whole, failures }: Rules): Scheduler {
  const slots = new Map(nodes.map((node) => [node.id, slotOf(node, failures?.get(node.id) ?? 0)]));
  const all = [...slots.values()];
  for (const slot of all) for (const id of slot.upstream) slots.get(id)?.downstream.push(slot);
  /** Those whose upstream tasks have changed since they were last judged. */
  const stale = new Set(all);
  let steps: Step[] = [];
  let running = 0;
  let cancelled = false;
  let isOver = false;

  function settle(slot: Slot, state: FinalState): void {
    const isOverruled = slot.state === 'upstream_failed';
    slot.state = state;
    for (const next of slot.downstream) {
      if (isOverruled) next.tally.upstream_failed--;
      next.tally[state]++;
      if (state === 'failed') next.failedBefore ??= slot.id;
      if (state === 'upstream_failed') next.failedBefore ??= slot.failedBefore;
      if (state === 'skipped') next.skippedBefore ??= slot.id;
      stale.add(next);
    }
  }

  function end(slot: Slot, state: FinalState, details: { reason?: string; skips?: string[] } = {}): void {
    settle(slot, state);
    if (slot.action !== 'bridge') steps.push({ step: 'end', task: slot.id, state, ...details });
  }

  function endUnrun(slot: Slot, state: 'skipped' | 'upstream_failed'): void {
    end(slot, state, { reason: reasonFor(slot, state) });
  }

  function skipAfter(branch: Slot, skips: string[] = []): void {
    for (const slot of skips.flatMap((id) => slots.get(id) ?? [])) {
      slot.skippedBy ??= branch.id;
      if (!cancelled && SKIPPABLE.has(slot.state)) endUnrun(slot, 'skipped');
    }
  }

  function start(slot: Slot): void {
    running++;
    slot.state = 'running';
    steps.push({ step: 'start', task: slot.id, retry: slot.tries++ });
  }

  /** As in Airflow, a pass judges by how things stood when it began, so an end spreads one edge at a time. */
  function pass(): void {
    const waiting = [...stale].filter(({ state }) => state === 'waiting');
    stale.clear();
    const verdicts = waiting.map((slot) => [slot, verdictOf(slot.rule, slot.tally)] as const);
    for (const [slot, verdict] of verdicts) {
      if (verdict === 'run') admit(slot);
      else if (verdict !== 'wait') endUnrun(slot, verdict);
    }
  }

  function admit(slot: Slot): void {
    if (slot.action === 'run') slot.state = 'queued';
    else if (slot.action !== 'hold') settle(slot, 'success');
    if (slot.action === 'pass_over')
      steps.push({ step: 'end', task: slot.id, state: 'skipped', reason: 'passed over', passedOver: true });
  }

  function fail(slot: Slot, { retry, counts }: Extract<TryEnd, { state: 'failed' }>): void {
    const { id, failureThreshold, retries = 0 } = slot;
    const isCounted = failureThreshold !== undefined && counts && !cancelled;
    if (isCounted) steps.push({ step: 'failures', task: id, inARow: ++slot.inARow });
    if (isCounted && slot.inARow <= failureThreshold) {
      end(slot, 'skipped', {
        reason: `failure ${slot.inARow} of the ${failureThreshold} that failure_threshold allows`,
      });
    } else if (!retry || cancelled || slot.tries > retries) end(slot, 'failed');
    else if (slot.skippedBy) endUnrun(slot, 'skipped');
    else {
      slot.state = 'sleeping';
      steps.push({ step: 'sleep', task: id });
    }
  }

  function advance(): Step[] {
    while (!cancelled && stale.size > 0) pass();
    for (const slot of cancelled ? [] : all) {
      if (running === parallel) break;
      if (slot.state === 'queued' || slot.state === 'woken') start(slot);
    }
    if (!isOver && running === 0 && !all.some(({ state }) => state === 'sleeping')) {
      isOver = true;
      steps.push(lastStep(all, whole && !cancelled));
    }
    const next = steps;
    steps = [];
    return next;
  }

  return {
    begin() {
      for (const slot of all) if (slot.kept) settle(slot, slot.kept.state);
      for (const slot of all) skipAfter(slot, slot.kept?.skips);
      return advance();
    },
    tried(task, tryEnd) {
      const slot = slots.get(task);
      if (slot?.state !== 'running') throw new Error(`${task} is not running.`);
      running--;
      if (tryEnd.state === 'failed') fail(slot, tryEnd);
      else {
        if (slot.inARow > 0) steps.push({ step: 'failures', task, inARow: 0 });
        end(slot, 'success', tryEnd.skips && { skips: tryEnd.skips });
        skipAfter(slot, tryEnd.skips);
      }
      return advance();
    },
    wake(task) {
      const slot = slots.get(task);
      if (slot?.state === 'sleeping') slot.state = 'woken';
      return advance();
    },
    cancel() {
      cancelled = true;
      for (const slot of all) if (slot.state === 'sleeping' || slot.state === 'woken') end(slot, 'failed');
      return advance();
    },
  };
}

function slotOf(node: Node, inARow: number): Slot {
  const tally = { all: node.upstream.length, success: 0, skipped: 0, failed: 0, upstream_failed: 0 };
  return { ...node, state: 'waiting', tally, downstream: [], tries: 0, inARow };
}

function reasonFor({ rule, failedBefore, skippedBefore, skippedBy }: Slot, verdict: FinalState): string {
  if (skippedBy) return `${skippedBy} took another branch`;
  if (verdict === 'upstream_failed') return `${failedBefore} failed`;
  return rule === 'all_success' ? `${skippedBefore} was skipped` : `its trigger rule is ${rule}`;
}

function lastStep(slots: Slot[], byLeaves: boolean): Step {
  const notRun = slots
    .filter(({ state, action }) => (state === 'waiting' || state === 'queued') && action !== 'bridge')
    .map(({ id }) => id);
  const deciding = slots.filter(({ downstream }) => !byLeaves || downstream.length === 0);
  const failed = notRun.length > 0 || deciding.some(({ state }) => state === 'failed' || state === 'upstream_failed');
  return { step: 'over', state: failed ? 'failed' : 'success', notRun };
}
