// What a task gets from its runner.
import { once } from '../../base';
import { mergedKeys, taskSettings } from '../../config';
import type { Discovery } from '../task-tree';
import type { Candidate } from '../tasks/candidates';
import { parseSql } from '../templates/parse-sql';
import { type TemplateIndex, templatePathOf } from '../templates/templates';
import type { RunnerStep, Section } from './trace';

export function addSection({ virtual }: TemplateIndex, candidate: Candidate, { sql, span, offsets }: Section): void {
  const plain = mergedKeys(candidate.layers).jinja === false;
  virtual.set(templatePathOf(candidate), {
    template: once(() => parseSql(sql, { plain })),
    at: { file: candidate.declaration.file, span },
    offsets: () => offsets,
  });
}

/**
 * The layers of a script that sqlcmd would run in that session. Any key wins over it. So does, for the database, a
 * manifest whose environments choose one, since a run on `dev` must not go where the runner points.
 */
export function withSession(
  { layers }: Candidate,
  { database, dateformat }: RunnerStep,
  { basics, manifest }: Discovery,
): Candidate['layers'] {
  const { connId } = taskSettings(mergedKeys(layers));
  const chosen = basics.environments.flatMap(({ connections }) => connections[connId]?.database?.toLowerCase() ?? []);
  const keys = {
    ...(database !== undefined && chosen.every((name) => name === 'master') && { database }),
    ...(dateformat && { dateformat }),
  };
  return [{ keys, yaml: manifest.yaml, path: ['defaults'], params: new Map(), diagnostics: [] }, ...layers];
}
