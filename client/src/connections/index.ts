import * as vscode from 'vscode';
import type { PipelineView } from '../../../server/src/lsp/protocol';
import type { ConnectionFailure } from '../../../server/src/run/events';
import { type Found, lookUp } from './lookup';
import type { Slot } from './store';
import { allowVariable, enterConnection, enterPassword, type Services } from './wizard';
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
  const ask = found?.needs === 'consent' ? allowVariable : enterPassword;
  const answered = await (found ? ask(services, slot, found) : enterConnection(services, slot));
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
  if (origin === 'manifest') {
    if (failure.cause !== 'login') return undefined;
    return { label: 'Enter Password…', apply: () => enterPassword(services, slot, found) };
  }
  if (origin === 'entered' && failure.cause === 'login') {
    const withoutPassword = { ...connection, password: '' };
    return { label: 'Enter Password…', apply: () => enterConnection(services, slot, withoutPassword, 'password') };
  }
  if (origin === 'entered')
    return { label: 'Edit Connection…', apply: () => enterConnection(services, slot, connection) };
  return { label: 'Enter a Connection…', apply: () => enterConnection(services, slot) };
}
