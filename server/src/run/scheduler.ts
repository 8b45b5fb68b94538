// Which task runs when, and how each ends, by Airflow's rules. It has no clock and does no I/O.
import type { TriggerRule } from '../pipeline';
import type { FinalState } from './events';
import { type Tally, verdictOf } from './trigger-rules';
import { emptyTally, upstreamLists } from './upstream';

export interface Node {
  id: string;
  /** Nodes that wait for the same tasks share one list. */
  upstream: string[][];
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
  /** A task that has ended can end again, when a branch skips it. */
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
  /** As before Airflow 3.2: a branch also marks as skipped a child that is running or has run. */
  skipsStarted?: boolean;
}

interface Slot extends Node {
  /** `queued` and `woken`: for its first try or a later one, it lacks only a place. */
  state: 'waiting' | 'queued' | 'running' | 'sleeping' | 'woken' | FinalState;
  tally: Tally;
  tries: number;
  inARow: number;
  /** A task that failed before it, one that was skipped just before it, and a branch that skips it. */
  failedBefore?: string;
  skippedBefore?: string;
  skippedBy?: string;
}

const SKIPPABLE = new Set<Slot['state']>(['waiting', 'queued', 'sleeping', 'woken', 'upstream_failed']);

/** Each of `nodes` comes after its upstream nodes. */
export function createScheduler(nodes: Node[], { parallel, whole, failures, skipsStarted }: Rules): Scheduler {
  const slots = new Map(nodes.map((node) => [node.id, slotOf(node, failures?.get(node.id) ?? 0)]));
  const all = [...slots.values()];
  const lists = upstreamLists(all);
  /** Those whose upstream tasks have changed since they were last judged. */
  const stale = new Set(all);
  /** In the order that they got ready. The first `started` have had their turn. */
  const queue: Slot[] = [];
  let started = 0;
  /** A retry goes ahead of the queue. */
  const woken: Slot[] = [];
  const sleeping = new Set<Slot>();
  let steps: Step[] = [];
  let running = 0;
  let cancelled = false;
  let isOver = false;

  function settle(slot: Slot, state: FinalState): void {
    const before = slot.state in slot.tally ? (slot.state as FinalState) : undefined;
    slot.state = state;
    sleeping.delete(slot);
    for (const next of lists.record(slot.id, before, state)) {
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
      skipIfRefused(slot);
    }
  }

  function skipIfRefused(slot: Slot): void {
    const hasRun = !slot.kept && (slot.state === 'success' || slot.state === 'failed');
    const isSkippable = SKIPPABLE.has(slot.state) || (skipsStarted && hasRun);
    if (slot.skippedBy && !cancelled && isSkippable) endUnrun(slot, 'skipped');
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
    if (slot.action === 'run') {
      slot.state = 'queued';
      queue.push(slot);
    } else if (slot.action !== 'hold') settle(slot, 'success');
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
      sleeping.add(slot);
      steps.push({ step: 'sleep', task: id });
    }
  }

  function advance(): Step[] {
    while (!cancelled && stale.size > 0) pass();
    while (!cancelled && running < parallel && (woken.length > 0 || started < queue.length)) {
      const slot = woken.pop() ?? queue[started++];
      // A branch may have skipped it meanwhile.
      if (slot?.state === 'queued' || slot?.state === 'woken') start(slot);
    }
    if (!isOver && running === 0 && sleeping.size === 0) {
      isOver = true;
      const byLeaves = whole && !cancelled;
      steps.push(lastStep(all, ({ id }) => !byLeaves || !lists.hasDownstream(id)));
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
      skipIfRefused(slot);
      return advance();
    },
    wake(task) {
      const slot = slots.get(task);
      if (slot && sleeping.delete(slot)) {
        slot.state = 'woken';
        woken.push(slot);
      }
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
  return { ...node, state: 'waiting', tally: emptyTally(), tries: 0, inARow };
}

function reasonFor({ rule, failedBefore, skippedBefore, skippedBy }: Slot, verdict: FinalState): string {
  if (skippedBy) return `${skippedBy} took another branch`;
  if (verdict === 'upstream_failed') return `${failedBefore} failed`;
  return rule === 'all_success' ? `${skippedBefore} was skipped` : `its trigger rule is ${rule}`;
}

function lastStep(slots: Slot[], decides: (slot: Slot) => boolean): Step {
  const notRun = slots
    .filter(({ state, action }) => (state === 'waiting' || state === 'queued') && action !== 'bridge')
    .map(({ id }) => id);
  const deciding = slots.filter(decides);
  const failed = notRun.length > 0 || deciding.some(({ state }) => state === 'failed' || state === 'upstream_failed');
  return { step: 'over', state: failed ? 'failed' : 'success', notRun };
}
