// The edges that the numbers of files and folders give.
import { type Arms, byArm } from './branches';
import { groupBy, memoized } from './collections';
import { isCrowd } from './crowds';
import { startOf } from './diagnostic';
import { baseName, compareOrdinals, type Ordinal, ordinalOf } from './names';
import type { Edge, End } from './order';
import { type Entry, entriesBelow, type Folder, labelOf, type PlacedTask } from './outline';
import { TaskSet } from './task-set';

type Join = (from: End, to: End) => Edge;

export function numberedEdges(root: Folder, arms?: Arms): Edge[] {
  const folders = [root, ...entriesBelow(root)].filter((entry): entry is Folder => !('task' in entry));
  return folders.flatMap((scope) => {
    const steps = numberedSteps(scope);
    if (steps.length < 2) return [];
    const join: Join = (from, to) => {
      const text = `${describe(from)} is numbered before ${describe(to)}`;
      const { file, span } = startOf(firstFileOf(to));
      return { from, to, scope, reason: { kind: 'numbered', text, file, span } };
    };
    const parts = arms ? byArm(arms, steps.flat().flatMap(placedIn), labelOf) : [];
    const hasArms = parts.some(([a]) => parts.some(([b]) => arms?.apart(a.task.id, b.task.id)));
    return arms && hasArms ? aroundArms(steps, arms, join) : inSequence(steps, join);
  });
}

function inSequence(steps: End[][], join: Join): Edge[] {
  const edges: Edge[] = [];
  steps.reduce((earlier, later) => {
    if (isCrowd(taskCount(earlier), later.length) || isCrowd(earlier.length, taskCount(later)))
      edges.push(join(together(earlier), together(later)));
    else for (const from of earlier) for (const to of later) edges.push(join(from, to));
    return later;
  });
  return edges;
}

/** No edge joins two arms, so each entry follows the nearest ones before it that are not in another arm. */
function aroundArms(steps: End[][], arms: Arms, join: Join): Edge[] {
  const edges: Edge[] = [];
  const partsOf = memoized((end: End) => byArm(arms, placedIn(end), labelOf));
  const canJoin = (a: PlacedTask, b: PlacedTask): boolean => !arms.apart(a.task.id, b.task.id);
  /** Whether all of the one end now runs before all of the other. */
  const joinWhole = (from: End, to: End): boolean => {
    const isWhole = partsOf(from).every(([a]) => partsOf(to).every(([b]) => canJoin(a, b)));
    const edge = join(from, to);
    if (isWhole) return edges.push(edge) > 0;
    const sides = isCrowd(taskCount([from]), taskCount([to])) ? partsOf : alone;
    const targets = sides(to);
    for (const a of sides(from))
      for (const b of targets) if (canJoin(a[0], b[0])) edges.push({ ...edge, from: a, to: b });
    return false;
  };
  // The entries so far, the latest first in the sets' order, each with those that it is known to follow.
  const entriesBySteps = steps.map((step) => entriesAmongArms(step, arms));
  const entries = entriesBySteps.flat().reverse();
  const behind: TaskSet[] = [];
  let earlier = TaskSet.EMPTY;
  let index = entries.length;
  for (const step of entriesBySteps) {
    const own: number[] = [];
    for (const to of step) {
      let met = TaskSet.EMPTY;
      for (let left = earlier; !left.isEmpty; ) {
        const [nearest = 0] = left.indexes(1);
        if (joinWhole(entries[nearest] as End, to)) met = TaskSet.of([nearest], [met, behind[nearest] as TaskSet]);
        left = left.without(TaskSet.of([nearest], [met]));
      }
      behind[--index] = met;
      own.push(index);
    }
    earlier = TaskSet.of(own, [earlier]);
  }
  return edges;
}

/** Each file of a step by itself; of very many entries, those that lie in the same arms together. */
function entriesAmongArms(step: End[], arms: Arms): End[] {
  const entries = step.flat();
  if (!isCrowd(entries.length, entries.length)) return entries.map((entry) => ('task' in entry ? [entry] : entry));
  const placesOf = (entry: Entry): string =>
    [...new Set('task' in entry ? [arms.placeOf(entry.task.id)] : entry.tasks.map(arms.placeOf))].join('/');
  return [...groupBy(entries, placesOf).values()];
}

function alone(end: End): [PlacedTask][] {
  return placedIn(end).map((task) => [task]);
}

function together(step: End[]): End {
  return step.length === 1 ? (step[0] as End) : step.flat();
}

function taskCount(step: End[]): number {
  let count = 0;
  for (const end of step)
    for (const entry of Array.isArray(end) ? end : [end]) count += 'task' in entry ? 1 : entry.tasks.length;
  return count;
}

function placedIn(end: End): PlacedTask[] {
  return [end]
    .flat()
    .flatMap((entry) => ('task' in entry ? [entry] : entriesBelow(entry).filter((below) => 'task' in below)));
}

/** A folder's numbered entries in order, those with equal numbers together. */
function numberedSteps(folder: Folder): End[][] {
  const numbered: { entry: Entry; ordinal: Ordinal }[] = [];
  for (const entry of folder.entries) {
    const ordinal = ordinalOf(numberedName(entry));
    if (ordinal) numbered.push({ entry, ordinal });
  }
  const steps: { ordinal: Ordinal; tasks: PlacedTask[]; folders: Folder[] }[] = [];
  for (const { entry, ordinal } of numbered.sort((a, b) => compareOrdinals(a.ordinal, b.ordinal))) {
    let step = steps.at(-1);
    if (!step || compareOrdinals(step.ordinal, ordinal)) {
      step = { ordinal, tasks: [], folders: [] };
      steps.push(step);
    }
    if ('task' in entry) step.tasks.push(entry);
    else step.folders.push(entry);
  }
  return steps.map(({ tasks, folders }) => (tasks.length ? [...folders, tasks] : folders));
}

/** The name that gives an entry its place in its folder; '' if it has none there. */
function numberedName(entry: Entry): string {
  if (!('task' in entry)) return entry.ordered ? baseName(entry.path) : '';
  const { file = '' } = entry.task;
  const name = file.slice(entry.parent.path ? entry.parent.path.length + 1 : 0);
  return name.includes('/') ? '' : name;
}

function describe(end: End): string {
  if (!Array.isArray(end)) return `${baseName(end.path)}/`;
  const [first] = end as [Entry];
  const name = 'task' in first ? baseName(firstFileOf(end)) : describe(first);
  return end.length === 1 ? name : `each ${'task' in first ? 'file' : 'entry'} with the number of ${name}`;
}

function firstFileOf(end: End): string {
  const first = Array.isArray(end) ? end[0] : end.entries[0];
  return (first && ('task' in first ? (first.task.file ?? '') : firstFileOf(first))) || '';
}
