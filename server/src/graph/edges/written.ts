// The edges that users write, between tasks and folders as they named them.

import { diagnostic, listed, query } from '../../base';
import { type Place, type Summary, spanOf } from '../../catalog';
import { edgeLabels, type FlowStep, isInherited, type Mention, readFlowLine } from '../../config';
import {
  commonFolder,
  type Entry,
  type Findings,
  labelOf,
  manifestOf,
  type Pipeline,
  type PlacedTask,
  type Task,
  taskTreeOf,
} from '../../project';
import { needsBundling } from './bundles';
import { type Edge, edgeBetween, endOf } from './edge';

interface Named {
  mention: Mention;
  entry: Entry;
}

/** Of one step of `flow`, besides those that `bundleOf` makes one. */
export const MOST_PAIRS = 100_000;

/** The places in the manifest and the headers that name a task or folder. No SQL is read for it. */
export const mentionsOf = query((pipeline: Pipeline) => {
  const findings: Findings = { diagnostics: [], mentions: [...taskTreeOf(pipeline.files).mentions] };
  writtenEdges(pipeline, findings, () => ({ pulls: [], tables: [] }));
  return findings.mentions;
});

/** `namedBy` gives the tasks that a task's templates name. */
export function writtenEdges(
  pipeline: Pipeline,
  findings: Findings,
  namedBy: (task: Task) => Pick<Summary, 'pulls' | 'tables'>,
): Edge[] {
  const { keys, yaml } = manifestOf(pipeline.files);
  const { placed: tasks, names, taskNames } = taskTreeOf(pipeline.files);
  const { diagnostics } = findings;
  const { discover } = pipeline.settings;
  const edges: Edge[] = [];
  // A folder's `depends_on` reaches each of its tasks, but is one mention with one error.
  const resolved = new Map<string, Entry | undefined>();
  const resolve = (mention: Mention): Entry | undefined => {
    const key = `${mention.file}:${mention.span.start}:${mention.name}`;
    if (!resolved.has(key)) {
      const entry = names.resolve(mention, diagnostics);
      resolved.set(key, entry);
      if (entry) findings.mentions.push({ ...mention, ...mentioned(entry) });
    }
    return resolved.get(key);
  };
  const add = (from: Entry, to: Entry, at: Place, text: string): void => {
    const scope = commonFolder(from, to);
    if (scope) {
      edges.push({ from: endOf(from), to: endOf(to), scope, reason: { kind: 'written', text, at } });
      return;
    }
    const overlap = from === to ? 'itself' : `'${labelOf(to)}', since one holds the other`;
    diagnostics.push(diagnostic('cycle', spanOf(pipeline, at), `'${labelOf(from)}' can't run before ${overlap}.`));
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

  for (const { from, to } of edgeLabels(yaml, diagnostics)) for (const mention of [from, to]) resolve(mention);

  for (const placed of tasks) {
    const layer = placed.layers.findLast(({ keys }) => keys.depends_on);
    layer?.keys.depends_on?.forEach((name, index) => {
      const mention = { name, ...layer.yaml.itemAt([...layer.path, 'depends_on'], index) };
      const from = resolve(mention);
      // "Everything here depends on start" doesn't mean start itself.
      if (from && !(isInherited(layer) && !commonFolder(from, placed))) {
        add(from, placed, mention, `${placed.task.name} depends_on ${name}`);
      }
    });
    for (const [value, mentions] of placed.targets) {
      const { name, branch } = placed.task;
      for (const mention of mentions) {
        const to = resolve(mention);
        const text = `${name} branches to ${mention.name} if ${branch?.param ?? 'its result'} is ${value}`;
        if (to && discover) add(placed, to, mention, text);
      }
    }
    for (const mention of placed.task.outputs ?? []) {
      const from = resolve(mention);
      if (from && 'task' in from) add(from, placed, mention, `${placed.task.name} takes the output of ${mention.name}`);
      else if (from)
        diagnostics.push(diagnostic('unknown-task', mention, `'${mention.name}' is a group, which has no output.`));
    }
    if (!discover) continue;
    const { pulls, tables } = namedBy(placed.task);
    for (const { name, at } of pulls) {
      const [only, another] = taskNames.matches(name);
      const from = only && !another ? only : taskNames.resolve({ name, ...spanOf(pipeline, at) }, diagnostics);
      if (from && from !== placed) add(from, placed, at, `${placed.task.name} pulls the XCom of ${name}`);
    }
    for (const { name, at } of tables) {
      const [from] = taskNames.matches(name);
      if (from) add(from, placed, at, `${placed.task.name} uses {{ ${name} }}`);
    }
  }
  return edges;
}

function mentioned(entry: Entry) {
  if ('task' in entry) return { task: entry.id };
  return entry.declaration ? { group: labelOf(entry) } : { folder: entry.path };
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
  const at = (after[0] as Named).mention;
  const names = (tasks: PlacedTask[]): string => listed(tasks.map(({ task }) => task.name));
  const text = `flow has [${names(from)}] >> [${names(to)}]`;
  return { edge: edgeBetween(from, to, { kind: 'written', text, at }), members: new Set([...from, ...to]) };
}
