import type { PageMessage } from '../../src/run/messages';

const editor = acquireVsCodeApi();

export function post(message: PageMessage): void {
  editor.postMessage(message);
}
