// Pipelines as they lie on disk.

export { boundaryOf, isShared } from './boundary';
export { GitError, pipelineAt } from './commit';
export { diskFiles, isFolder, pathFrom, replaceFile } from './files';
export {
  type Home,
  holdsFolder,
  homeOf,
  loadHome,
  MissingPathError,
  manifestFolderAround,
  type Opened,
  openPipeline,
  pipelinesBelow,
} from './open';
export { otherDagIds } from './repository';
