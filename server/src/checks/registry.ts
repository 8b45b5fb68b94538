// Every check, one to a line. docs/architecture.md shows how to add one.

export { airflowLimits } from './pipeline/airflow-limits';
export { branches } from './pipeline/branches';
export { creationOrder } from './pipeline/creation-order';
export { dropDatabase } from './pipeline/drop-database';
export { duplicateModels } from './pipeline/duplicate-models';
export { hiddenFailures } from './pipeline/hidden-failures';
export { ids } from './pipeline/ids';
export { loading } from './pipeline/loading';
export { missingEdges } from './pipeline/missing-edges';
export { overlappingWrites } from './pipeline/overlaps';
export { params } from './pipeline/params';
export { procedures } from './pipeline/procedures';
export { swallowedErrors } from './pipeline/swallowed-errors';
export { unknownObjects } from './pipeline/unknown-objects';
export { unknownTables } from './pipeline/unknown-tables';
export { valuesThatBreakOut } from './preview/break-outs';
export { commentedOut } from './preview/commented-out';
export { computedPulls } from './preview/pulls';
export { modelSelects } from './sql/model';
export { nearMissesInSql } from './sql/near-misses';
export { sqlcmd } from './sql/sqlcmd';
export { names } from './template/names';
export { references } from './template/references';
export { templateSyntax } from './template/syntax';
export { traps } from './template/traps';
export { values } from './template/values';
