import type { Pipeline } from '../project';
import { newRunContext, type RunContext } from '../render';

/** A new run with the same overrides. A logical date that the user chose stays. */
export function nextRunContext(pipeline: Pipeline, context: RunContext, now: Date): RunContext {
  const fresh = newRunContext(pipeline, now);
  const began = Date.parse(context.runId.replace(/^manual__/, ''));
  const seconds = ({ logicalDate }: RunContext): string => logicalDate.slice(0, 19);
  const isUntouched = began && seconds(newRunContext(pipeline, new Date(began))) === seconds(context);
  return { ...context, runId: fresh.runId, logicalDate: (isUntouched ? fresh : context).logicalDate, xcoms: {} };
}
