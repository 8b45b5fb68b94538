// The objects that the tasks name, from a summary of each task.

export { type Catalog, catalogOf } from './catalog';
export { declaredSites, modelSites } from './declared-sites';
export {
  allUses,
  containerGuesser,
  dependsOnRun,
  isListed,
  MOST_LOOKALIKES,
  matchLookalikes,
  withLookalikes,
} from './lookalikes';
export type { DataObject, Lineage, ObjectMention, Role, Unknown, Use } from './objects';
export { isKnown, type Occurrence, type Scanned, type Site, scanTask } from './scan';
export { type Footprint, footprintOf } from './summary';
