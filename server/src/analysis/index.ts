// The way in: a pipeline from its files, and its diagnostics.

export { createAnalysis } from './analysis';
export { FEW_TASKS, type Progress, type Report } from './checker';
export { checkPipeline } from './diagnostics';
export { withFocus } from './focus';
export { loadPipeline } from './load';
export { exactRendering, type Prepared, prepareRun } from './prepare';
