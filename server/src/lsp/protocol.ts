// What the extension and the language server say to each other beyond standard LSP. Types only.
import type { Environment, FilePosition, Reason, RunContext, TriggerRule } from '../pipeline/model';

/** What the editor's views know of a pipeline. Files are paths from `root`, with forward slashes. */
export interface PipelineView {
  /** Identifies it: the absolute path of its folder, or of a lone file outside every pipeline. */
  path: string;
  root: string;
  dagId: string;
  tasks: TaskView[];
  groups: { id: string; name: string; parent?: string; tooltip?: string }[];
  /** Each end is the id of a task or of a group. */
  edges: { from: string; to: string; reasons: (FilePosition & Pick<Reason, 'kind' | 'text'>)[] }[];
  environments: Pick<Environment, 'name' | 'protected' | 'connections'>[];
  errors: number;
}

export interface TaskView {
  id: string;
  name: string;
  group?: string;
  /** Its file, or its entry in the manifest. */
  location: FilePosition;
  connId: string;
  triggerRule: TriggerRule;
  doc?: string;
  errors: number;
  warnings: number;
}

export interface TaskRef {
  path: string;
  task: string;
}

export interface Requests {
  /** Treats a folder with no manifest, or a lone file, as a pipeline. Gives the `path` of the pipeline that has it. */
  'sqldag/open': { params: { path: string }; result: string };
  'sqldag/preview': { params: TaskRef; result: { sql: string } | { problem: string } };
  'sqldag/generate': {
    params: { path: string; force: boolean };
    result: { dagFile: string; written: number } | { refusal: string; forceable: boolean };
  };
  /** What `newRunContext` gives for this moment. */
  'sqldag/newRunContext': { params: { path: string }; result: RunContext };
}

export interface ClientNotifications {
  'sqldag/runContext': { path: string; context: RunContext };
}

export interface ServerNotifications {
  'sqldag/pipelineChanged': PipelineView;
  'sqldag/pipelineRemoved': { path: string };
  /** Something that templates depend on changed, so previews are out of date. */
  'sqldag/rendersChanged': { path: string };
}
