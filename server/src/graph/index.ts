// Written, numbered and data edges; reachability; trigger rules.

export { branchPastLimit, type Choice, choicesOf, joinsArms, MOST_BRANCH_WORK } from './branches';
export { type Concurrent, concurrency } from './concurrency';
export { guessedNeeds, type Need, sharedNeeds, sureNeeds } from './data-edges/needs';
export { unclearDates } from './edges/numbered';
export { mentionsOf } from './edges/written';
export { Graph } from './graph';
export { type Link, type LinkEnd, linksAt, type Reason } from './link';
export { type ChartEdge, flowchart } from './mermaid';
export { outletsOf } from './outlets';
export { type Precedes, pathBetween, Reach, reachOf } from './reach';
export { awaitedSetups } from './setups';
export { sortTasks } from './sort';
export { edgeProblemsOf, graphOf, upstreamIds, upstreamReasons } from './task-graph';
export { TaskSet } from './task-set';
export { awaitedPaths, failureHandlers, failurePaths, stopsAtFailure } from './trigger-rules';
