// Airflow puts the macros of each plugin under `macros.<plugin>`, and only Airflow knows which plugins it has.

import { closestName } from '../base';
import type { RenderProblem } from '../jinja';

/** Whether `macros.<name>.…` may be a plugin's. A name close to one of Airflow's own is a slip. */
export function mayBePlugin(name: string, members: string[]): boolean {
  return closestName(name, members) === undefined;
}

/** An undefined `macros.<name>.…` is not known to fail in Airflow. `text` is that of the problem's file. */
export function pluginProblem(text: string, problem: RenderProblem): RenderProblem | undefined {
  const { file, span, candidates = [] } = problem;
  const name = text.slice(span.start, span.end);
  const isModule =
    /(?<![\w.])macros\s*\.\s*$/.test(text.slice(Math.max(0, span.start - 40), span.start)) &&
    /^\s*\./.test(text.slice(span.end, span.end + 40));
  if (!isModule || !candidates.includes('ds_add') || !mayBePlugin(name, candidates)) return undefined;
  const message = `macros.${name} cannot be previewed faithfully: it is not Airflow's own, so it has to come from a plugin.`;
  return { file, span, kind: 'unfaithful', message };
}
