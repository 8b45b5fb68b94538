import * as vscode from 'vscode';
import type { PipelineView } from '../../../server/src/lsp/protocol';
import type { ConnectionFailure } from '../../../server/src/sqlserver';
import { type Found, lookUp } from './lookup';
import type { Slot } from './store';
import {
  allowToken,
  allowVariable,
  completeDraft,
  enterConnection,
  enterPassword,
  type Services,
  secretLabel,
} from './wizard';
import { withoutLinks } from './words';

export { setUpConnection } from './set-up';
export { createConnectionStore } from './store';
export type { Services } from './wizard';

export interface Remedy {
  label: string;
  /** True if the connection is now worth another try. */
  apply(): Promise<boolean>;
}

/** The connection to run on, after asking for whatever it lacks. Nothing if the user leaves or it is unusable. */
export async function obtainConnection(
  services: Services,
  pipeline: PipelineView,
  slot: Slot,
): Promise<Found | undefined> {
  const found = await lookUp(pipeline, slot, services.store, process.env);
  if (found && 'error' in found) {
    void vscode.window.showErrorMessage(withoutLinks(found.error));
    return undefined;
  }
  if (found && !found.needs) return found;
  const ask = { password: enterPassword, consent: allowVariable, tokenConsent: allowToken };
  const answered = await (found?.needs ? ask[found.needs](services, slot, found) : enterConnection(services, slot));
  return answered ? obtainConnection(services, pipeline, slot) : undefined;
}

/** What the user can do from the editor about a connection that failed. */
export function remedyFor(
  services: Services,
  slot: Slot,
  found: Found,
  failure: ConnectionFailure,
): Remedy | undefined {
  const { origin, connection } = found;
  if (failure.cause === 'certificate') {
    const consent = services.store.certificateConsent(connection);
    return { label: 'Trust Certificate and Run', apply: async () => consent.give().then(() => true) };
  }
  const isSecretRefused = failure.cause === 'login' && connection.authentication !== 'entra-default';
  const label = `Enter ${secretLabel(connection)}…`;
  if (origin === 'manifest') {
    return isSecretRefused ? { label, apply: () => enterPassword(services, slot, found) } : undefined;
  }
  const declared = services.store.entered(slot);
  if (declared && isSecretRefused) {
    return { label, apply: () => completeDraft(services, slot, { declared, password: '', refused: [] }, 'password') };
  }
  if (declared) return { label: 'Edit Connection…', apply: () => enterConnection(services, slot, connection.password) };
  return { label: 'Enter a Connection…', apply: () => enterConnection(services, slot) };
}
