// What the form and the extension say to each other. The page imports only the types.
import * as z from 'zod/mini';
import type { ContextField } from '../../../server/src/ide';

export type ToForm =
  /** `form` is absent while the pipeline is. */
  | { type: 'show'; path: string; form?: { dagId: string; fields: ContextField[] } }
  /** Answers an `edit`, after the `show` that reflects it. */
  | { type: 'edited'; id: number; problem?: string };

const key = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['environment', 'runId', 'logicalDate']) }),
  z.object({ kind: z.enum(['param', 'variable']), name: z.string() }),
  z.object({ kind: z.literal('xcom'), task: z.string(), name: z.string() }),
]);

const change = z.discriminatedUnion('action', [
  z.object({ key, action: z.literal('set'), text: z.string() }),
  z.object({ key, action: z.enum(['setNull', 'reset']) }),
]);

const edit = z.union([
  change,
  /** The editor asks for the value itself, so that it never passes through the page. */
  z.object({ key, action: z.literal('enterSecret') }),
]);

export const FromForm = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ready', 'newRun']) }),
  z.object({ type: z.literal('edit'), id: z.int(), edit, fallbacks: z.array(change) }),
]);
export type FromForm = z.infer<typeof FromForm>;
export type FormEdit = z.infer<typeof edit>;
