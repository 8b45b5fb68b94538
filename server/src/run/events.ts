import type { RunContext } from '../pipeline/model';

/** Everything needed to log in. It holds a password, so it is never logged, stored or sent to a webview. */
export interface Connection {
  host: string;
  port: number;
  database?: string;
  user: string;
  password: string;
  encrypt: boolean;
  trustServerCertificate: boolean;
  /** Where it came from, in words, such as "environment dev in sqldag.yml". */
  source: string;
}

export interface Column {
  name: string;
  type: string;
}

export type TaskState = 'running' | 'up_for_retry' | 'success' | 'failed' | 'skipped' | 'upstream_failed';

/** The lines of `sqldag run --json`, in the order that things happened. */
export type RunEvent =
  /** `server` (host, port and database) and `source` come with `running`; `retry_in`, in seconds, with `up_for_retry`. */
  | { event: 'task'; task: string; state: TaskState; server?: string; source?: string; retry_in?: number }
  | { event: 'message'; task: string; text: string }
  | { event: 'columns'; task: string; columns: Column[] }
  | { event: 'row'; task: string; values: (string | null)[] }
  | { event: 'count'; task: string; rows: number }
  /** `line` is in the template. Each of the last three is null when the error has none, as with a refused connection. */
  | { event: 'error'; task: string; text: string; number: number | null; file: string | null; line: number | null }
  | { event: 'run'; run_id: string; state: 'success' | 'failed' };

/** Why a login did not work. The editor offers a remedy for `login` and `certificate`. */
export interface ConnectionFailure {
  cause: 'login' | 'certificate' | 'unreachable' | 'other';
  text: string;
}

/** To the runner process, which does one job and exits. */
export type RunnerRequest =
  | { type: 'test'; connection: Connection }
  | {
      type: 'run';
      /** A pipeline's folder, or a file outside every pipeline. */
      path: string;
      /** Text by absolute path, for the files that are open in the editor. */
      openFiles: Record<string, string>;
      task: string;
      context: RunContext;
      connection: Connection;
      /** Rows of one result set past this many are counted, not sent. */
      maxRows: number;
    }
  | { type: 'cancel' };

/** From the runner process. */
export type RunnerReply =
  | { type: 'tested'; failure?: ConnectionFailure }
  | { type: 'events'; events: RunEvent[] }
  /** Follows the rows of a result set that had more than `maxRows`. */
  | { type: 'rowsOmitted'; task: string; rows: number }
  | { type: 'connectionFailed'; failure: ConnectionFailure }
  /** The task's XCom as JSON text, for the run context. */
  | { type: 'xcom'; task: string; value: string };
