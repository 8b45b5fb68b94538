import type { TriggerRule } from '../../config';
import type { FinalState } from '../events';

/** How many direct upstream tasks there are, and how many have ended in each state. */
export type UpstreamCounts = Record<FinalState | 'all', number>;

export type TriggerOutcome = 'run' | 'wait' | 'skipped' | 'upstream_failed';

/** What Airflow makes of a task, as soon as it can tell. */
export function evaluateTriggerRule(
  rule: TriggerRule,
  { all, success, skipped, failed, upstream_failed }: UpstreamCounts,
): TriggerOutcome {
  if (all === 0) return 'run';
  const failures = failed + upstream_failed;
  const whenDone = (outcome: TriggerOutcome): TriggerOutcome =>
    success + skipped + failures === all ? outcome : 'wait';
  switch (rule) {
    case 'always':
      return 'run';
    case 'all_success':
      if (failures > 0) return 'upstream_failed';
      return skipped > 0 ? 'skipped' : whenDone('run');
    case 'all_failed':
      return success + skipped > 0 ? 'skipped' : whenDone('run');
    // `withSetups` adds what is left of it.
    case 'all_done_setup_success':
    case 'all_done':
      return whenDone('run');
    case 'all_done_min_one_success':
      return skipped > 0 ? 'skipped' : whenDone(success > 0 ? 'run' : 'upstream_failed');
    case 'all_skipped':
      return success + failures > 0 ? 'skipped' : whenDone('run');
    case 'one_success':
      return success > 0 ? 'run' : whenDone(skipped === all ? 'skipped' : 'upstream_failed');
    case 'one_failed':
      return failures > 0 ? 'run' : whenDone('skipped');
    case 'one_done':
      return success + failed > 0 ? 'run' : whenDone('skipped');
    case 'none_failed':
      return failures > 0 ? 'upstream_failed' : whenDone('run');
    case 'none_failed_min_one_success':
      return failures > 0 ? 'upstream_failed' : whenDone(success > 0 ? 'run' : 'skipped');
    case 'none_skipped':
      return skipped > 0 ? 'skipped' : whenDone('run');
  }
}

/** The outcome of a task's rule, once the setups that it depends on count too. Undefined: one that hasn't ended. */
export function withSetups(
  outcome: TriggerOutcome,
  setups: (FinalState | undefined)[],
  isTeardown: boolean | undefined,
): TriggerOutcome {
  if (!setups.length) return outcome;
  if (isTeardown) {
    if (outcome !== 'run' || setups.includes('success')) return outcome;
    return setups.every((state) => state === 'skipped') ? 'skipped' : 'upstream_failed';
  }
  if (setups.includes('failed') || setups.includes('upstream_failed')) return 'upstream_failed';
  if (setups.includes('skipped')) return 'skipped';
  return outcome === 'run' && setups.includes(undefined) ? 'wait' : outcome;
}
