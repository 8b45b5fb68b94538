// The objects that the tasks name, from a summary of each task.

export { type Address, addressOf, SYSTEM_DATABASES } from './address';
export { type Catalog, catalogOf, databaseKey } from './catalog';
export { allUses, containerGuesser, isListed, MOST_LOOKALIKES, matchLookalikes, withLookalikes } from './lookalikes';
export { type DataObject, type ObjectMention, objectKindOf, type Role, type Use } from './objects';
export { dependsOnRun, type Effects, isKnown, type Occurrence, type Place, type Site } from './sites';
export * from './snapshot/format';
export { SNAPSHOT_CODES, snapshotOf, snapshotProblemOf } from './snapshot/read';
export { serverSitesOf } from './snapshot/sites';
export { addressIn, type Entry, type Snapshot } from './snapshot/snapshot';
export { sqlTypeOf } from './snapshot/sql-object';
export { snapshotText } from './snapshot/text';
export { positionOf, type Summary, scanOf, spanOf, summaryOf, withSpan } from './summary';
