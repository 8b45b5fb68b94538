// The edges that the numbers of files and folders give.

import { baseName, type Diagnostic, diagnostic, groupBy, memoized, parentOf, startOf } from '../../base';
import {
  compareOrdinals,
  dateOrdersOf,
  type Entry,
  entriesBelow,
  type Folder,
  inOrder,
  labelOf,
  ordinalsOf,
  type PlacedTask,
  placedIn,
} from '../../project';
import { type Arms, byArm } from '../branches';
import type { Reason } from '../link';
import { TaskSet } from '../task-set';
import { needsBundling } from './bundles';
import { type Edge, type End, endOf } from './edge';
import { edgesAround, foldersAround, type Numbered } from './numbered-around';
import type { Sequenced } from './sequenced';

const YEAR_FOLDER = /(^|\/)(19|20)\d\d$/;
const MONTH_OR_DAY_FOLDER = /(^|\/)(19|20)\d\d\/(0?[1-9]|1[0-2])(\/[0-3]?\d)?$/;

type Join = (from: End, to: End) => Edge;

export function numberedEdges(root: Folder, sequenced: Sequenced, arms?: Arms): Edge[] {
  const folders = foldersIn(root);
  const mixed = foldersAround(sequenced);
  const edges = folders.flatMap((scope) =>
    mixed.has(scope) ? [] : seriesOf(numberedIn(scope)).flatMap((steps) => edgesIn(scope, steps.map(endsOf), arms)),
  );
  if (!mixed.size) return edges;
  // A runner's number is that of all that it runs, even in a folder that holds no task.
  const runnersIn = groupBy(sequenced.runners, ([file]) => parentOf(file));
  const byPath = new Map(folders.filter((folder) => mixed.has(folder)).map((folder) => [folder.path, folder]));
  const series = [...new Set([...runnersIn.keys(), ...[...byPath.keys()].reverse()])].flatMap((path) => {
    const folder = byPath.get(path);
    const runners = (runnersIn.get(path) ?? []).map(([file, entries]) => ({ name: baseName(file), entries }));
    return seriesOf([...(folder ? numberedIn(folder) : []), ...runners]);
  });
  const reason = (before: string, after: string, to: Entry) => reasonFor(before, after, endOf(to));
  return [...edges, ...edgesAround(series, sequenced, reason, arms)];
}

/** The folders whose order depends on whether 03-04-2025 is in March, in April or no date, which none of their names tells. */
export function unclearDates(root: Folder): Diagnostic[] {
  return foldersIn(root).flatMap((folder) => {
    const names = numberedIn(folder);
    const orders = dateOrdersOf(names.map(({ name }) => name));
    const [usual = [], ...others] = orders.length > 1 ? orders.map((order) => inOrder(names, order)) : [];
    const differences = others.map((other) => other.find((item, index) => item !== usual[index]));
    const index = differences.findIndex((item) => item !== undefined);
    const unclear = differences[index];
    if (!unclear) return [];
    const message =
      orders[index + 1] === 'none'
        ? `The order of this folder depends on whether ${unclear.name} starts with a date or the number of a step. Put a year first, as in 2025-03-09, or put a word after a step's first number.`
        : `The order of this folder depends on whether ${unclear.name} starts with a day or a month. Put the year first, as in 2025-03-09.`;
    return diagnostic('invalid-value', startOf(firstFileOf(unclear.entries)), message);
  });
}

function foldersIn(root: Folder): Folder[] {
  return [root, ...entriesBelow(root)].filter((entry): entry is Folder => !('task' in entry));
}

function edgesIn(scope: Folder, steps: End[][], arms?: Arms): Edge[] {
  const join: Join = (from, to) => ({ from, to, scope, reason: reasonFor(describe(from), describe(to), to) });
  const parts = arms ? byArm(arms, steps.flat().flatMap(tasksAt), labelOf) : [];
  const hasArms = parts.some(([a]) => parts.some(([b]) => arms?.apart(a.task.id, b.task.id)));
  return arms && hasArms ? aroundArms(steps, arms, join) : inSequence(steps, join);
}

function reasonFor(before: string, after: string, to: End): Reason {
  return { kind: 'numbered', text: `${before} is numbered before ${after}`, at: startOf(firstFileOf(to)) };
}

function inSequence(steps: End[][], join: Join): Edge[] {
  const edges: Edge[] = [];
  steps.reduce((earlier, later) => {
    if (needsBundling(taskCount(earlier), later.length) || needsBundling(earlier.length, taskCount(later)))
      edges.push(join(together(earlier), together(later)));
    else for (const from of earlier) for (const to of later) edges.push(join(from, to));
    return later;
  });
  return edges;
}

/** No edge joins two arms, so each entry follows the nearest ones before it that are not in another arm. */
function aroundArms(steps: End[][], arms: Arms, join: Join): Edge[] {
  const edges: Edge[] = [];
  const partsOf = memoized((end: End) => byArm(arms, tasksAt(end), labelOf));
  const canJoin = (a: PlacedTask, b: PlacedTask): boolean => !arms.apart(a.task.id, b.task.id);
  /** Whether all of the one end now runs before all of the other. */
  const joinWhole = (from: End, to: End): boolean => {
    const isWhole = partsOf(from).every(([a]) => partsOf(to).every(([b]) => canJoin(a, b)));
    const edge = join(from, to);
    if (isWhole) return edges.push(edge) > 0;
    const sides = needsBundling(taskCount([from]), taskCount([to])) ? partsOf : alone;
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
  if (!needsBundling(entries.length, entries.length))
    return entries.map((entry) => ('task' in entry ? [entry] : entry));
  const placesOf = (entry: Entry): string =>
    [...new Set('task' in entry ? [arms.placeOf(entry.task.id)] : entry.tasks.map(arms.placeOf))].join('/');
  return [...groupBy(entries, placesOf).values()];
}

function alone(end: End): [PlacedTask][] {
  return tasksAt(end).map((task) => [task]);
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

function tasksAt(end: End): PlacedTask[] {
  return [end].flat().flatMap(placedIn);
}

/** Those of its entries that may be numbered. */
function numberedIn(folder: Folder): Numbered[] {
  return folder.entries.flatMap((entry) => {
    const name = numberedName(entry);
    return /\d/.test(name) ? { name, entries: [entry] } : [];
  });
}

/** For each way of numbering that has more than one step, its names in order, those with equal numbers together. */
function seriesOf(names: Numbered[]): Numbered[][][] {
  const ordinals = ordinalsOf(names.map(({ name }) => name));
  const numbered = names.flatMap((item, index) => {
    const ordinal = ordinals[index];
    return ordinal ? { item, ordinal } : [];
  });
  return [...groupBy(numbered, ({ ordinal }) => ordinal.series).values()].flatMap((series) => {
    const steps: Numbered[][] = [];
    series.sort((a, b) => compareOrdinals(a.ordinal, b.ordinal));
    series.forEach(({ item, ordinal }, index) => {
      const previous = series[index - 1];
      if (previous && !compareOrdinals(previous.ordinal, ordinal)) steps.at(-1)?.push(item);
      else steps.push([item]);
    });
    return steps.length > 1 ? [steps] : [];
  });
}

function endsOf(step: Numbered[]): End[] {
  const entries = step.flatMap(({ entries }) => entries);
  const tasks = entries.filter((entry) => 'task' in entry);
  const folders = entries.filter((entry): entry is Folder => !('task' in entry));
  return tasks.length ? [...folders, tasks] : folders;
}

/** The name that gives an entry its place in its folder; '' if it has none there. */
function numberedName(entry: Entry): string {
  if (!('task' in entry)) return entry.ordered ? baseName(entry.path) + (isCalendar(entry) ? '/' : '') : '';
  if (entry.parent.declaration) return '';
  const { file = '' } = entry.task;
  const name = file.slice(entry.parent.path ? entry.parent.path.length + 1 : 0);
  return name.includes('/') ? '' : name;
}

/** A bare number may be a store's or an account's, so it gives a place only in a path such as 2024/12/31. */
function isCalendar({ path, parent }: Folder): boolean {
  const isMonth = (entry: Entry): boolean => !('task' in entry) && MONTH_OR_DAY_FOLDER.test(entry.path);
  if (!YEAR_FOLDER.test(path)) return MONTH_OR_DAY_FOLDER.test(path);
  return !!parent?.entries.some((year) => !('task' in year) && year.entries.some(isMonth));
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
