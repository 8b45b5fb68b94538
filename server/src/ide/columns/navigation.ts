// The definition and the references of a column, an alias, a CTE, a variable, a parameter or a temporary table.
import type { FileSpan } from '../../base';
import type { Pipeline } from '../../project';
import type { FileOffset } from '../snapshot';
import type { Entity } from './entities';
import type { Use } from './reading';
import { placeKey, type Search, searchAt } from './search';
import { placeInSnapshot } from './server-objects';
import { namesInStrings } from './strings';

export function sqlDefinition(
  pipeline: Pipeline,
  at: FileOffset,
): { origin: FileSpan; targets: FileSpan[] } | undefined {
  const found = searchAt(pipeline, at);
  if (!found) return undefined;
  const { search, uses } = found;
  const targets = distinct(
    pipeline,
    uses.flatMap((use) => definitionsOf(search, use)),
  );
  return targets.length ? { origin: pipeline.locate(placeOfUse(uses[0])), targets } : undefined;
}

/** A column is followed through the script's own queries and temporary tables, and through `*`. */
export function sqlReferences(pipeline: Pipeline, at: FileOffset, withDeclarations: boolean): FileSpan[] | undefined {
  const start = searchAt(pipeline, at);
  if (!start) return undefined;
  const { search } = start;
  const seeds = start.uses.map((use) => subjectOf(search, use));
  const found = search.from(seeds, ({ passes }) => passes.outlet !== 'object');
  const uses = [...found.entities].flatMap((entity) => search.uses(entity));
  const counted = uses.filter(({ reference }) => withDeclarations || reference?.role !== 'declaration');
  const inStrings = found.readings.flatMap((reading) => namesInStrings(search, found, reading).map(reading.placeOf));
  return distinct(pipeline, [...counted.map(placeOfUse), ...inStrings]);
}

/** `ORDER BY a` means the result's column, but to its reader it is what `SELECT a` names. */
export function subjectOf(search: Search, { entity, reference }: Use): Entity {
  const item = reference && !reference.source && search.uses(entity).find(({ passes }) => passes?.entity === entity);
  return item ? item.entity : entity;
}

export function placeOfUse(use: Use): FileSpan {
  return use.origin ?? use.reading.placeOf(use);
}

function definitionsOf(search: Search, use: Use): FileSpan[] {
  const { reading, reference, start } = use;
  const target = reference?.target;
  const { uses, entities } = search.namingsOf(subjectOf(search, use));
  if (uses.length) return uses.map(placeOfUse);
  if (target?.kind === 'source') return target.span.start === start ? [] : [reading.placeOf(target.span)];
  return entities.flatMap(({ home }) => (home && placeInSnapshot(search, home, reading.task)) ?? []);
}

function distinct(pipeline: Pipeline, places: FileSpan[]): FileSpan[] {
  return [...new Map(places.map((place) => pipeline.locate(place)).map((place) => [placeKey(place), place])).values()];
}
