import type { RunContext } from '../../../server/src/render';
import { createQueue } from '../timing';
import type { ContextStorage } from './storage';

/** Gives the next context, or nothing to leave it as it is. */
export type ContextChange = (context: RunContext) => RunContext | undefined | Promise<RunContext | undefined>;

/** Holds each pipeline's context. Its calls take turns, so a task's XCom and an edit in the form both count. */
export function createContextStore(
  storage: ContextStorage,
  fresh: (path: string) => Promise<RunContext>,
  onChange: (path: string, context: RunContext) => void,
) {
  const contexts = new Map<string, RunContext>();
  const inTurn = createQueue();

  async function keep(path: string, context: RunContext): Promise<RunContext> {
    contexts.set(path, context);
    onChange(path, context);
    await storage.save(path, context);
    return context;
  }

  async function current(path: string): Promise<RunContext> {
    return contexts.get(path) ?? keep(path, (await storage.load(path)) ?? (await fresh(path)));
  }

  return {
    get: (path: string) => inTurn(() => current(path)),
    /** Changes a context, and keeps it under `to` from then on. */
    move: (from: string, to: string, change: (context: RunContext) => RunContext) =>
      inTurn(async () => {
        const context = contexts.get(from) ?? (await storage.load(from));
        if (context) await keep(to, change(context));
        if (from === to) return;
        contexts.delete(from);
        await storage.remove(from);
      }),
    update: (path: string, change: ContextChange) =>
      inTurn(async () => {
        const context = await current(path);
        const next = await change(context);
        return next ? keep(path, next) : context;
      }),
  };
}
