import { mergedKeys, taskSettings } from '../../config';
import type { Discovery } from '../discovery';
import type { Candidate } from '../tasks/candidates';
import type { RunnerStep } from './trace';

/**
 * The layers of a script that sqlcmd would run in that session. Any key wins over it. So does, for the database, a
 * manifest whose environments choose one, since a run on `dev` must not go where the runner points.
 */
export function withSession(
  { layers }: Candidate,
  { database, dateformat }: RunnerStep,
  { environments, manifest }: Discovery,
): Candidate['layers'] {
  const { connId } = taskSettings(mergedKeys(layers));
  const chosen = environments.flatMap(({ connections }) => connections[connId]?.database?.toLowerCase() ?? []);
  const keys = {
    ...(database !== undefined && chosen.every((name) => name === 'master') && { database }),
    ...(dateformat && { dateformat }),
  };
  return [{ keys, yaml: manifest.yaml, path: ['defaults'], params: new Map(), diagnostics: [] }, ...layers];
}
