// Planning, scheduling and recording runs, for the command and the editor. The editor's process is runner/main.ts.

export { isAlive } from './alive';
export {
  DEFAULT_PARALLEL,
  type Plan,
  type PlanError,
  type PlannedTask,
  type PlanRequest,
  type RunEvent,
  type RunnerReply,
  type RunnerRequest,
  type Selection,
  type TaskState,
} from './events';
export {
  historyFolder,
  type RunRecord,
  readRun,
  readRuns,
  recordIds,
  recordsOf,
  standingsOf,
  stateFolder,
  type TaskRecord,
  writeJson,
  xcomsLeftBy,
} from './history';
export { type NewXcoms, withXcoms } from './new-xcoms';
export { planError, tasksInGroup } from './plan';
export { planOnDisk } from './plan-on-disk';
export { createRecorder } from './recorder';
export { type Rename, rekeyed, renamedContext, renamedSelection, renameInHistory, renamer } from './renamed-history';
export { runPlan } from './run';
export { overridesInWords, type SecretFilter, secretFilter } from './secret-filter';
