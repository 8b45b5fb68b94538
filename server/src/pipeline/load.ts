import { chooseTasks } from './choose';
import { lineageOf } from './data/lineage';
import { diagnostic, startOf } from './diagnostic';
import { type Listing, listTaskFiles, listTemplateFiles } from './discover';
import type { Mention } from './flow';
import { lineIndex } from './lines';
import { dagSettings, environments, type Manifest, readManifest } from './manifest';
import { type Diagnostic, MANIFEST, type Pipeline, type SourceFiles, type Task } from './model';
import { safeId } from './names';
import { writtenEdges } from './order';
import { linksOf } from './ordering';
import { checkIds, type Entry, entriesBelow, idIn, labelOf, type PlacedTask, place, resolver } from './outline';
import { readParams } from './params';
import type { Layer } from './settings';
import { type ReadSource, type Source, type SourceCache, sourceReader, vanished } from './sources';
import { type Kind, readKind } from './task-kind';
import { taskReferences } from './task-references';
import { type Findings, findCandidates, headerLayer, idleSchema, toTask } from './tasks';
import { templatePathOf, templatesOf } from './templates';
import { reachableIn } from './used-macros';

export interface LoadOptions {
  /** The folder's name, which is the default `dag_id`. */
  name: string;
  /** For a file outside every pipeline: it is the one task, and its neighbours are there only to be included. */
  onlyFile?: string;
  cache?: SourceCache;
}

/** An error in one of these top-level keys says nothing about how a single task runs, or is kept with that task. */
const HARMLESS_KEYS = new Set<unknown>(
  'description doc tags output inline templates flow allow folders tasks'.split(' '),
);

const manifests = new WeakMap<Source, Manifest>();

/** Never throws: whatever is wrong is a diagnostic, and the rest of the pipeline is still there. */
export function loadPipeline(files: SourceFiles, { name, onlyFile, cache = new Map() }: LoadOptions): Pipeline {
  const manifestSource = onlyFile ? undefined : sourceReader(files, 'utf-8', cache)(MANIFEST);
  const manifest = (manifestSource && manifests.get(manifestSource)) ?? readManifest(manifestSource?.text ?? '');
  if (manifestSource) manifests.set(manifestSource, manifest);
  const { keys, yaml, problems } = manifest;
  const read = sourceReader(files, keys.encoding ?? 'utf-8', cache);

  const doubts = problems.filter(({ path }) => !HARMLESS_KEYS.has(path[0])).map((problem) => problem.diagnostic);
  if (manifestSource?.unreadable) doubts.push(manifestSource.unreadable);
  const params = readParams(yaml, ['params'], doubts);
  const findings: Findings = {
    diagnostics: [...doubts, ...problems.map((problem) => problem.diagnostic)],
    mentions: [],
  };
  const { diagnostics } = findings;
  const settings = dagSettings(manifest, onlyFile ? () => undefined : read, diagnostics);
  const listing: Listing = onlyFile
    ? { sqlFiles: [onlyFile], folders: new Set(), nested: [], diagnostics: [] }
    : listTaskFiles(files, { output: settings.output, exclude: keys.exclude ?? [] });
  diagnostics.push(...listing.diagnostics);
  for (const param of settings.schedule ? params.values() : []) {
    if (param.default !== undefined) continue;
    const message = `'${param.name}' needs a default, since a scheduled run gives it no value.`;
    diagnostics.push(diagnostic('invalid-param', param.declaration, message));
  }

  const { root, candidates } = findCandidates(manifest, listing, read, findings);
  const templates = templatesOf(candidates, yaml, read, diagnostics);
  const { chosen, whyMissing } = chooseTasks(candidates, templates);
  const layers = new Map<Task, Layer[]>();
  const targets = new Map<Task, Kind['targets']>();
  for (const candidate of chosen) {
    const path = templatePathOf(candidate);
    const own = 'file' in candidate.origin ? fileProblems(read(path) ?? vanished(path)) : [];
    const template = templates.get(path);
    const sql = template?.text.slice(template.headerEnd) ?? '';
    const kind = readKind(candidate.layers, idIn(candidate.folder, candidate.name), path, sql);
    const task = toTask(candidate, path, kind, [...doubts, ...own, ...kind.errors]);
    diagnostics.push(...own, ...kind.errors, ...idleSchema(task));
    templates.addScript(task, kind.script);
    if (task.branch) targets.set(task, kind.targets);
    layers.set(task, candidate.layers);
    place(task, candidate.folder);
  }
  const entries = entriesBelow(root);
  const placed = entries.filter((entry) => 'task' in entry);
  const tasks = new Map(placed.map(({ task }) => [task.id, task]));
  const loaded = templates.closure(placed.flatMap(({ task }) => [task.scriptPath, task.templatePath]));
  diagnostics.push(...checkIds(entries), ...[...loaded].flatMap((path) => fileProblems(read(path))));
  // A broken header may be all that keeps a file from being a task.
  diagnostics.push(...candidates.flatMap((candidate) => candidate.layers.flatMap((layer) => layer.diagnostics)));
  if (!tasks.size)
    diagnostics.push(diagnostic('no-tasks', startOf(MANIFEST), 'There is no task here. Add a .sql file.'));

  const taskNames = resolver<PlacedTask>(placed, ({ task }) => [task.id, task.name], { noun: 'task', whyMissing });
  const names = resolver(entries, namesOf, { noun: 'task or group', whyMissing });
  // A name that means nothing is reported with the edges.
  const tasksNamed = (mention: Mention): string[] => {
    const entry = names.resolve(mention, []);
    return entry && 'task' in entry ? [entry.task.id] : (entry?.tasks ?? []);
  };
  for (const [{ branch }, cases] of targets) {
    for (const [value, mentions] of cases) branch?.cases.set(value, [...new Set(mentions.flatMap(tasksNamed))]);
  }
  const references = taskReferences(templates, loaded, (taskName) =>
    onlyFile ? [] : taskNames.matches(taskName).map(({ task }) => task),
  );
  const graph = once(() => {
    const mentionsOf = ({ task }: PlacedTask, mentionsIn: (file: string) => Mention[]): Mention[] => {
      const files = onlyFile ? [] : [...templates.closure([task.scriptPath])];
      const mentions = files.flatMap(mentionsIn);
      return mentions.length
        ? mentions.filter(reachableIn(files, templates.get)).map((one) => ({ ...one, ...templates.locate(one) }))
        : [];
    };
    const tablesIn = (file: string): Mention[] =>
      references.in(file).flatMap(({ name, node: { span }, object }) => (object ? [{ name, file, span }] : []));
    const written = writtenEdges(
      placed,
      {
        manifest,
        taskNames,
        names,
        targetsOf: ({ task }) => targets.get(task) ?? new Map(),
        layersOf: ({ task }) => layers.get(task) ?? [],
        pullsOf: (entry) => mentionsOf(entry, templates.pulledBy),
        referencesOf: (entry) => mentionsOf(entry, tablesIn),
      },
      findings,
    );
    const links = linksOf(pipeline, root, written, diagnostics);
    return { links, diagnostics: [...new Set(diagnostics)], mentions: findings.mentions };
  });
  const lineage = once(() => lineageOf(pipeline));

  const text = (file: string): string | undefined => (file === MANIFEST ? manifestSource : read(file))?.text;
  const lineIndexes = new Map<string, ReturnType<typeof lineIndex>>();
  const pipeline: Pipeline = {
    dagId: keys.dag_id ?? safeId(name),
    lone: onlyFile !== undefined,
    settings,
    params,
    environments: environments(manifest),
    nested: listing.nested,
    tasks,
    groups: new Map(
      entries.flatMap((entry) => ('group' in entry && entry.group ? [[entry.group.id, entry.group]] : [])),
    ),
    get links() {
      return graph().links;
    },
    get lineage() {
      return lineage();
    },
    get diagnostics() {
      return graph().diagnostics;
    },
    get mentions() {
      return graph().mentions;
    },
    allow: keys.allow ?? [],
    text,
    yaml: (file) => (file === MANIFEST ? manifestSource && yaml : read(file)?.header().settings?.yaml),
    template: templates.get,
    loadedBy: templates.loadedBy,
    loadedWith: (path) => [...templates.closure([path])],
    loadableFiles: () => listTemplateFiles(files, settings.output),
    templatePaths() {
      const isComputed = [...loaded].some((path) => templates.loadedBy(path).includes(undefined));
      const paths = isComputed ? templates.closure([...loaded, ...listTemplateFiles(files, settings.output)]) : loaded;
      return [...paths].filter(templates.get).sort();
    },
    resolveTask(taskName) {
      const [match, ...others] = taskNames.matches(taskName);
      return others.length ? undefined : match?.task.id;
    },
    taskReferences: references.in,
    objectAt: references.objectAt,
    locate: templates.locate,
    position(path, offset) {
      const { file, span } = templates.locate({ file: path, span: { start: offset, end: offset } });
      const index = lineIndexes.get(file) ?? lineIndex(text(file) ?? '');
      lineIndexes.set(file, index);
      return { file, ...index(span.start) };
    },
  };
  return pipeline;
}

function once<Result>(compute: () => Result): () => Result {
  let result: Result | undefined;
  return () => (result ??= compute());
}

function fileProblems(source: ReturnType<ReadSource>): Diagnostic[] {
  if (!source) return [];
  return source.unreadable ? [source.unreadable] : (headerLayer(source)?.diagnostics ?? source.header().diagnostics);
}

/** An id, then a bare name; a folder that is no group, and any folder by its path, come after those. */
function namesOf(entry: Entry): (string | undefined)[] {
  if ('task' in entry) return [entry.task.id, entry.task.name];
  return entry.group ? [labelOf(entry), entry.name, entry.path] : [undefined, undefined, entry.path, entry.name];
}
