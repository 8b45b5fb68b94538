// Airflow takes any key as a run's conf, so an override that nothing takes would be dropped in silence.
import type { Param } from '../config';
import { type Pipeline, templatePaths } from '../project';

const NAMED =
  /\b(?:params|conf)\W+(?:get\W+)?([\p{L}\p{N}_-]+)|([\p{L}\p{N}_-]+)['"]\s+(?:not\s+)?in\s+(?:params|dag_run)\b/gu;

/** The pipeline's, then those of its tasks. */
export function allParams(pipeline: Pipeline): Param[] {
  return [pipeline, ...pipeline.tasks.values()].flatMap(({ params }) => [...params.values()]);
}

/** Those of the names that no param has and no template reads. */
export function unusedOverrides(pipeline: Pipeline, names: string[]): string[] {
  const declared = new Set(allParams(pipeline).map(({ name }) => name));
  const isReadIn = (path: string, name: string): boolean =>
    [...(pipeline.template(path)?.text.matchAll(NAMED) ?? [])].some(([, read, tested]) => (read ?? tested) === name);
  return names.filter((name) => !declared.has(name) && !templatePaths(pipeline).some((path) => isReadIn(path, name)));
}
