// Tells the editor what changed, once typing pauses.
import type { Connection, Diagnostic } from 'vscode-languageserver';
import { messageOf } from '../pipeline';
import { converterFor } from './convert';
import type { Project } from './project';
import type { ServerNotifications } from './protocol';
import { viewOf } from './view';
import type { Listener } from './workspace';

const PAUSE = 120;

export interface Publisher extends Listener {
  /** Sends now what is waiting. */
  flush(): void;
}

/** `refresh` asks the editor for new hints and lenses. */
export function createPublisher(connection: Connection, refresh: () => void): Publisher {
  const waiting = new Set<Project>();
  /** What the editor has, as JSON: the view, and each file's diagnostics by URI. */
  const sent = new Map<Project, { view: string; files: Map<string, string> }>();
  let timer: NodeJS.Timeout | undefined;

  function notify<Method extends keyof ServerNotifications>(method: Method, params: ServerNotifications[Method]): void {
    void connection.sendNotification(method, params);
  }

  function sendDiagnostics(project: Project, byUri: Map<string, Diagnostic[]>): Map<string, string> {
    const before = sent.get(project)?.files ?? new Map<string, string>();
    const files = new Map([...byUri].map(([uri, list]) => [uri, JSON.stringify(list)]));
    for (const uri of new Set([...before.keys(), ...files.keys()])) {
      if (before.get(uri) !== files.get(uri))
        void connection.sendDiagnostics({ uri, diagnostics: byUri.get(uri) ?? [] });
    }
    return files;
  }

  function publish(project: Project): void {
    const convert = converterFor(project);
    const byUri = new Map<string, Diagnostic[]>();
    for (const found of project.diagnostics()) {
      const [uri, converted] = [convert.uri(found.file), convert.diagnostic(found)];
      if (!byUri.get(uri)?.push(converted)) byUri.set(uri, [converted]);
    }
    const files = sendDiagnostics(project, byUri);
    const view = viewOf(project);
    const json = JSON.stringify(view);
    if (json !== sent.get(project)?.view) notify('sqldag/pipelineChanged', view);
    sent.set(project, { view: json, files });
    notify('sqldag/rendersChanged', { path: project.path });
  }

  function flush(): void {
    clearTimeout(timer);
    if (!waiting.size) return;
    for (const project of waiting) {
      waiting.delete(project);
      try {
        publish(project);
      } catch (error) {
        // One pipeline must not take the others down.
        connection.console.error(`Can't check ${project.path}: ${messageOf(error)}`);
      }
    }
    refresh();
  }

  return {
    flush,
    changed(project) {
      waiting.add(project);
      clearTimeout(timer);
      timer = setTimeout(flush, PAUSE);
    },
    removed(project) {
      waiting.delete(project);
      sendDiagnostics(project, new Map());
      sent.delete(project);
      notify('sqldag/pipelineRemoved', { path: project.path });
      refresh();
    },
  };
}
