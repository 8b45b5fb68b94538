import type { PipelineView } from '../../../server/src/lsp';
import type { RunContext } from '../../../server/src/render';
import { describeServer } from '../../../server/src/sqlserver';
import { lookUp } from '../connections/lookup';
import type { ConnectionStore } from '../connections/store';

/** `missing` names a chosen environment that has left the manifest. No other stands in for it: that could be prod. */
export function selectedEnvironment(
  { environments }: Pick<PipelineView, 'environments'>,
  { environment: chosen }: RunContext,
): { environment?: PipelineView['environments'][number]; missing?: string } {
  if (chosen === undefined) return { environment: environments[0] };
  const environment = environments.find(({ name }) => name === chosen);
  return environment ? { environment } : { missing: chosen };
}

/** The name that a run under this context is filed under. Nothing if the manifest has no environments. */
export function environmentName(pipeline: Pick<PipelineView, 'environments'>, context: RunContext): string | undefined {
  return context.environment ?? pipeline.environments[0]?.name;
}

/** Each server and database that the pipeline's tasks log in to in an environment. */
export async function destinationsIn(
  pipeline: Pick<PipelineView, 'path' | 'environments' | 'tasks'>,
  environment: string,
  store: ConnectionStore,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  // Reading a password may ask to unlock a keyring.
  const withoutPasswords = { ...store, password: async () => undefined };
  const senders = pipeline.tasks.filter(({ sendsSql }) => sendsSql);
  const destinations = new Set<string>();
  for (const connId of new Set(senders.map((task) => task.connId))) {
    const found = await lookUp(pipeline, { path: pipeline.path, environment, connId }, withoutPasswords, env);
    if (!found || 'error' in found) {
      destinations.add(`${connId} ${found ? 'has an error' : 'is not set up'}`);
      continue;
    }
    for (const { database = found.connection.database } of senders.filter((task) => task.connId === connId))
      destinations.add(describeServer({ ...found.connection, database }));
  }
  return [...destinations];
}
