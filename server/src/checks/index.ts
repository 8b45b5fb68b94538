// The registry of checks.

export { checkAirflowLimits } from './pipeline/airflow-limits';
export { lintBranches } from './pipeline/branches';
export { dataHazards } from './pipeline/hazards';
export { hiddenFailures } from './pipeline/hidden-failures';
export { lintParams, type ParamsUsed, paramsUsedIn } from './pipeline/params';
export { lintScript, mayBeUnfit } from './sql/sqlcmd';
export { lintTask } from './task-diagnostics';
export { DICT_METHODS } from './template/names';
export { lacksContext } from './template/syntax';
