import * as vscode from 'vscode';
import { LanguageClient, State, TransportKind } from 'vscode-languageclient/node';
import type { ClientNotifications, Requests, ServerNotifications } from '../../server/src/lsp/protocol';
import { MANIFEST } from '../../server/src/pipeline/model';

export const SQL_LANGUAGES = ['sql', 'jinja-sql'];

export type LanguageServer = ReturnType<typeof createLanguageServer>;

/** The server's process starts with the first `request`, and again by itself after a crash. */
export function createLanguageServer(extension: vscode.ExtensionContext) {
  // Every file, since a template may include any, and a deleted folder is a single event.
  const fileEvents = vscode.workspace.createFileSystemWatcher('**');
  extension.subscriptions.push(fileEvents);
  const client = new LanguageClient(
    'sqldag',
    'SQL DAG',
    { module: extension.asAbsolutePath('dist/server.js'), transport: TransportKind.ipc },
    {
      documentSelector: [
        ...SQL_LANGUAGES.map((language) => ({ scheme: 'file', language })),
        { scheme: 'file', pattern: `**/${MANIFEST}` },
        // Macros and includes are often named so, and then have another language or none.
        { scheme: 'file', pattern: '**/*.{j2,jinja,jinja2,tpl,inc}' },
      ],
      synchronize: { fileEvents },
    },
  );
  let restarted = Promise.resolve();

  const onState = (state: State) => (listener: () => void) =>
    client.onDidChangeState(({ newState }) => newState === state && listener());

  return {
    restart(): Promise<void> {
      restarted = restarted.then(() => client.restart());
      return restarted;
    },
    stop: async () => (client.isRunning() ? client.stop() : undefined),
    onDidStart: onState(State.Running),
    onDidStop: onState(State.Stopped),
    async request<M extends keyof Requests>(method: M, params: Requests[M]['params']): Promise<Requests[M]['result']> {
      await restarted;
      await client.start();
      return client.sendRequest(method, params);
    },
    /** A server that isn't running holds no state, so it is not started for this. */
    async notify<M extends keyof ClientNotifications>(method: M, params: ClientNotifications[M]): Promise<void> {
      if (client.isRunning()) await client.sendNotification(method, params);
    },
    /** One listener to a method. */
    onNotification: <M extends keyof ServerNotifications>(
      method: M,
      listener: (params: ServerNotifications[M]) => void,
    ) => client.onNotification(method, listener),
  };
}
