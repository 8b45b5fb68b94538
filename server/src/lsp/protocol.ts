// What the extension and the language server say to each other beyond standard LSP. Types only.
import type { ContextEdit, ContextField } from '../ide/context-field';
import type { Piece, Span } from '../jinja/types';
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
  database?: string;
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
  'sqldag/preview': { params: TaskRef; result: { sql: string; pieces: Piece[] } | { problem: string } };
  /** The branches of a file that the run context doesn't take. None for a file outside every pipeline. */
  'sqldag/inactive': { params: { uri: string }; result: Span[] };
  'sqldag/generate': {
    params: { path: string; force: boolean };
    result: { dagFile: string; written: number } | { refusal: string; forceable: boolean };
  };
  /** What `newRunContext` gives for this moment, or for `at`, in milliseconds since 1970. */
  'sqldag/newRunContext': { params: { path: string; at?: number }; result: RunContext };
  'sqldag/contextFields': { params: { path: string; context: RunContext }; result: ContextField[] };
  /** Gives the changed context, and leaves it to the editor to keep and send. */
  'sqldag/editContext': {
    params: { path: string; context: RunContext; edit: ContextEdit };
    result: { context: RunContext } | { problem: string };
  };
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
