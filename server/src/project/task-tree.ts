// Which tasks a pipeline has, and their settings. No template is parsed for it but those that load others.

import { type Diagnostic, diagnostic, memoized, once, startOf, weaklyMemoized } from '../base';
import {
  dagSettings,
  environments,
  type Kind,
  type Layer,
  MANIFEST,
  type Manifest,
  type Mention,
  readManifest,
  readParams,
} from '../config';
import { unclearDates } from '../graph';
import { type Listing, listingOf, listTaskFiles, listTemplateFiles } from './files/discover';
import { missedPatterns } from './files/exclude';
import { safeId } from './files/ids';
import type { SourceFiles } from './files/inputs';
import { openSources, type ReadSource, type Source, type Sources, vanished } from './files/source';
import type { Pipeline } from './pipeline';
import { addSection } from './runners/settings';
import { type Candidate, type Findings, fileOf, findCandidates } from './tasks/candidates';
import { chooseTasks } from './tasks/choose';
import {
  checkCase,
  checkIds,
  type Entry,
  entriesBelow,
  type Folder,
  labelOf,
  type PlacedTask,
  place,
  type Resolver,
  resolver,
} from './tasks/folders';
import { sequenced } from './tasks/sequences';
import type { Task } from './tasks/task';
import { idleSchema, taskMaker } from './tasks/to-task';
import { addScript, indexTemplates, type TemplateIndex, templatesOf } from './templates/templates';

export interface LoadOptions {
  /** The folder's name, which is the default `dag_id`. */
  name: string;
  /** For a file outside every pipeline: it is the one task, and its neighbours are there only to be included. */
  onlyFile?: string;
}

/** What the manifest says of the pipeline as a whole. */
export type Basics = Pick<Pipeline, 'dagId' | 'lone' | 'settings' | 'params' | 'environments' | 'allow'>;

/** What can be told before any task's file is read. */
export interface Discovery {
  manifest: Manifest;
  basics: Basics;
  listing: Listing;
  /** The files whose whole text it has taken in, be they there or not. */
  wholeFiles: Set<string>;
  /** Errors that leave every task's settings in doubt. */
  doubts: Diagnostic[];
  diagnostics: Diagnostic[];
  loadableFiles(): string[];
}

/** Snapshots share it for as long as no file's shape changes: see incremental/shape.ts. */
export interface TaskTree extends Pick<Pipeline, 'tasks' | 'groups' | 'runLines'> {
  discovery: Discovery;
  root: Folder;
  /** Every task, even one that has the id of another. */
  placed: PlacedTask[];
  layers: Map<Task, Layer[]>;
  targets: Map<Task, Kind['targets']>;
  leftOut: Pipeline['leftOut'];
  /** The files that runners run. */
  followed: Set<string>;
  loadedByDisabled: Set<string>;
  index: TemplateIndex;
  taskNames: Resolver<PlacedTask>;
  names: Resolver<Entry>;
  /** The tasks' templates, and all that they load by a literal path. */
  loaded(): Set<string>;
  findings(): Findings;
}

/** An error in one of these top-level keys says nothing about how a single task runs, or is kept with that task. */
const HARMLESS_KEYS = new Set<unknown>(
  'description doc tags output inline templates flow allow folders tasks'.split(' '),
);

const EXPLAINS_NO_TASKS = new Set<Diagnostic['code']>(['too-many-tasks', 'other-tool', 'undo-section']);

const parsedManifest = weaklyMemoized((source: Source) => readManifest(source.text));

/** `sources`, if they are in the encoding that the manifest names; otherwise new ones. */
export function sourcesFor(files: SourceFiles, { onlyFile }: LoadOptions, sources = openSources(files)): Sources {
  const manifest = onlyFile ? undefined : sources.read(MANIFEST);
  const encoding = (manifest && parsedManifest(manifest).keys.encoding) ?? 'utf-8';
  return encoding === sources.encoding ? sources : openSources(files, encoding, new Map([[MANIFEST, manifest]]));
}

export function discoveryOf(files: SourceFiles, read: ReadSource, { name, onlyFile }: LoadOptions): Discovery {
  const wholeFiles = new Set<string>();
  const readWhole: ReadSource = (path) => (onlyFile ? undefined : wholeFiles.add(path) && read(path));
  const source = readWhole(MANIFEST);
  const manifest = source ? parsedManifest(source) : readManifest('');
  const { keys, yaml, problems } = manifest;
  const doubts = problems.filter(({ path }) => !HARMLESS_KEYS.has(path[0])).map((problem) => problem.diagnostic);
  if (source?.unreadable) doubts.push(source.unreadable);
  const params = readParams(yaml, ['params'], doubts);
  const diagnostics = [...doubts, ...problems.map((problem) => problem.diagnostic)];
  const settings = dagSettings(manifest, readWhole, diagnostics);
  const listing: Listing = onlyFile
    ? listingOf([onlyFile])
    : listTaskFiles(files, { output: settings.output, exclude: keys.exclude ?? [] });
  for (const found of [...listing.diagnostics, ...missedPatterns(manifest, listing)]) diagnostics.push(found);
  for (const param of settings.schedule ? params.values() : []) {
    if (param.default !== undefined) continue;
    const message = `'${param.name}' needs a default, since a scheduled run gives it no value.`;
    diagnostics.push(diagnostic('invalid-param', param.declaration, message));
  }
  const basics: Basics = {
    dagId: keys.dag_id ?? safeId(name),
    lone: onlyFile !== undefined,
    settings,
    params,
    environments: environments(manifest),
    allow: keys.allow ?? [],
  };
  const loadableFiles = once(() => listTemplateFiles(files, settings.output));
  return { manifest, basics, listing, wholeFiles, doubts, diagnostics, loadableFiles };
}

export function taskTreeOf(discovery: Discovery, read: ReadSource): TaskTree {
  const { manifest, listing } = discovery;
  const gathered: Findings = { diagnostics: [...discovery.diagnostics], mentions: [] };
  const report = (problems: Diagnostic[]): void => {
    for (const one of problems) gathered.diagnostics.push(one);
  };
  const found = findCandidates(manifest, listing, read, gathered);
  const { root, candidates, fromFile } = found;
  const index = indexTemplates(candidates, manifest.yaml, gathered.diagnostics);
  const templates = templatesOf(index, read);
  const { chosen, whyMissing, sequences, diagnostics, ...dependencies } = chooseTasks(
    found,
    templates,
    discovery,
    read,
  );
  report(diagnostics);
  const placedAs = new Map<Candidate, PlacedTask>();
  const toTask = taskMaker(templates, discovery.doubts);
  const layers: TaskTree['layers'] = new Map();
  const targets: TaskTree['targets'] = new Map();
  const problemsOf = ({ origin }: Candidate): Diagnostic[] =>
    'file' in origin ? (read(origin.file) ?? vanished(origin.file)).problems : [];
  const leftOut = memoized((file: string) => {
    if (file === MANIFEST || !read(file)) return undefined;
    const candidate = candidates.find(({ declaration }) => declaration.file === file) ?? fromFile(file);
    return toTask(candidate, problemsOf(candidate)).task;
  });
  for (const candidate of chosen) {
    if (candidate.section) addSection(index, candidate, candidate.section);
    const own = problemsOf(candidate);
    const { task, kind } = toTask(candidate, own);
    report(own);
    report(kind.errors);
    report(idleSchema(task));
    task.file = fileOf(candidate);
    addScript(index, task, kind.script, discovery.basics.dagId);
    if (task.branch) targets.set(task, kind.targets);
    layers.set(task, candidate.layers);
    placedAs.set(candidate, place(task, candidate.folder));
  }
  root.sequenced = sequenced(sequences, placedAs);

  const entries = entriesBelow(root);
  const placed = entries.filter((entry) => 'task' in entry);
  const tasks: TaskTree['tasks'] = new Map();
  const groups: TaskTree['groups'] = new Map();
  for (const entry of entries) {
    if ('task' in entry) tasks.set(entry.task.id, entry.task);
    else if (entry.group) groups.set(entry.group.id, entry.group);
  }
  const taskNames = resolver<PlacedTask>(placed, ({ task }) => [task.id, task.name], { noun: 'task', whyMissing });
  const names = resolver(entries, namesOf, { noun: 'task or group', whyMissing });
  fillCases(targets, names);

  const loaded = once(() => templates.closure(placed.flatMap(({ task }) => [task.scriptPath, task.templatePath])));
  const findings = once(() => {
    report(checkIds(entries));
    report(checkCase(entries));
    report(unclearDates(root));
    for (const path of loaded()) report((!index.virtual.has(path) && read(path)?.problems) || []);
    // A broken header may be all that keeps a file from being a task.
    for (const candidate of candidates) for (const layer of candidate.layers) report(layer.diagnostics);
    if (!tasks.size && !gathered.diagnostics.some(({ code }) => EXPLAINS_NO_TASKS.has(code)))
      report([diagnostic('no-tasks', startOf(MANIFEST), 'There is no task here. Add a .sql file.')]);
    return { diagnostics: [...new Set(gathered.diagnostics)], mentions: gathered.mentions };
  });
  return {
    discovery,
    root,
    placed,
    tasks,
    groups,
    layers,
    targets,
    leftOut,
    ...dependencies,
    index,
    taskNames,
    names,
    loaded,
    findings,
  };
}

/** The plan as it would be with only some of the files. */
export function narrowedPlan(discovery: Discovery, read: ReadSource, keeps: (file: string) => boolean): TaskTree {
  return taskTreeOf(
    { ...discovery, listing: { ...discovery.listing, sqlFiles: discovery.listing.sqlFiles.filter(keeps) } },
    read,
  );
}

/** A name that means nothing is reported with the edges. */
function fillCases(targets: TaskTree['targets'], names: Resolver<Entry>): void {
  const tasksNamed = (mention: Mention): string[] => {
    const entry = names.resolve(mention, []);
    return entry && 'task' in entry ? [entry.task.id] : (entry?.tasks ?? []);
  };
  for (const [{ branch }, cases] of targets) {
    for (const [value, mentions] of cases) branch?.cases.set(value, [...new Set(mentions.flatMap(tasksNamed))]);
  }
}

/** An id, then a bare name; a folder that is no group, and any folder by its path, come after those. */
function namesOf(entry: Entry): (string | undefined)[] {
  if ('task' in entry) return [entry.task.id, entry.task.name];
  return entry.group ? [labelOf(entry), entry.name, entry.path] : [undefined, undefined, entry.path, entry.name];
}
