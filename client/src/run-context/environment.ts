import type { PipelineView } from '../../../server/src/lsp/protocol';
import type { RunContext } from '../../../server/src/pipeline/model';

/** `missing` names a chosen environment that has left the manifest. No other stands in for it: that could be prod. */
export function selectedEnvironment(
  { environments }: Pick<PipelineView, 'environments'>,
  { environment: chosen }: RunContext,
): { environment?: PipelineView['environments'][number]; missing?: string } {
  if (chosen === undefined) return { environment: environments[0] };
  const environment = environments.find(({ name }) => name === chosen);
  return environment ? { environment } : { missing: chosen };
}
