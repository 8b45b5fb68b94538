// From files to tasks: discovery, ids, settings and templates.

export { groupNameOf, safeId, taskNameOf } from './files/ids';
export { isBelowAny, listedFiles, type SourceFiles } from './files/inputs';
export { misnamedManifestsAmong } from './files/misnamed-manifest';
export { compareOrdinals, dateOrdersOf, inOrder, ordinalOf, ordinalsOf } from './files/ordinals';
export { decode, openSources, type ReadSource, type Sources } from './files/source';
export { LONGEST_NAME } from './models/materialize';
export { queryHint } from './models/select';
export type { Pipeline } from './pipeline';
export { holdsRunner } from './runners/follow';
export { runnerEdits } from './runners/moves';
export { sessionEffects } from './runners/trace';
export { disabling, entryEdits, settingEdits, settingFix } from './setting-edit';
export { isGiven, namesDefinedIn, objectName, type TaskReference, taskReferences } from './task-references';
export {
  type Basics,
  type Discovery,
  discoveryOf,
  type LoadOptions,
  narrowedPlan,
  sourcesFor,
  type TaskTree,
  taskTreeOf,
} from './task-tree';
export type { Findings } from './tasks/candidates';
export {
  commonFolder,
  type Entry,
  entriesBelow,
  type Folder,
  foldersSharedWith,
  labelOf,
  type PlacedTask,
  placedIn,
  type Resolver,
} from './tasks/folders';
export { isWholeScript } from './tasks/included';
export type { Sequence, Sequenced } from './tasks/sequences';
export { type Group, kindOf, type Model, sendsSql, type Task } from './tasks/task';
export {
  type Access,
  type AccessStep,
  type Facts,
  factsOf,
  paramStep,
  referencesOf,
  regionHolding,
  stepAfter,
} from './templates/facts';
export { masked } from './templates/masked';
export { LOADING_TAG, loadsOf, templatesOf } from './templates/templates';
export { signsOf } from './tools/tool';
