// The objects that the tasks name, from a summary of each task.

export { type Address, type Catalog, catalogOf } from './catalog';
export { allUses, containerGuesser, isListed, MOST_LOOKALIKES, matchLookalikes, withLookalikes } from './lookalikes';
export type { DataObject, ObjectMention, Role, Use } from './objects';
export { dependsOnRun, type Effects, isKnown, type Occurrence, type Place, type Site } from './sites';
export { SNAPSHOT } from './snapshot/format';
export { SNAPSHOT_CODES, snapshotOf, snapshotProblemOf } from './snapshot/read';
export type { Entry, Snapshot } from './snapshot/snapshot';
export { positionOf, type Summary, spanOf, summaryOf, withSpan } from './summary';
