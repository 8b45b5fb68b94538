// The edges that users write, between tasks and folders as they named them.

import { diagnostic, listed } from '../../base';
import { type FlowStep, isInherited, type Layer, type Manifest, type Mention, readFlowLine } from '../../config';
import {
  commonFolder,
  type Entry,
  type Findings,
  type Folder,
  labelOf,
  type PlacedTask,
  type Resolver,
} from '../../project';
import type { Reason } from '../graph';
import { needsBundling, scatteredEdge } from './bundles';

/** One folder, or entries that stand side by side. */
export type End = Folder | Entry[];

export interface Edge {
  from: End;
  to: End;
  /** The innermost folder that holds both ends. */
  scope: Folder;
  /** Its ends are tasks in several folders, and `scope` is the innermost that holds one of each. */
  scattered?: true;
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

interface Named {
  mention: Mention;
  entry: Entry;
}

/** Of one step of `flow`, besides those that `bundleOf` makes one. */
export const MOST_PAIRS = 100_000;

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

  const addStep = (step: FlowStep): void => {
    const [before, after] = [step.before, step.after].map((mentions) =>
      mentions.flatMap((mention): Named | [] => {
        const entry = resolve(mention);
        return entry ? { mention, entry } : [];
      }),
    ) as [Named[], Named[]];
    const bundle = bundleOf(before, after);
    const outsiders = after.filter(({ entry }) => !bundle?.members.has(entry));
    const pairs = before.reduce((sum, { entry }) => sum + (bundle?.members.has(entry) ? outsiders : after).length, 0);
    if (pairs > MOST_PAIRS) {
      const message = `These two lists make ${pairs} edges to or from groups; the most is ${MOST_PAIRS}. Put the groups in two folders, and name those.`;
      diagnostics.push(diagnostic('invalid-value', (after[0] as Named).mention, message));
      return;
    }
    if (bundle) edges.push(bundle.edge);
    for (const first of before) {
      for (const { mention, entry } of bundle?.members.has(first.entry) ? outsiders : after)
        add(first.entry, entry, mention, `flow has ${first.mention.name} >> ${mention.name}`);
    }
  };
  keys.flow?.forEach((line, index) => {
    const steps = readFlowLine(line, yaml.itemAt(['flow'], index), yaml.text);
    if (Array.isArray(steps)) steps.forEach(addStep);
    else diagnostics.push(steps);
  });

  for (const placed of tasks) {
    const layer = written.layersOf(placed).findLast(({ keys }) => keys.depends_on);
    layer?.keys.depends_on?.forEach((name, index) => {
      const mention = { name, ...layer.yaml.itemAt([...layer.path, 'depends_on'], index) };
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

/** One edge for the tasks of two long lists. A group, or a task that is in both, keeps its own edges. */
function bundleOf(before: Named[], after: Named[]): { edge: Edge; members: Set<Entry> } | undefined {
  const tasksOnlyIn = (list: Named[], other: Named[]): PlacedTask[] => {
    const others = new Set(other.map(({ entry }) => entry));
    return [...new Set(list.map(({ entry }) => entry))].filter(
      (entry): entry is PlacedTask => 'task' in entry && !others.has(entry),
    );
  };
  const [from, to] = [tasksOnlyIn(before, after), tasksOnlyIn(after, before)];
  if (!needsBundling(from.length, to.length)) return undefined;
  const { file, span } = (after[0] as Named).mention;
  const names = (tasks: PlacedTask[]): string => listed(tasks.map(({ task }) => task.name));
  const text = `flow has [${names(from)}] >> [${names(to)}]`;
  return { edge: scatteredEdge(from, to, { kind: 'written', text, file, span }), members: new Set([...from, ...to]) };
}

export function endOf(entry: Entry): End {
  return 'task' in entry ? [entry] : entry;
}
