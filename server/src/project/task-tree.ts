// Which tasks a pipeline has, and their settings. It depends on the manifest and on each file's traits.

import { type Diagnostic, finished, query, same, slicedQuery } from '../base';
import { MANIFEST, type Mention, settingIn } from '../config';
import { type Discovery, dagIdOf, discoveryOf } from './discovery';
import { vanished } from './files/decode';
import type { PipelineFiles } from './files/inputs';
import { traitsAmongAll } from './files/traits';
import { queryHint } from './models/select';
import type { RunLine } from './runners/trace';
import { type Candidate, type Findings, findCandidates, TASKS_A_SLICE } from './tasks/candidates';
import { chooseTasks } from './tasks/choose';
import { type Entry, entriesBelow, type Folder, labelOf, type PlacedTask, place } from './tasks/folders';
import { type Resolver, resolver } from './tasks/resolver';
import { placedSequence, type Sequence } from './tasks/sequences';
import type { Group, Task } from './tasks/task';
import {
  addCheckScript,
  addModelScript,
  addSection,
  type TemplateSpecs,
  templateSpecsOf,
} from './tasks/template-specs';
import { idleSchema, taskMaker } from './tasks/to-task';
import { Templates } from './templates/templates';

export interface TaskTree extends Findings {
  root: Folder;
  /** Every task, even one that has the id of another. */
  placed: PlacedTask[];
  tasks: Map<string, Task>;
  groups: Map<string, Group>;
  sequences: Sequence<PlacedTask>[];
  runLines: RunLine[];
  templateSpecs: TemplateSpecs;
  taskNames: Resolver<PlacedTask>;
  /** Of tasks, groups and folders. */
  names: Resolver<Entry>;
  /** The task that a file would be if it were not disabled, or loaded by another. */
  leftOut(file: string): Task | undefined;
}

export const taskTreeOf = query((files: PipelineFiles): TaskTree => {
  const read = files.readSoFar.value;
  return read ? finished(buildTree(files, read)) : wholeTree.answer(files);
}, keepingTasks);

export const wholeTree = slicedQuery((files: PipelineFiles) => buildTree(files));

function* buildTree(files: PipelineFiles, only?: Set<string>): Generator<void, TaskTree> {
  const discovery = only ? narrowed(discoveryOf(files), only) : discoveryOf(files);
  const findings: Findings = { diagnostics: [...discovery.diagnostics], mentions: [] };
  const report = (problems: Diagnostic[]): void => {
    for (const one of problems) findings.diagnostics.push(one);
  };
  const found = yield* findCandidates(discovery.manifest, discovery.listing, files, findings);
  yield;
  const templateSpecs = templateSpecsOf(found.candidates, discovery.manifest.yaml, findings.diagnostics);
  const templates = new Templates(files, (path) => templateSpecs.get(path), traitsAmongAll);
  const { chosen, whyMissing, sequences, runLines, diagnostics } = yield* chooseTasks(
    found,
    templates,
    discovery,
    files,
  );
  report(diagnostics);

  const toTask = taskMaker(templates, discovery.doubts);
  const problemsOf = ({ origin }: Candidate): Diagnostic[] =>
    'file' in origin ? (traitsAmongAll(files, origin.file)?.problems ?? [vanished(origin.file)]) : [];
  const placedAs = new Map<Candidate, PlacedTask>();
  for (const candidate of chosen) {
    if (placedAs.size % TASKS_A_SLICE === 0) yield;
    const { origin, folder, layers, section } = candidate;
    if (section) addSection(templateSpecs, candidate, section);
    const own = problemsOf(candidate);
    const { task, kind } = toTask(candidate, own);
    report(own);
    report(kind.errors);
    report(idleSchema(task, layers));
    const { model, templatePath } = task;
    if (model) {
      const hint = 'file' in origin ? traitsAmongAll(files, origin.file)?.hint : queryHint(origin.sql, 0)?.text;
      addModelScript(templateSpecs, task, { model, dagId: dagIdOf(files), templatePath, hint: hint ?? '' });
    }
    if (kind.script) addCheckScript(templateSpecs, kind.script, settingIn(layers, 'check') ?? task.declaration);
    placedAs.set(candidate, place({ task, parent: folder, layers, targets: kind.targets, isSection: !!section }));
  }
  // A broken header may be all that keeps a file from being a task.
  for (const { layers } of found.candidates) for (const layer of layers) report(layer.diagnostics);

  yield;
  const entries = entriesBelow(found.root);
  const placed = entries.filter((entry) => 'task' in entry);
  const names = resolver(entries, namesOf, { noun: 'task or group', whyMissing });
  for (const one of placed) if (one.task.branch) fillCases(one, names);
  return {
    ...findings,
    root: found.root,
    placed,
    tasks: new Map(placed.map(({ task }) => [task.id, task])),
    groups: new Map(
      entries.flatMap((entry) => ('task' in entry || !entry.group ? [] : [[entry.group.id, entry.group]])),
    ),
    sequences: sequences.map((sequence) => placedSequence(sequence, placedAs)),
    runLines,
    templateSpecs,
    taskNames: resolver<PlacedTask>(placed, ({ task }) => [task.id, task.name], { noun: 'task', whyMissing }),
    names,
    leftOut(file) {
      if (file === MANIFEST || !traitsAmongAll(files, file)) return undefined;
      const candidate = found.candidates.find(({ declaration }) => declaration.file === file) ?? found.fromFile(file);
      return toTask(candidate, problemsOf(candidate)).task;
    },
  };
}

/** A task whose settings haven't changed stays the same object, and so keeps all the answers about it. */
function keepingTasks(earlier: TaskTree, fresh: TaskTree): TaskTree {
  for (const placed of fresh.placed) {
    const kept = earlier.tasks.get(placed.task.id);
    if (kept && same(kept, placed.task)) placed.task = kept;
    fresh.tasks.set(placed.task.id, placed.task);
  }
  return fresh;
}

function narrowed({ listing, ...rest }: Discovery, only: Set<string>): Discovery {
  return { ...rest, listing: { ...listing, sqlFiles: listing.sqlFiles.filter((file) => only.has(file)) } };
}

/** A name that means nothing is reported with the edges. */
function fillCases({ task, targets }: PlacedTask, names: Resolver<Entry>): void {
  const tasksNamed = (mention: Mention): string[] => {
    const entry = names.resolve(mention, []);
    return entry && 'task' in entry ? [entry.task.id] : (entry?.tasks ?? []);
  };
  for (const [value, mentions] of targets) task.branch?.cases.set(value, [...new Set(mentions.flatMap(tasksNamed))]);
}

/** An id, then a bare name; a folder that is no group, and any folder by its path, come after those. */
function namesOf(entry: Entry): (string | undefined)[] {
  if ('task' in entry) return [entry.task.id, entry.task.name];
  return entry.group ? [labelOf(entry), entry.name, entry.path] : [undefined, undefined, entry.path, entry.name];
}
