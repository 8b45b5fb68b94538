import type { Span } from '../jinja';
import type { RunContext, TriggerRule } from '../pipeline/model';
import type { CancelEffect, Column, Connection, ConnectionFailure } from '../sqlserver';

export type FinalState = 'success' | 'failed' | 'skipped' | 'upstream_failed';
export type TaskState = 'running' | 'up_for_retry' | FinalState;

/** The lines of `sqldag run --json`, in the order that things happened. Those of parallel tasks interleave. */
export type RunEvent =
  /**
   * `server` (host, port and database) and `source` come with `running`, if the task connects; `retry_in`, in seconds,
   * with `up_for_retry`; `reason`, in words, with `skipped` and `upstream_failed`; `cancelled` with
   * `failed`, if a cancel is why.
   */
  | {
      event: 'task';
      task: string;
      state: TaskState;
      server?: string;
      source?: string;
      retry_in?: number;
      reason?: string;
      cancelled?: CancelEffect;
    }
  /** All that a try is about to send, secrets masked. The command doesn't print it. */
  | { event: 'sql'; task: string; text: string }
  | { event: 'message'; task: string; text: string }
  | { event: 'columns'; task: string; columns: Column[] }
  /** `masked`: the places of the values in which a secret was replaced. The command doesn't print it. */
  | { event: 'row'; task: string; values: (string | null)[]; masked?: number[] }
  | { event: 'count'; task: string; rows: number }
  /** The task's last result set was cut off, by an error, a lost connection, a cancel or a timeout. An error follows. */
  | { event: 'incomplete'; task: string }
  /** `line` is in the template. Each of the last three is null when the error has none, as with a refused connection. */
  | { event: 'error'; task: string; text: string; number: number | null; file: string | null; line: number | null }
  /** `not_run`: the planned tasks that were held back or that a cancel got to first, if any. They fail the run. */
  | { event: 'run'; run_id: string; state: 'success' | 'failed'; not_run?: string[] };

export type Selection =
  | { kind: 'all' }
  | { kind: 'group'; group: string }
  | { kind: 'tasks'; tasks: string[]; upstream?: boolean; downstream?: boolean }
  /** What failed or never ran under the context's run id, and `tasks` too, with all that follows them. */
  | { kind: 'resume'; tasks?: string[] }
  /**
   * A part of a template: one try, with no check, branch or XCom. `file` is from the pipeline's root, and `span` in
   * offsets of its text. `task` picks among tasks that share the file.
   */
  | { kind: 'span'; file: string; span: Span; task?: string };

export interface PlanRequest {
  /** A pipeline's folder, or a file outside every pipeline. */
  path: string;
  /** Text by absolute path, for the files that are open in the editor. */
  openFiles: Record<string, string>;
  context: RunContext;
  selection: Selection;
  /** Go on as if each task for another operator had succeeded. */
  passOver?: boolean;
  /** Where the history of all pipelines is kept. Default: `stateFolder()`, which the command uses. */
  stateFolder?: string;
}

export interface Plan {
  /** Each after its upstream tasks. */
  tasks: PlannedTask[];
  /** What the tasks log in to. `databases` are those that tasks name instead of the connection's own. */
  connections: { connId: string; databases: string[] }[];
  /** For `resume`: the tasks that keep their earlier state. */
  kept: Record<string, FinalState>;
  /** For `resume`: the tasks that run again though they may have committed, being killed or cancelled too late. */
  repeats?: string[];
  /** For `resume`: the tasks to run that the pipeline has gained since the run began. */
  added?: string[];
  /** With `added`: the tasks that succeeded and that the pipeline has lost. An added one may be one of these, renamed. */
  gone?: string[];
  /** The overridden params that no param or template takes. */
  unusedOverrides?: string[];
  /** The overridden params and variables, as in `days = 7`, with secrets masked. */
  overrides?: string[];
  /** If there is any, nothing runs. */
  errors: PlanError[];
}

export interface PlannedTask {
  id: string;
  /** Absent if it needs no connection. */
  connId?: string;
  database?: string;
  triggerRule: TriggerRule;
  /** The import path of another operator, which can't run here. */
  operator?: string;
  /** `held`: it is for another operator, or waits for such a task, which `heldBy` names. */
  action: 'run' | 'pass_over' | 'held';
  heldBy?: string;
}

export interface PlanError {
  text: string;
  /** From the pipeline's root. */
  file: string | null;
  line: number | null;
}

export const DEFAULT_PARALLEL = 4;

/** To the runner process, which does one job and exits. */
export type RunnerRequest =
  | { type: 'test'; connection: Connection }
  /** Answered by `plan`. It connects to nothing. */
  | ({ type: 'plan' } & PlanRequest)
  /** Plans again and runs that. Answered by `plan`, `started` unless the plan has errors, and last a `run` event. */
  | ({
      type: 'execute';
      /** By conn_id. A task whose own is missing fails. */
      connections: Record<string, Connection>;
      /** The ids of the plan that the user agreed to. If the files now give others, the plan has an error. */
      agreed?: string[];
      /** How many tasks may run at once. */
      parallel?: number;
      /** Rows of one result set past this many are counted, not sent. */
      maxRows: number;
    } & PlanRequest)
  | { type: 'cancel' };

/** From the runner process. */
export type RunnerReply =
  | { type: 'tested'; failure?: ConnectionFailure }
  | { type: 'plan'; plan: Plan }
  /** The runner keeps the run in the history, under this id. */
  | { type: 'started'; record: string }
  /** Trouble that doesn't stop the run, such as a history that can't be written. */
  | { type: 'warning'; text: string }
  /** `at`: when they happened, in milliseconds since 1970. */
  | { type: 'events'; events: RunEvent[]; at: number }
  /** This many more rows of a task's result set have come, past `maxRows`. */
  | { type: 'rowsOmitted'; task: string; rows: number }
  | { type: 'connectionFailed'; task: string; connId: string; failure: ConnectionFailure }
  /** For the run context, as each task ends: its XCom as JSON text, or none, which drops the earlier one. */
  | { type: 'xcom'; task: string; value?: string };
