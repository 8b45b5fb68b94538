// What the run panel and the extension say to each other. The page imports only the types.
import * as z from 'zod/mini';
import type { Column, TaskState } from '../../../server/src/run/events';

export type RunState = TaskState | 'cancelling' | 'cancelled';

/** The head of one task run's transcript. */
export interface RunSummary {
  id: number;
  dagId: string;
  task: string;
  /** The task's id without its groups. */
  name: string;
  runId: string;
  state: RunState;
  /** Milliseconds since 1970. */
  startedAt: number;
  /** Milliseconds so far. The page may be on another machine, so it can't work this out from its own clock. */
  elapsed: number;
  server: string;
  source: string;
  /** The label of a button that mends the connection. */
  remedy?: string;
}

/** A transcript only grows. A `row` and `rowsOmitted` belong to the last `columns`. */
export type Entry =
  | { kind: 'message'; text: string }
  | { kind: 'count'; rows: number }
  | { kind: 'columns'; columns: Column[] }
  | { kind: 'row'; values: (string | null)[] }
  | { kind: 'rowsOmitted'; rows: number }
  | { kind: 'error'; text: string; number: number | null; file: string | null; line: number | null }
  /** Our own words, not the server's. */
  | { kind: 'notice'; text: string };

export type HostMessage =
  /** Newest first. */
  | { type: 'runs'; runs: RunSummary[]; selected?: number }
  /** `from` is the index of the first entry; 0 starts the transcript afresh. */
  | { type: 'entries'; run: number; from: number; entries: Entry[] };

const index = z.int().check(z.nonnegative());

/** The page names things by number, so it can't make the editor open a path or show a text of its choosing. */
export const PageMessage = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ready', 'pickTask', 'cancel']) }),
  z.object({ type: z.enum(['select', 'openTask', 'runAgain', 'remedy']), run: index }),
  z.object({ type: z.literal('openError'), run: index, entry: index }),
  z.object({ type: z.literal('openCell'), run: index, entry: index, column: index }),
]);
export type PageMessage = z.infer<typeof PageMessage>;
