// The orders in which VS Code can report a rename, its save and an Undo. The editor's own tests can't choose one.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { guardEarlyUndo } from '../../client/src/edits/early-undo';
import { folderWith } from '../support/cli';

const on = vi.hoisted(() => ({}) as Record<string, (event: object) => unknown>);
vi.mock('vscode', () => {
  const event = (name: string) => (listener: (event: object) => unknown) => {
    on[name] = listener;
  };
  return {
    Disposable: { from() {} },
    workspace: {
      openTextDocument() {},
      onDidChangeTextDocument: event('change'),
      onDidSaveTextDocument: event('save'),
      onDidCloseTextDocument: event('close'),
    },
  };
});
vi.mock('node:timers/promises', () => ({ setTimeout: () => new Promise(setImmediate) }));

test.each([
  ['apply write undo saved', 'old'],
  ['apply undo close write', 'old'],
  ['apply write saved undo', 'new'],
  ['apply write saved undo close', 'new'],
  ['apply write close', 'new'],
  ['apply undo close apply write', 'new'],
  ['apply undo overwrite saved', 'other'],
])('after %s, the file has the %s text', async (steps, expected) => {
  const file = path.join(folderWith({ 'a.sql': 'old' }), 'a.sql');
  const uri = { fsPath: file, toString: () => file };
  const version = (text: string) => ({ text, bytes: Buffer.from(text) });
  const change = (text: string) => on.change({ document: { uri, getText: () => text }, contentChanges: [{}] });
  const actions: Record<string, () => unknown> = {
    apply: () => change('new'),
    undo: () => change('old'),
    write: () => fs.writeFileSync(file, 'new'),
    overwrite: () => fs.writeFileSync(file, 'other'),
    saved: () => on.save({ uri }),
    close: () => on.close({ uri }),
  };
  await guardEarlyUndo().willRename([{ uri, before: version('old'), after: version('new') }]);
  await Promise.all(steps.split(' ').map((step) => actions[step]()));
  expect(fs.readFileSync(file, 'utf8')).toBe(expected);
});
