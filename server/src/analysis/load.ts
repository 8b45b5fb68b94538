// A snapshot: a plan, and the files' present text.
import { groupBy, lineIndex, memoized, once } from '../base';
import { type Footprint, footprintOf } from '../catalog';
import { MANIFEST } from '../config';
import { linksOf, writtenEdges } from '../graph';
import { lineageOf } from '../lineage';
import {
  discoveryOf,
  type LoadOptions,
  type Pipeline,
  type ReadSource,
  type SourceFiles,
  sourcesFor,
  type Task,
  type TaskTree,
  taskReferences,
  taskTreeOf,
  templatesOf,
} from '../project';

const NO_TARGETS = new Map<never, never>();

/** Never throws: whatever is wrong is a diagnostic, and the rest of the pipeline is still there. */
export function loadPipeline(files: SourceFiles, options: LoadOptions): Pipeline {
  const { read } = sourcesFor(files, options);
  return snapshotOf(taskTreeOf(discoveryOf(files, read, options), read), read);
}

export function snapshotOf(plan: TaskTree, read: ReadSource, findFootprint = footprintOf): Pipeline {
  const { discovery, taskNames, loaded } = plan;
  const { basics, manifest, loadableFiles } = discovery;
  const templates = templatesOf(plan.index, read);
  const references = taskReferences(templates, loaded, (name) =>
    basics.lone ? [] : taskNames.matches(name).map(({ task }) => task),
  );
  const footprint = memoized((task: Task): Footprint => findFootprint(pipeline, task));
  const lineage = once(() => lineageOf(pipeline, (task) => footprint(task).scanned));
  const graph = once(() => graphOf(pipeline, plan, footprint));
  const sharers = once(() => groupBy(plan.tasks.values(), ({ file }) => file));
  const text = (file: string): string | undefined => (file === MANIFEST && basics.lone ? undefined : read(file)?.text);
  const linesOf = memoized((file: string) => lineIndex(text(file) ?? ''));
  const pipeline: Pipeline = {
    ...basics,
    nested: discovery.listing.nested,
    runLines: plan.runLines,
    tasks: plan.tasks,
    groups: plan.groups,
    leftOut: plan.leftOut,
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
    text,
    yaml(file) {
      if (file !== MANIFEST) return read(file)?.header.settings?.yaml;
      return text(file) === undefined ? undefined : manifest.yaml;
    },
    template: templates.get,
    finishWith(task) {
      footprint(task);
      if (task.file && sharers().get(task.file)?.at(-1) === task) read(task.file)?.forgetTemplates();
    },
    loadedBy: templates.loadedBy,
    loadedWith: (path) => (templates.loadedBy(path).length ? [...templates.closure([path])] : [path]),
    loadableFiles,
    templatePaths: once(() => {
      const isComputed = [...loaded()].some((path) => templates.loadedBy(path).includes(undefined));
      const paths = isComputed ? templates.closure([...loaded(), ...loadableFiles()]) : loaded();
      return [...paths].filter(templates.has).sort();
    }),
    resolveTask(name) {
      const matches = taskNames.matches(name);
      return matches.length === 1 ? matches[0]?.task.id : undefined;
    },
    taskReferences: references.in,
    objectAt: references.objectAt,
    locate: templates.locate,
    position(path, offset) {
      const { file, span } = templates.locate({ file: path, span: { start: offset, end: offset } });
      const { line, column } = linesOf(file)(span.start);
      return { file, line, column };
    },
  };
  return pipeline;
}

function graphOf(
  pipeline: Pipeline,
  plan: TaskTree,
  footprint: (task: Task) => Footprint,
): Pick<Pipeline, 'links' | 'diagnostics' | 'mentions'> {
  const { diagnostics, mentions } = plan.findings();
  const findings = { diagnostics: [...diagnostics], mentions: [...mentions] };
  const written = writtenEdges(
    plan.placed,
    {
      manifest: plan.discovery.manifest,
      taskNames: plan.taskNames,
      names: plan.names,
      targetsOf: ({ task }) => plan.targets.get(task) ?? NO_TARGETS,
      layersOf: ({ task }) => plan.layers.get(task) ?? [],
      pullsOf: ({ task }) => footprint(task).pulls,
      referencesOf: ({ task }) => footprint(task).tables,
    },
    findings,
  );
  const listed = plan.root.sequenced?.edges ?? [];
  return { links: linksOf(pipeline, plan.root, [...written, ...listed], findings.diagnostics), ...findings };
}
