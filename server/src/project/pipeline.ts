import type { Code, Diagnostic, FilePosition, FileSpan } from '../base';
import type { Lineage } from '../catalog';
import type { DagSettings, Environment, Param, YamlText } from '../config';
import type { Link } from '../graph';
import type { Expression, Template } from '../jinja';
import type { TaskReference } from './task-references';
import type { Group, Task } from './tasks/task';

/** An immutable snapshot of one pipeline. What needs every task's SQL is worked out when it is first asked for. */
export interface Pipeline {
  dagId: string;
  /** It is one file outside every pipeline, so nothing is known of the DAG that it may belong to. */
  lone: boolean;
  settings: DagSettings;
  params: Map<string, Param>;
  /** The first is the default. */
  environments: Environment[];
  /** The subfolders with a manifest of their own, which are other pipelines. */
  nested: string[];
  /** By id, in the order of their paths. */
  tasks: Map<string, Task>;
  /** By id, each before its subgroups. None is empty. */
  groups: Map<string, Group>;
  /** The task that a file would be if it were not disabled, or loaded by another. */
  leftOut(file: string): Task | undefined;
  links: Link[];
  lineage: Lineage;
  /** Problems of the manifest, headers and graph. `checkPipeline` adds those of the templates. */
  diagnostics: Diagnostic[];
  /** Diagnostic codes that the manifest silences everywhere. */
  allow: Code[];
  /** Each place in the manifest or a header that names a task or folder, with the task's id or the folder's path. */
  mentions: (FileSpan & { name: string; task?: string; folder?: string })[];
  /** Each `:r` line of a sqlcmd runner, be it commented out or not, with the file that it means. */
  runLines: (FileSpan & { script: string })[];
  /** A file's text; undefined if it is missing. */
  text(file: string): string | undefined;
  /** The manifest's YAML, or that of a file's header. */
  yaml(file: string): YamlText | undefined;
  /** The template at a path, be it a task or not; undefined if it is missing, unreadable or outside the pipeline. */
  template(path: string): Template | undefined;
  /** Settles the task's part of the graph now, and frees its file's tree, which is parsed again if it is asked for. */
  finishWith(task: Task): void;
  /** Every template that a task may load, the tasks' own included. */
  templatePaths(): string[];
  /** The paths that a template itself loads; undefined stands for one that is computed. */
  loadedBy(path: string): (string | undefined)[];
  /** A template's path, and those of all that it loads by a literal path, at any depth. */
  loadedWith(path: string): string[];
  /** Every file of the pipeline that could be loaded as a template. */
  loadableFiles(): string[];
  /** The id that a task's id or unique bare name stands for. */
  resolveTask(name: string): string | undefined;
  /** The names in a template that stand for tasks. */
  taskReferences(file: string): TaskReference[];
  /** The `object` of the reference that this expression is, if it is one. */
  objectAt(file: string, node: Expression): string | undefined;
  /** Where a user finds this span: a task written in the manifest maps to the manifest. */
  locate(at: FileSpan): FileSpan;
  /** The same for one offset, as a line and column. */
  position(file: string, offset: number): FilePosition;
}
