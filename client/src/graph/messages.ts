// What the extension and the graph's webview say to each other.
import * as z from 'zod/mini';
import type { PipelineView } from '../../../server/src/lsp';
import type { Renamings } from '../../../server/src/render';
import type { TaskProgress } from '../run/states';

export type GraphView = Pick<PipelineView, 'dagId' | 'tasks' | 'groups' | 'edges' | 'tables' | 'errors'>;

/** No `graph`: the pipeline at `path` is gone, or not read yet. */
export type Show = { type: 'show'; path: string; graph?: GraphView };

/** `current` names the tasks of the file that was last edited. `say` tells how an export ended. */
export type ToGraph =
  | Show
  | { type: 'states'; tasks: [string, TaskProgress][] }
  | { type: 'current'; tasks: string[] }
  | ({ type: 'renamed' } & Pick<Renamings, 'tasks' | 'groups'>)
  | { type: 'say'; text: string };

const ReasonLocation = z.object({ text: z.string(), file: z.string(), line: z.number(), column: z.number() });
/** A reason for an edge, and where it is written. */
export type ReasonLocation = z.infer<typeof ReasonLocation>;

export const FromGraph = z.discriminatedUnion('type', [
  z.object({ type: z.literal(['ready', 'showProblems']) }),
  z.object({ type: z.literal(['openTask', 'runTask']), task: z.string() }),
  z.object({ type: z.literal('openPlace'), title: z.string(), places: z.array(ReasonLocation) }),
  z.object({ type: z.literal(['copyMermaid', 'saveSvg']), text: z.string() }),
]);
export type FromGraph = z.infer<typeof FromGraph>;
