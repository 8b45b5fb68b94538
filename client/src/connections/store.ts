import type * as vscode from 'vscode';
import type { DeclaredConnection } from '../../../server/src/pipeline/model';
import type { Connection } from '../../../server/src/run/events';

/** One conn_id of one pipeline in one environment. */
export interface Slot {
  path: string;
  environment?: string;
  connId: string;
}

export type ConnectionStore = ReturnType<typeof createConnectionStore>;

type Server = Pick<Connection, 'host' | 'port'>;
type Login = Pick<Connection, 'host' | 'port' | 'user'>;

/**
 * What the user told us about connections. A password or a consent is filed under the server it was given for, so a
 * manifest that comes to name another server finds nothing to send there.
 */
export function createConnectionStore({
  secrets,
  workspaceState,
  globalState,
}: Pick<vscode.ExtensionContext, 'secrets' | 'workspaceState' | 'globalState'>) {
  const slotKey = ({ path, environment, connId }: Slot) => JSON.stringify(['connection', path, environment, connId]);
  const serverKey = (kind: string, { host, port }: Server, name = '') =>
    JSON.stringify([kind, host.toLowerCase(), port, name]);
  const passwordKey = (login: Login) => serverKey('password', login, login.user);
  const consent = (key: string) => ({
    given: () => globalState.get(key) === true,
    give: () => globalState.update(key, true),
    withdraw: () => globalState.update(key, undefined),
  });

  return {
    entered: (slot: Slot) => workspaceState.get<DeclaredConnection>(slotKey(slot)),
    saveEntered: (slot: Slot, { host, port, database, user }: Connection) =>
      workspaceState.update(slotKey(slot), { host, port, database, user }),
    forgetEntered: (slot: Slot) => workspaceState.update(slotKey(slot), undefined),
    password: (login: Login) => secrets.get(passwordKey(login)),
    savePassword: (connection: Connection) => secrets.store(passwordKey(connection), connection.password),
    forgetPassword: (login: Login) => secrets.delete(passwordKey(login)),
    /** To accept this server's certificate unverified. */
    certificateConsent: (server: Server) => consent(serverKey('certificate', server)),
    /** To send this environment variable to this server as a password. */
    variableConsent: (variable: string, server: Server) => consent(serverKey('variable', server, variable)),
  };
}
