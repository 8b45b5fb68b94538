// Where a resume can go back to. A gate that refused a row fails again until the mended row has been loaded.
import type { PipelineView } from '../../../server/src/lsp';
import { distancesFrom } from '../graph/distances';
import type { TaskProgress } from './states';

type PipelineShape = Pick<PipelineView, 'tasks' | 'groups' | 'edges'>;

export interface EarlierTasks {
  /** Of a task or a group. */
  id: string;
  isGroup: boolean;
  tasks: string[];
}

/** A resume leaves such a task as it is, unless it follows one that runs. */
export function isSettled({ state }: TaskProgress): boolean {
  return state === 'success' || state === 'skipped';
}

/**
 * The tasks that succeeded before those that did not, or all that succeeded if nothing is left to resume. They are in
 * the order that they ran in, each group ahead of its first task.
 */
export function earlierTasks(pipeline: PipelineShape, taskStates: Map<string, TaskProgress>): EarlierTasks[] {
  const unsettled = [...taskStates].filter(([, task]) => !isSettled(task)).map(([id]) => id);
  const before = unsettled.length
    ? distancesFrom(pipeline.edges, unsettled, 'upstream')
    : new Set(pipeline.tasks.map(({ id }) => id));
  const earlier = [...taskStates].filter(([id, { state }]) => state === 'success' && before.has(id)).map(([id]) => id);
  const groupsOf = groupsByTask(pipeline);
  const steps = new Map<string, EarlierTasks>();
  for (const task of earlier) {
    for (const id of groupsOf.get(task) ?? []) {
      const group = steps.get(id) ?? { id, isGroup: true, tasks: [] };
      steps.set(id, group);
      group.tasks.push(task);
    }
    steps.set(task, { id: task, isGroup: false, tasks: [task] });
  }
  return [...steps.values()].filter(({ isGroup, tasks }) => !isGroup || tasks.length > 1);
}

export function tasksOfGroup(pipeline: PipelineShape, group: string): string[] {
  return [...groupsByTask(pipeline)].filter(([, groups]) => groups.includes(group)).map(([task]) => task);
}

/** The outermost first. */
function groupsByTask({ tasks, groups }: PipelineShape): Map<string, string[]> {
  const parents = new Map(groups.map(({ id, parent }) => [id, parent]));
  const around = (group?: string): string[] => (group === undefined ? [] : [...around(parents.get(group)), group]);
  return new Map(tasks.map(({ id, group }) => [id, around(group)]));
}
