// What the extension and the graph's webview say to each other.
import * as z from 'zod/mini';
import type { PipelineView } from '../../../server/src/lsp/protocol';

export type Graph = Pick<PipelineView, 'dagId' | 'tasks' | 'groups' | 'edges' | 'errors'>;

/** No `graph`: the pipeline at `path` is gone, or not read yet. */
export type Show = { type: 'show'; path: string; graph?: Graph };

/** `current` names the tasks of the file that was last edited. */
export type ToGraph = Show | { type: 'current'; tasks: string[] };

export const FromGraph = z.discriminatedUnion('type', [
  z.object({ type: z.literal(['ready', 'showProblems']) }),
  z.object({ type: z.literal(['openTask', 'runTask']), task: z.string() }),
  z.object({ type: z.literal('openEdge'), from: z.string(), to: z.string() }),
]);
export type FromGraph = z.infer<typeof FromGraph>;

/** The part of the webview's saved state that restores its panel. */
export const PanelState = z.object({ path: z.string() });
