import type { Pipeline, RunContext, Task } from '../../pipeline';
import type { Connection } from '../../sqlserver';

export interface TaskJob {
  pipeline: Pipeline;
  task: Task;
  context: RunContext;
  connection: Connection;
  /** Stops the statement on the server. */
  signal: AbortSignal;
}
