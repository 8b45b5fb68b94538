// From the graph and the user's choices to a scene, with no drawing.
import type { Renamings } from '../../../server/src/render';
import type { GraphView } from '../../src/graph/messages';
import { outline } from '../../src/graph/outline';
import { count, grouped } from '../../src/words';
import { type Folds, openGroups, treeOf } from './folds';
import { focusOn, type Relatives, relativesOf } from './relatives';
import { sceneOf } from './scene';

export interface ViewChoices {
  folds: Folds;
  showTables: boolean;
  /** Show only the upstream and downstream of `revealed`. */
  isFocused?: boolean;
  /** The task whose upstream and downstream are lit. */
  selected?: string;
  /** The task that was last selected. It stays in view when the selection is cleared. */
  revealed?: string;
}

export type SceneView = ReturnType<typeof viewOf>;

/** `focusedTasks` is how many tasks a focused view has. */
export function viewOf(graph: GraphView, { folds, showTables, isFocused, revealed }: ViewChoices) {
  const centre = isFocused ? relativesIn(graph, revealed) : undefined;
  const part = centre ? focusOn(graph, centre) : graph;
  const tree = centre ? outline(part) : treeOf(graph);
  const scene = sceneOf(part, tree, openGroups(tree, folds, revealed), showTables);
  return { tree, scene, focusedTasks: centre && part.tasks.length };
}

/** The same choices under the new ids. */
export function renamedChoices(
  choices: ViewChoices,
  { tasks, groups }: Pick<Renamings, 'tasks' | 'groups'>,
): ViewChoices {
  const [taskIds, groupIds] = [new Map(tasks), new Map(groups)];
  const task = (id?: string) => taskIds.get(id ?? '') ?? id;
  // A part's id is its group's, a slash and a number.
  const group = (id: string) => id.replace(/^[^/]+/, (own) => groupIds.get(own) ?? own);
  const folds = Object.fromEntries(Object.entries(choices.folds).map(([id, isFolded]) => [group(id), isFolded]));
  return { ...choices, folds, selected: task(choices.selected), revealed: task(choices.revealed) };
}

/** None if the task is gone. */
export function relativesIn(graph: GraphView, task: string | undefined): Relatives | undefined {
  return task !== undefined && graph.tasks.some(({ id }) => id === task) ? relativesOf(graph, task) : undefined;
}

/** What is selected, and what is left out. */
export function statusOf(
  graph: GraphView,
  { scene, focusedTasks }: SceneView,
  relatives: Relatives | undefined,
): string {
  const left = scene.tablesLeftOut;
  return [
    focusedTasks && `Focused on ${grouped(focusedTasks)} of ${count(graph.tasks.length, 'task')}`,
    left.length && `Not drawn: ${left.length > 3 ? count(left.length, 'table') : left.join(', ')}`,
    relatives && `${grouped(relatives.upstream.size)} upstream, ${grouped(relatives.downstream.size)} downstream`,
  ]
    .filter(Boolean)
    .join(' · ');
}
