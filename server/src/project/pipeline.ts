// A pipeline as its files are now. Each member is a query, so a query that reads one depends on just that.

import { type FilePosition, type FileSpan, ifSame, query } from '../base';
import { type DagSettings, type Environment, MANIFEST, type Param, type YamlText } from '../config';
import type { TemplateHost } from '../jinja';
import { type Discovery, dagIdOf, discoveryOf } from './discovery';
import type { PipelineFiles } from './files/inputs';
import { computableNamesOf, shipsOwnFolder } from './files/searched';
import { discovers, manifestOf, readSource } from './files/source';
import { traitsOf } from './files/traits';
import { taskReferencesOf, tasksNamed } from './task-references';
import { templatesOf } from './task-templates';
import { tasksOf, taskTreeOf } from './task-tree';
import type { Group, Task } from './tasks/task';

export interface Pipeline extends TemplateHost {
  readonly files: PipelineFiles;
  readonly dagId: string;
  /** It is one file outside every pipeline, so nothing is known of the DAG that it may belong to. */
  readonly lone: boolean;
  readonly settings: DagSettings;
  readonly params: Map<string, Param>;
  /** The first is the default. */
  readonly environments: Environment[];
  /** Diagnostic codes that the manifest silences everywhere. */
  readonly allow: string[];
  /** By id, in the order of their paths. */
  readonly tasks: Map<string, Task>;
  /** By id, each before its subgroups. None is empty. */
  readonly groups: Map<string, Group>;
  /** A file's text; undefined if it is missing. */
  text(file: string): string | undefined;
  /** The manifest's YAML, or that of a file's header. */
  yaml(file: string): YamlText | undefined;
  fileNamed(name: string): string;
  /** A template's path, and those of all that it loads by a literal path, at any depth. */
  loadedWith(path: string): string[];
  /** Where a user finds this span: a task written in the manifest maps to the manifest. */
  locate(at: FileSpan): FileSpan;
  /** The same for one offset, as a line and column. */
  position(file: string, offset: number): FilePosition;
}

const fromDiscovery = <Part>(pick: (discovery: Discovery) => Part) =>
  query((files: PipelineFiles) => pick(discoveryOf(files)), ifSame);

const settingsOf = fromDiscovery(({ settings }) => settings);
const paramsOf = fromDiscovery(({ params }) => params);
const environmentsOf = fromDiscovery(({ environments }) => environments);
const allowOf = fromDiscovery(({ manifest }) => manifest.keys.allow ?? []);

const templateAt = query((files: PipelineFiles, path: string) => templatesOf(files).get(path));
const fileNamed = query((files: PipelineFiles, name: string) => templatesOf(files).fileNamed(name));
const loadedWith = query((files: PipelineFiles, path: string) => [...templatesOf(files).closure([path])]);

export function pipelineOf(files: PipelineFiles): Pipeline {
  const templates = templatesOf(files);
  const lone = files.options.onlyFile !== undefined;
  const source = (file: string) => (file === MANIFEST && lone ? undefined : readSource(files, file));
  return {
    files,
    lone,
    get dagId() {
      return dagIdOf(files);
    },
    get settings() {
      return settingsOf(files);
    },
    get params() {
      return paramsOf(files);
    },
    get environments() {
      return environmentsOf(files);
    },
    get allow() {
      return allowOf(files);
    },
    get tasks() {
      return tasksOf(files);
    },
    get groups() {
      return taskTreeOf(files).groups;
    },
    text: (file) => source(file)?.text,
    yaml: (file) => (file === MANIFEST ? source(file) && manifestOf(files).yaml : traitsOf(files, file)?.layer?.yaml),
    template: (path) => templateAt(files, path),
    fileNamed: (name) => fileNamed(files, name),
    isComputable: (name, starts) =>
      (shipsOwnFolder(files) && fileNamed(files, name) === name) ||
      starts.some((start) => computableNamesOf(files, start).has(name)),
    loadedWith: (path) => loadedWith(files, path),
    resolveTask(name) {
      const [task, another] = tasksNamed(files, name);
      // Airflow knows only full ids.
      return another || (task?.id !== name && !discovers(files)) ? undefined : task?.id;
    },
    get namesTasks() {
      return discovers(files);
    },
    objectAt: (file, { span }) => taskReferencesOf(files, file).get(span.end)?.object,
    locate: (at) => templates.locate(at),
    position(path, offset) {
      const { file, span } = templates.locate({ file: path, span: { start: offset, end: offset } });
      const { line, column } = source(file)?.positionAt(span.start) ?? { line: 1, column: span.start + 1 };
      return { file, line, column };
    },
  };
}
