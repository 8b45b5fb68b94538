// Pipelines as they lie on disk.

export { discardAbandoned, draftMark } from './abandoned';
export { boundaryOf, isShared } from './boundary';
export { GitError, pipelineAt } from './commit';
export { type Draft, openDraft } from './draft';
export { diskFiles, isFolder, pathBetween, pathFrom, replaceFile } from './files';
export { spawnGit } from './git';
export { linksIn } from './links';
export {
  type Home,
  holdsFolder,
  homeOf,
  loadHome,
  MissingPathError,
  manifestFolderAround,
  type Opened,
  openPipeline,
  openPipelines,
  pipelinesBelow,
  usersAmong,
  withoutClaimed,
} from './open';
export { type Reads, stateOfContent, withReads } from './reads';
export {
  discard,
  discardIfEmpty,
  FileInUse,
  move,
  readWhenFree,
  remove,
  writeInPlace,
  writeWhole,
} from './replace';
export { otherDagIds } from './repository';
export { IS_WINDOWS, pathKey, spelledAsListed, spelledOnDisk, spellerIn, withCapitalDrive } from './spelling';
export { filesBelow, manifestFolders } from './walk';
