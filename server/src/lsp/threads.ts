// The language server has two threads, each with the same queries over the same files. The main one answers about one
// file at once. The checker works out what takes every task, which can last seconds.
import { setImmediate } from 'node:timers/promises';
import type { ClientCapabilities, MessageConnection } from 'vscode-languageserver/node';
import type { Home } from '../disk';
import type { ObjectName } from '../ide';
import type { SqlObject } from '../tsql';
import type { DocumentEvent, Settings } from './editor';
import type { Change } from './project';

/** A pipeline of up to this many tasks is checked before anyone would miss it. */
export const FEW_TASKS = 200;
/** In milliseconds, how long either thread works before it looks for messages. */
export const SLICE = 5;
/** A keystroke brings several messages, and a connection handles only one in each turn of the event loop. */
const TURNS_BETWEEN_SLICES = 6;

export async function takeMessages(): Promise<void> {
  for (let turn = 0; turn < TURNS_BETWEEN_SLICES; turn++) await setImmediate();
}

/** Besides these, the checker is passed the editor's requests that it answers. */
export interface ToChecker {
  /** `pause` is how long typing must stop before a check. */
  start: { capabilities: ClientCapabilities; pause?: number };
  settings: Settings;
  document: DocumentEvent;
  /** The first one adds the pipeline. */
  changed: Home & Change;
  removed: { path: string };
  /** Settles once the editor has the pipeline's diagnostics and view. */
  flush: { path: string };
  /** Each is the JSON of a `Question`. Settles once `objects` has brought the answers. */
  lookUp: { path: string; questions: string[] };
  stop: object;
}

export interface FromChecker {
  /** A notification for the editor. It settles once that is written. */
  notify: { method: string; params: object };
  /** The editor is to ask for hints and lenses again. */
  refresh: object;
  /** What questions' names mean, when first asked and whenever that changes. With `isReset`, earlier answers no longer count. */
  objects: { path: string; answers: [question: string, object: SqlObject][]; isReset: boolean };
  /** The names that can be completed have changed: `added` take the place of `removed` of them, from `start` on. */
  names: { path: string; start: number; removed: number; added: ObjectName[] };
  /** Of a long check; none once it has ended. */
  progress: { path: string; percentage?: number };
}

/** A call of a task's `Lookup`. `file` is the task's template. */
export interface Question {
  task: string;
  file: string;
  parts: string[];
  database: string | undefined;
  later: boolean;
}

export type Send<Messages> = <Name extends keyof Messages & string>(
  name: Name,
  params: Messages[Name],
) => Promise<void>;

/** A thread that is closing refuses anything, which is no news. */
export function senderOn<Messages>(connection: MessageConnection): Send<Messages> {
  return async (name, params) => {
    try {
      await connection.sendRequest(name, params);
    } catch {}
  };
}

export function listenOn<Messages>(
  connection: MessageConnection,
  handlers: { [Name in keyof Messages]: (params: Messages[Name]) => unknown },
): void {
  for (const [name, handler] of Object.entries<(params: never) => unknown>(handlers))
    connection.onRequest(name, async (params: unknown) => void (await handler(params as never)));
}
