// The way in: a pipeline from its files, and its diagnostics.
export { checkPipeline, checkSteps, foundByFile, ownDiagnostics, pipelineDiagnostics } from './diagnostics';
export { loadPipeline } from './load';
export { exactRendering, type Prepared, prepareRun } from './prepare';
export { capped, tidied } from './tidy';
