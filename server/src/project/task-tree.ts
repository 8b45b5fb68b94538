// Which tasks a pipeline has, in their folders. It depends on the manifest and on each file's outline.

import { type Diagnostic, diagnostic, finished, query, slicedQuery } from '../base';
import { MANIFEST, type Mention, type ModelOwner, mergedKeys, settingIn } from '../config';
import { type Discovery, dagIdOf, discoveryOf } from './discovery';
import type { PipelineFiles } from './files/inputs';
import { outlineAmongAll } from './files/traits';
import { queryHint } from './models/select';
import type { RunLine } from './runners/trace';
import { type Candidate, findCandidates, TASKS_A_SLICE, withHeader } from './tasks/candidates';
import { chooseTasks } from './tasks/choose';
import type { Findings } from './tasks/findings';
import { type Entry, entriesBelow, type Folder, idIn, labelOf, type PlacedTask, place } from './tasks/folders';
import { type Maker, problemsOfFile, TaskInTree } from './tasks/placed';
import { type Resolver, resolver } from './tasks/resolver';
import { placedSequence, type Sequence } from './tasks/sequences';
import type { Group, Task } from './tasks/task';
import {
  addCheckScript,
  addModelScript,
  addSection,
  addValueTemplates,
  type TemplateSpecs,
  templateSpecsOf,
} from './tasks/template-specs';
import { type Made, taskMaker } from './tasks/to-task';
import { isGiven } from './templates/given-names';
import { Templates } from './templates/templates';

export interface TaskTree extends Pick<Findings, 'mentions'> {
  root: Folder;
  /** Every task, even one that has the id of another. */
  placed: PlacedTask[];
  byId: Map<string, PlacedTask>;
  /** Those that have params besides the pipeline's. */
  withParams: PlacedTask[];
  /** Those that have values for placeholders. */
  withParameters: PlacedTask[];
  groups: Map<string, Group>;
  sequences: Sequence<PlacedTask>[];
  runLines: RunLine[];
  templateSpecs: TemplateSpecs;
  taskNames: Resolver<PlacedTask>;
  /** Of tasks, groups and folders. */
  names: Resolver<Entry>;
  /** Those of the manifest, the headers and the tasks' files, as they are now. */
  problems(): Diagnostic[];
  /** The task that a file would be if it were not disabled, or loaded by another. */
  leftOut(file: string): Task | undefined;
}

export const taskTreeOf = query((files: PipelineFiles): TaskTree => {
  const read = files.readSoFar.value;
  return read ? finished(buildTree(files, read)) : wholeTree.answer(files);
}, keepingTasks);

export const tasksOf = query((files: PipelineFiles): Map<string, Task> => {
  const tasks = new Map<string, Task>();
  for (const { id, task } of taskTreeOf(files).byId.values()) tasks.set(id, task);
  return tasks;
});

export const wholeTree = slicedQuery((files: PipelineFiles) => buildTree(files));

function* buildTree(files: PipelineFiles, only?: Set<string>): Generator<void, TaskTree> {
  const discovery = only ? narrowed(discoveryOf(files), only) : discoveryOf(files);
  const findings: Findings = { diagnostics: [...discovery.diagnostics], mentions: [] };
  const found = yield* findCandidates(discovery.manifest, discovery.listing, files, findings);
  yield;
  const templateSpecs = templateSpecsOf(found.candidates, discovery.manifest.yaml, findings.diagnostics);
  yield;
  const templates = new Templates(files, (path) => templateSpecs.get(path), outlineAmongAll);
  const { chosen, whyMissing, sequences, runLines, diagnostics } = yield* chooseTasks(
    found,
    templates,
    discovery,
    files,
  );

  yield;
  const toTask = taskMaker(templates, discovery.doubts, modelIdFinder(chosen, whyMissing));
  const maker: Maker = { files, make: (candidate, own) => withCases(toTask(candidate, own), names) };
  const placedAs = new Map<Candidate, PlacedTask>();
  const withParams: PlacedTask[] = [];
  const withParameters: PlacedTask[] = [];
  for (const candidate of chosen) {
    if (placedAs.size % TASKS_A_SLICE === 0) yield;
    const { origin, layers, section } = candidate;
    if (section) addSection(templateSpecs, candidate, section);
    const { task, kind, tags = [] } = toTask(candidate, []);
    const { model, templatePath } = task;
    if (model) {
      const hint = 'file' in origin ? outlineAmongAll(files, origin.file)?.hint : queryHint(origin.sql, 0)?.text;
      const templateName = templates.nameOf(templatePath);
      addModelScript(templateSpecs, task, { model, dagId: dagIdOf(files), templateName, hint: hint ?? '' });
    }
    for (const { path, text, at, spelt } of tags) templateSpecs.set(path, { text, plain: false, at, spelt });
    if (kind.script)
      addCheckScript(templateSpecs, kind.script, settingIn(layers, 'check') ?? task.declaration, discovery.settings);
    if (task.parameters || task.databaseTemplate)
      addValueTemplates(templateSpecs, task, discovery.manifest.keys.discover ?? true);
    const placed = place(new TaskInTree(maker, candidate, task));
    placedAs.set(candidate, placed);
    if (mergedKeys(layers).params) withParams.push(placed);
    if (task.parameters) withParameters.push(placed);
  }

  yield;
  const entries = entriesBelow(found.root);
  const placed = entries.filter((entry) => 'task' in entry);
  const names = resolver(entries, namesOf, { noun: 'task or group', whyMissing });
  return {
    mentions: findings.mentions,
    root: found.root,
    placed,
    byId: new Map(placed.map((one) => [one.id, one])),
    withParams,
    withParameters,
    groups: new Map(
      entries.flatMap((entry) => ('task' in entry || !entry.group ? [] : [[entry.group.id, entry.group]])),
    ),
    sequences: sequences.map((sequence) => placedSequence(sequence, placedAs)),
    runLines,
    templateSpecs,
    taskNames: resolver<PlacedTask>(placed, ({ id, name }) => [id, name], { noun: 'task', whyMissing }),
    names,
    problems: () => [
      ...findings.diagnostics,
      ...diagnostics,
      ...[...placedAs.values()].flatMap(({ problems }) => problems),
      // A broken header may be all that keeps a file from being a task.
      ...found.candidates.flatMap((one) => withHeader(files, one).layers.flatMap((layer) => layer.diagnostics)),
    ],
    leftOut(file) {
      if (file === MANIFEST || !outlineAmongAll(files, file)) return undefined;
      const candidate = found.candidates.find(({ declaration }) => declaration.file === file) ?? found.fromFile(file);
      return toTask(withHeader(files, candidate), problemsOfFile(files, candidate)).task;
    },
  };
}

/** The tree's own names come too late for a model's script. */
function modelIdFinder(chosen: Candidate[], whyMissing: (name: string) => string | undefined): ModelOwner['idOf'] {
  const names = resolver(chosen, ({ folder, name }) => [idIn(folder, name), name], { noun: 'task', whyMissing });
  return (mention, problems) => {
    if (isGiven(mention.name.replace(/\..*/, ''))) {
      const message = `'${mention.name}' has a meaning of its own in a template. Write the table's name.`;
      return void problems.push(diagnostic('invalid-value', mention, message));
    }
    const found = names.resolve(mention, problems);
    return found && idIn(found.folder, found.name);
  };
}

function keepingTasks(earlier: TaskTree, fresh: TaskTree): TaskTree {
  for (const placed of fresh.placed) placed.last ??= earlier.byId.get(placed.id)?.last;
  return fresh;
}

function narrowed({ listing, ...rest }: Discovery, only: Set<string>): Discovery {
  return { ...rest, listing: { ...listing, sqlFiles: listing.sqlFiles.filter((file) => only.has(file)) } };
}

/** A name that means nothing is reported with the edges. */
function withCases({ task, kind }: Made, names: Resolver<Entry>): Made {
  const tasksNamed = (mention: Mention): string[] => {
    const entry = names.resolve(mention, []);
    return entry && 'task' in entry ? [entry.id] : (entry?.tasks ?? []);
  };
  for (const [value, mentions] of kind.targets)
    task.branch?.cases.set(value, [...new Set(mentions.flatMap(tasksNamed))]);
  return { task, kind };
}

/** An id, then a bare name; a folder that is no group, and any folder by its path, come after those. */
function namesOf(entry: Entry): (string | undefined)[] {
  if ('task' in entry) return [entry.id, entry.name];
  if (entry.declaration) return [labelOf(entry), entry.name];
  return entry.group ? [labelOf(entry), entry.name, entry.path] : [undefined, undefined, entry.path, entry.name];
}
