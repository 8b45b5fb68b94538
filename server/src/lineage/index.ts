// What tasks read and write, through views, procedures and triggers.
export { namedDatabaseOf } from './databases';
export { type Lineage, lineageOf, type Unknown } from './lineage';
export { addsRows } from './program';
export { byTask, changesOf, fillsTable, inWords, type Roles, rolesOf } from './roles';
