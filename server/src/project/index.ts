// From files to tasks: discovery, ids, settings and templates.

export { discoveryOf } from './discovery';
export { decode, readText } from './files/decode';
export { OUTPUT_INDEX, TEMPLATE_FILE } from './files/discover';
export { groupNameOf, safeId, taskNameOf } from './files/ids';
export { type LoadOptions, PipelineFiles, type Repository, type SourceFiles } from './files/inputs';
export { misnamedManifestsAmong } from './files/misnamed-manifest';
export { compareOrdinals, dateOrdersOf, inOrder, ordinalOf, ordinalsOf } from './files/ordinals';
export {
  fileNamed,
  isAffectedBy,
  isReached,
  outerPathsOf,
  repositoryPath,
  searchNamesOf,
  searchPathOf,
} from './files/search-path';
export { encodingOf, manifestOf, readSource } from './files/source';
export { outlineAmongAll, traitsOf } from './files/traits';
export { LONGEST_NAME } from './models/materialize';
export { queryHint } from './models/select';
export { type Pipeline, pipelineOf } from './pipeline';
export {
  idNamed,
  loadableFiles,
  loadableNames,
  loadedByTask,
  loadProblemsOf,
  manifestError,
  ownParamsOf,
  partsOfTable,
  runnersOf,
  settingAt,
  standInTask,
  taskCount,
  taskReferences,
  tasksOfFile,
  tasksWithParameters,
  taskWithId,
  templatePaths,
  usesFile,
} from './queries';
export { runnerEdits } from './runners/moves';
export { disabling, entryEdits, entryOf, newlineOf, settingEdits, settingFix, taskEdits } from './setting-edit';
export { namesDefinedIn, objectName, type TaskReference } from './task-references';
export { allTemplates, templateNamesOf, templatesOf } from './task-templates';
export { taskTreeOf, wholeTree } from './task-tree';
export type { Findings } from './tasks/findings';
export {
  commonFolder,
  type Entry,
  entriesBelow,
  type Folder,
  foldersSharedWith,
  labelOf,
  type PlacedTask,
  placedIn,
} from './tasks/folders';
export type { Sequence } from './tasks/sequences';
export {
  databaseInGraph,
  doesNothing,
  type Group,
  kindOf,
  type Model,
  modelTagsOf,
  sendsSql,
  storedAs,
  type Task,
} from './tasks/task';
export {
  type Access,
  type AccessStep,
  type Facts,
  factsOf,
  paramStep,
  referencesOf,
  stepAfter,
} from './templates/facts';
export { isGiven } from './templates/given-names';
export { masked } from './templates/masked';
export { taskNamedInTest, testedTask, testFileFor, testFileOf, testFilesOf } from './test-files';
