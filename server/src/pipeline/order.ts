// The edges that users write or number, between tasks and folders as they named them.
import type { Apart } from './branches';
import { diagnostic, startOf } from './diagnostic';
import { type Mention, readFlowLine } from './flow';
import type { Manifest } from './manifest';
import type { Reason } from './model';
import { baseName, compareOrdinals, type Ordinal, ordinalOf } from './names';
import { type Entry, entriesBelow, type Folder, labelOf, type PlacedTask, type Resolver } from './outline';
import { isInherited, type Layer } from './settings';
import type { Findings } from './tasks';

/** One folder, or tasks that stand side by side in one. */
export type End = Folder | PlacedTask[];

export interface Edge {
  from: End;
  to: End;
  /** The innermost folder that holds both ends. */
  scope: Folder;
  reason: Reason;
}

export interface Written {
  manifest: Manifest;
  layersOf(task: PlacedTask): Layer[];
  /** The tasks whose XComs a task's templates pull. */
  pullsOf(task: PlacedTask): Mention[];
  /** The tasks whose tables they name. */
  referencesOf(task: PlacedTask): Mention[];
  /** What each case of its branch names. */
  targetsOf(task: PlacedTask): Map<string, Mention[]>;
  names: Resolver<Entry>;
  taskNames: Resolver<PlacedTask>;
}

export function writtenEdges(tasks: PlacedTask[], written: Written, findings: Findings): Edge[] {
  const { keys, yaml } = written.manifest;
  const { diagnostics } = findings;
  const edges: Edge[] = [];
  // A folder's `depends_on` reaches each of its tasks, but is one mention with one error.
  const resolved = new Map<string, Entry | undefined>();
  const resolve = (mention: Mention): Entry | undefined => {
    const key = `${mention.file}:${mention.span.start}:${mention.name}`;
    if (!resolved.has(key)) {
      const entry = written.names.resolve(mention, diagnostics);
      resolved.set(key, entry);
      if (entry)
        findings.mentions.push({ ...mention, ...('task' in entry ? { task: entry.task.id } : { folder: entry.path }) });
    }
    return resolved.get(key);
  };
  const add = (from: Entry, to: Entry, { file, span }: Mention, text: string): void => {
    const scope = commonFolder(from, to);
    if (scope) {
      edges.push({ from: endOf(from), to: endOf(to), scope, reason: { kind: 'written', text, file, span } });
      return;
    }
    const overlap = from === to ? 'itself' : `'${labelOf(to)}', since one holds the other`;
    diagnostics.push(diagnostic('cycle', { file, span }, `'${labelOf(from)}' can't run before ${overlap}.`));
  };

  keys.flow?.forEach((line, index) => {
    const steps = readFlowLine(line, yaml, ['flow', index]);
    if (!Array.isArray(steps)) diagnostics.push(steps);
    for (const { before, after } of Array.isArray(steps) ? steps : []) {
      for (const [first, second] of before.flatMap((first) => after.map((second) => [first, second] as const))) {
        const [from, to] = [resolve(first), resolve(second)];
        if (from && to) add(from, to, second, `flow has ${first.name} >> ${second.name}`);
      }
    }
  });

  for (const placed of tasks) {
    const layer = written.layersOf(placed).findLast(({ keys }) => keys.depends_on);
    layer?.keys.depends_on?.forEach((name, index) => {
      const mention = { name, ...layer.yaml.valueAt([...layer.path, 'depends_on', index]) };
      const from = resolve(mention);
      // "Everything here depends on start" doesn't mean start itself.
      if (from && !(isInherited(layer) && !commonFolder(from, placed))) {
        add(from, placed, mention, `${placed.task.name} depends_on ${name}`);
      }
    });
    for (const [value, mentions] of written.targetsOf(placed)) {
      const { name, branch } = placed.task;
      for (const mention of mentions) {
        const to = resolve(mention);
        const text = `${name} branches to ${mention.name} if ${branch?.param ?? 'its result'} is ${value}`;
        if (to) add(placed, to, mention, text);
      }
    }
    for (const mention of written.pullsOf(placed)) {
      const from = written.taskNames.resolve(mention, diagnostics);
      if (from && from !== placed) add(from, placed, mention, `${placed.task.name} pulls the XCom of ${mention.name}`);
    }
    for (const mention of written.referencesOf(placed)) {
      const [from] = written.taskNames.matches(mention.name);
      if (from) add(from, placed, mention, `${placed.task.name} uses {{ ${mention.name} }}`);
    }
  }
  return edges;
}

export function numberedEdges(root: Folder, apart?: Apart): Edge[] {
  const folders = [root, ...entriesBelow(root)].filter((entry): entry is Folder => !('task' in entry));
  return folders.flatMap((scope) => {
    const steps = numberedSteps(scope);
    const edge = (from: End, to: End): Edge => {
      const text = `${describe(from)} is numbered before ${describe(to)}`;
      return { from, to, scope, reason: { kind: 'numbered', text, ...startOf(firstFileOf(to)) } };
    };
    const ids = apart && steps.length > 1 ? steps.flat().flatMap(placedIn).map(labelOf) : [];
    if (apart && ids.some((a) => ids.some((b) => apart(a, b)))) return aroundArms(steps, apart, edge);
    return steps
      .slice(1)
      .flatMap((later, index) => (steps[index] ?? []).flatMap((from) => later.map((to) => edge(from, to))));
  });
}

/** No edge joins two arms, so each entry follows the nearest ones before it that are not in another arm. */
function aroundArms(steps: End[][], apart: Apart, edge: (from: End, to: End) => Edge): Edge[] {
  const edges: Edge[] = [];
  const earlier: End[] = [];
  const behind = new Map<End, Set<End>>();
  for (const step of steps) {
    const entries = step.flatMap((end): End[] => (Array.isArray(end) ? end.map((task) => [task]) : [end]));
    for (const to of entries) {
      const met = new Set<End>();
      for (const from of earlier.toReversed()) {
        if (met.has(from)) continue;
        const pairs = placedIn(from).flatMap((a) => placedIn(to).map((b) => [a, b] as const));
        const joinable = pairs.filter(([a, b]) => !apart(a.task.id, b.task.id));
        if (joinable.length < pairs.length) {
          for (const [a, b] of joinable) edges.push({ ...edge(from, to), from: [a], to: [b] });
          continue;
        }
        edges.push(edge(from, to));
        for (const end of [from, ...(behind.get(from) ?? [])]) met.add(end);
      }
      behind.set(to, met);
    }
    earlier.push(...entries);
  }
  return edges;
}

function placedIn(end: End): PlacedTask[] {
  return Array.isArray(end) ? end : entriesBelow(end).filter((entry) => 'task' in entry);
}

/** A folder's numbered entries in order, those with equal numbers together. */
function numberedSteps(folder: Folder): End[][] {
  const numbered = folder.entries.flatMap((entry) => {
    const ordinal = ordinalOf(numberedName(entry));
    return ordinal ? [{ entry, ordinal }] : [];
  });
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
  const name = baseName(firstFileOf(end));
  return end.length === 1 ? name : `each file with the number of ${name}`;
}

function firstFileOf(end: End): string {
  const first = Array.isArray(end) ? end[0] : end.entries[0];
  return (first && ('task' in first ? (first.task.file ?? '') : firstFileOf(first))) || '';
}

function endOf(entry: Entry): End {
  return 'task' in entry ? [entry] : entry;
}

/** Undefined if one is the other or holds it. */
export function commonFolder(a: Entry, b: Entry): Folder | undefined {
  const around = new Set<Entry>();
  for (let entry: Entry | undefined = a; entry; entry = entry.parent) around.add(entry);
  let common: Entry | undefined = b;
  while (common && !around.has(common)) common = common.parent;
  return !common || common === a || common === b || 'task' in common ? undefined : common;
}
