// Which values a run gets. A run belongs to its environment, whichever is selected when its buttons are clicked.
import { MANIFEST } from '../../../server/src/config';
import type { PipelineView } from '../../../server/src/lsp';
import type { RunContext } from '../../../server/src/render';
import { environmentName } from '../run-context/environment';
import type { PanelRun } from './runs';
import type { RunTarget } from './targets';

/** `isCurrent`: it is the pipeline's run context, which then follows the run. It names its environment, if it has one. */
export type TargetContext = { context: RunContext; isCurrent: boolean } | { problem: string };

export function contextFor({ pipeline, selection, earlier }: RunTarget, current: RunContext): TargetContext {
  const environment = environmentName(pipeline, current);
  const needsItsId = earlier?.runId !== current.runId && (selection.kind === 'resume' || !earlier?.followsContext);
  if (earlier && (earlier.environment !== environment || needsItsId)) return contextLeftBy(earlier, pipeline, current);
  return { context: { ...current, environment }, isCurrent: true };
}

function contextLeftBy(run: PanelRun, { environments }: PipelineView, current: RunContext): TargetContext {
  const { environment, withheld } = run;
  if (environment === undefined && environments.length > 0) {
    return { problem: `That run was made before ${MANIFEST} had environments, so it belongs to none of them.` };
  }
  if (environment !== undefined && !environments.some(({ name }) => name === environment)) {
    return { problem: `That run belongs to the environment '${environment}', which ${MANIFEST} no longer has.` };
  }
  const context = { ...run.context, environment };
  for (const part of ['params', 'variables'] as const) {
    for (const name of withheld?.[part] ?? []) {
      const value = Object.hasOwn(current[part], name) ? current[part][name] : undefined;
      if (value === undefined) {
        return {
          problem: `That run overrode '${name}', and the history keeps no secret. Enter it with Edit Run Context.`,
        };
      }
      context[part] = { ...context[part], [name]: value };
    }
  }
  return { context, isCurrent: false };
}
