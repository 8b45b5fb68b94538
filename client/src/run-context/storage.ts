import type * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { RunContext } from '../../../server/src/pipeline/model';
import { isSecretName } from '../../../server/src/pipeline/secrets';

/** The editor rewrites the whole of a workspace's state at each change, so a larger XCom lasts only for this window. */
const LARGEST_XCOM = 100_000;

const Texts = z.record(z.string(), z.string());
const Stored = z.object({
  version: z.literal(1),
  /** Without it SecretStorage isn't read, since on some systems that asks to unlock a keyring. */
  hasSecrets: z.boolean(),
  context: z.object({
    environment: z.optional(z.string()),
    runId: z.string(),
    logicalDate: z.string(),
    params: Texts,
    variables: Texts,
    xcoms: z.record(z.string(), Texts),
  }),
});

export interface ContextStorage {
  /** Nothing if none was saved, or if it has a form that this version doesn't know. */
  load(path: string): Promise<RunContext | undefined>;
  save(path: string, context: RunContext): Promise<void>;
}

export function createContextStorage({
  workspaceState,
  secrets,
}: Pick<vscode.ExtensionContext, 'workspaceState' | 'secrets'>): ContextStorage {
  const keyOf = (path: string) => JSON.stringify(['runContext', path]);
  const stored = (path: string) => Stored.safeParse(workspaceState.get(keyOf(path))).data;

  return {
    async load(path) {
      const { context, hasSecrets } = stored(path) ?? {};
      if (!context || !hasSecrets) return context;
      const hidden = Texts.parse(JSON.parse((await secrets.get(keyOf(path))) ?? '{}'));
      return { ...context, variables: { ...context.variables, ...hidden } };
    },

    async save(path, context) {
      const hidden = pick(context.variables, mayBeSecret);
      const hasSecrets = Object.keys(hidden).length > 0;
      if (hasSecrets) await secrets.store(keyOf(path), JSON.stringify(hidden));
      else if (stored(path)?.hasSecrets) await secrets.delete(keyOf(path));

      const inJson = Object.values(hidden).flatMap((secret) => JSON.stringify(secret).slice(1, -1) || []);
      const isFitToKeep = (json: string) =>
        json.length <= LARGEST_XCOM && !inJson.some((secret) => json.includes(secret));
      const variables = pick(context.variables, (name, value) => !mayBeSecret(name, value));
      const xcoms = pick(context.xcoms, (_, values) => Object.values(values).every(isFitToKeep));
      await workspaceState.update(keyOf(path), { version: 1, hasSecrets, context: { ...context, variables, xcoms } });
    },
  };
}

/** A JSON value may have a secret-like key. */
function mayBeSecret(name: string, value: string): boolean {
  return isSecretName(name) || isSecretName(value);
}

function pick<T>(record: Record<string, T>, keeps: (name: string, value: T) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([name, value]) => keeps(name, value)));
}
