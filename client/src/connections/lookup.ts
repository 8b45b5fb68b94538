import { MANIFEST } from '../../../server/src/config';
import type { PipelineView } from '../../../server/src/lsp/protocol';
import { type Connection, fromAirflowVariable, fromDeclared } from '../../../server/src/sqlserver';
import type { ConnectionStore, Slot } from './store';

export const ENTERED_SOURCE = 'Set Up Connection';

export type Origin = 'manifest' | 'entered' | 'airflow';

export interface Found {
  origin: Origin;
  /** Its password is empty while it `needs` something. */
  connection: Connection;
  /** The NAME of the manifest's `password: "${NAME}"`. */
  variable?: string;
  needs?: 'password' | 'consent' | 'tokenConsent';
}

export type Lookup = Found | { origin: Origin; error: string } | undefined;

/** Finds a slot's connection without asking the user: the manifest's, else the one entered, else Airflow's variable. */
export async function lookUp(
  pipeline: Pick<PipelineView, 'environments'>,
  slot: Slot,
  store: ConnectionStore,
  env: NodeJS.ProcessEnv,
): Promise<Lookup> {
  const connections = pipeline.environments.find(({ name }) => name === slot.environment)?.connections ?? {};
  const inManifest = Object.hasOwn(connections, slot.connId) ? connections[slot.connId] : undefined;
  const declared = inManifest ?? store.entered(slot);
  const origin = inManifest ? 'manifest' : declared ? 'entered' : 'airflow';
  const source = inManifest ? `environment ${slot.environment} in ${MANIFEST}` : ENTERED_SOURCE;
  const result = declared ? fromDeclared(declared, '', source) : fromAirflowVariable(slot.connId, env);
  if (!result) return undefined;
  if ('error' in result) return { origin, error: result.error };

  const connection = withCertificateConsent(result.connection, store);
  if (origin === 'airflow') return { origin, connection };
  if (connection.authentication === 'entra-default') {
    const isAllowed = origin === 'entered' || store.tokenConsent(connection).given();
    return isAllowed ? { origin, connection } : { origin, connection, needs: 'tokenConsent' };
  }

  const variable = inManifest?.passwordVariable;
  const value = variable && env[variable];
  const isAllowed = value && store.variableConsent(variable, connection).given();
  const password = isAllowed ? value : await store.password(connection);
  if (password === undefined) return { origin, connection, variable, needs: value ? 'consent' : 'password' };
  return { origin, connection: { ...connection, password }, variable };
}

export function withCertificateConsent(connection: Connection, store: ConnectionStore): Connection {
  return store.certificateConsent(connection).given() ? { ...connection, trustServerCertificate: true } : connection;
}
