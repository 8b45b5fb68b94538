// From the graph and the user's choices to a scene, with no drawing.
import type { ColumnPath, ColumnsView } from '../../../server/src/ide';
import type { Renamings } from '../../../server/src/render';
import type { GraphView } from '../../src/graph/messages';
import { outline } from '../../src/graph/outline';
import { isLarge, OVERVIEW_NODES } from '../../src/graph/parts';
import { count, grouped } from '../../src/words';
import { openTables, tasksOn } from './columns/tables';
import { type Folds, openGroups, treeOf } from './folds';
import { focusOn, partWith, type Relatives, relativesOf } from './relatives';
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
  /** Show only the path of the column that is lit. Absent: it depends on the pipeline's size. */
  isPathAlone?: boolean;
}

export type SceneView = ReturnType<typeof viewOf>;

/** `focusedTasks` is how many tasks a focused view has. */
export function viewOf(graph: GraphView, choices: ViewChoices, columns?: ColumnsView) {
  const { folds, showTables, isFocused, revealed } = choices;
  const path = columns?.path;
  if (path && showsPathAlone(graph, choices)) return viewOfPath(graph, columns, path);
  const centre = isFocused && !path ? relativesIn(graph, revealed) : undefined;
  const part = centre ? focusOn(graph, centre) : graph;
  const tree = centre ? outline(part) : treeOf(graph);
  const inSight = path && !isLarge(graph) ? tasksOn(path) : [revealed ?? ''];
  const opened = columns ? openTables(part, columns, showTables ? 'tables' : 'tasks') : [];
  const scene = sceneOf(part, tree, openGroups(tree, folds, inSight), showTables, opened);
  return { tree, scene, focusedTasks: centre && part.tasks.length };
}

export function showsPathAlone({ tasks }: GraphView, { isPathAlone }: ViewChoices): boolean {
  return isPathAlone ?? tasks.length > OVERVIEW_NODES;
}

/** It has no groups, and no edges but the column's. */
function viewOfPath(graph: GraphView, columns: ColumnsView, path: ColumnPath) {
  const { tasks, edges } = partWith(graph, new Set(tasksOn(path)));
  const part = { ...graph, tasks: tasks.map((task) => ({ ...task, group: undefined })), groups: [], edges: [] };
  // Tasks of one step would get one width, and here they needn't lie side by side.
  const tree = outline({ ...part, edges }).map((entry, step) => ({ ...entry, step }));
  const scene = sceneOf(part, tree, new Set(), false, openTables(part, columns, 'nothing'));
  return { tree, scene, focusedTasks: undefined };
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
