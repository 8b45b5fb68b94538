import type { Pipeline, Task } from '../../project';
import type { RunContext } from '../../render';
import type { Connection } from '../../sqlserver';

export interface TaskJob {
  pipeline: Pipeline;
  task: Task;
  context: RunContext;
  connection: Connection;
  /** Stops the statement on the server. */
  signal: AbortSignal;
}
