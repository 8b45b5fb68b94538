// Our own messages; protocol.ts has their types.
import { dirname, resolve } from 'node:path';
import { type Connection, LSPErrorCodes, ResponseError } from 'vscode-languageserver';
import { indexFileOf, wasGenerated } from '../airflow';
import { messageOf } from '../base';
import { contextFields, editContext, inactiveSpans, nextRunContext, preview } from '../ide';
import { newRunContext } from '../render';
import { pathOf } from './convert';
import { planMoves } from './file-moves';
import type { Project } from './project';
import type { ClientNotifications, Requests } from './protocol';
import type { Publisher } from './publisher';
import { savedText } from './saved-text';
import type { Workspace } from './workspace';

type Handlers = {
  [Method in keyof Requests]: (
    params: Requests[Method]['params'],
  ) => Requests[Method]['result'] | Promise<Requests[Method]['result']>;
};

export function registerRequests(connection: Connection, workspace: Workspace, publisher: Publisher): void {
  function projectAt(path: string): Project {
    const project = workspace.get(path);
    if (!project) throw new Error(`No pipeline is open at ${path}.`);
    return project;
  }

  const handlers: Handlers = {
    'sqldag/savedText': ({ uri }) => savedText(workspace, uri),
    'sqldag/planMoves': (params) => planMoves(workspace, params),
    async 'sqldag/open'({ path }) {
      const project = workspace.open(path);
      await publisher.flush(project);
      return project.path;
    },
    'sqldag/preview': ({ path, task }) => preview(projectAt(path).snapshot(), task),
    'sqldag/inactive'({ uri }) {
      const path = pathOf(uri);
      const found = path === undefined ? undefined : workspace.find(path);
      return found ? inactiveSpans(found.project.snapshotAround(found.file), found.file) : [];
    },
    'sqldag/outputPlaces'({ path }) {
      const project = projectAt(path);
      const { root } = project;
      const { dagId, settings } = project.snapshot().pipeline;
      const output = resolve(root, settings.output);
      const templates = settings.templates && resolve(root, settings.templates);
      return {
        root,
        templates,
        copies: dirname(resolve(output, indexFileOf(dagId))),
        isGenerated: wasGenerated(root, output, dagId),
      };
    },
    'sqldag/newRunContext': ({ path }) => newRunContext(projectAt(path).snapshot().pipeline, new Date()),
    'sqldag/nextRunContext': ({ path, context }) =>
      nextRunContext(projectAt(path).snapshot().pipeline, context, new Date()),
    'sqldag/contextFields': ({ path, context }) => contextFields(projectAt(path).snapshot().pipeline, context),
    'sqldag/editContext': ({ path, context, edit }) => editContext(projectAt(path).snapshot().pipeline, context, edit),
  };
  for (const [method, handler] of Object.entries(handlers)) {
    connection.onRequest(method, async (params: never): Promise<unknown> => {
      try {
        return await handler(params);
      } catch (error) {
        return error instanceof ResponseError
          ? error
          : new ResponseError(LSPErrorCodes.RequestFailed, messageOf(error));
      }
    });
  }

  connection.onNotification('sqldag/close', ({ path }: ClientNotifications['sqldag/close']) => workspace.close(path));
  connection.onNotification('sqldag/runContext', ({ path, context }: ClientNotifications['sqldag/runContext']) => {
    const project = workspace.get(path);
    project?.setContext(context);
    if (project) publisher.changed(project);
  });
}
