// Written, numbered and data edges; reachability; trigger rules.

export { type Choice, choicesOf, joinsArms, tooManyCases } from './branches';
export { guessedNeeds, type Need, sharedNeeds, sureNeeds } from './data-edges/needs';
export { scatteredEdge } from './edges/bundles';
export { unclearDates } from './edges/numbered';
export { type Edge, writtenEdges } from './edges/written';
export {
  Graph,
  graphOf,
  type Link,
  type LinkEnd,
  linksAt,
  type Reason,
  sortTasks,
  upstreamIds,
  upstreamReasons,
} from './graph';
export { type ChartEdge, flowchart } from './mermaid';
export { pathBetween, Reach, reachOf } from './reach';
export { linksOf } from './task-graph';
export { TaskSet } from './task-set';
export { awaitedPaths, failureHandlers, failurePaths, stopsAtFailure } from './trigger-rules';
