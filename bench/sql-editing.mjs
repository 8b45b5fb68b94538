// Times completion, and typing in a long procedure, over the language server's protocol.
import { setTimeout } from 'node:timers/promises';
import { edit, hintsOf, open, start, times } from './editor.mjs';
import { templateIn } from './workloads.mjs';

/** In milliseconds: a fast typist's, which leaves the checker no pause. */
const PACE = 80;
/** Each text is typed after its anchor. Completion is asked for after each character past `given`. */
const NAMES = {
  'a column': { after: 'WHERE a.BookedOn >= @since', given: ' AND ', text: 'a.BookedOn' },
  'a table': { after: 'WHERE a.BookedOn >= @since', given: ' AND EXISTS (SELECT 1 FROM ', text: 'layer_d.Order' },
};

/** @typedef {import('./editor.mjs').Times} Times */

/**
 * For each kind of name, from a keystroke until the list has arrived.
 * @param {string} dist
 * @param {string} folder holds the layered workload
 * @returns {Promise<Record<string, Times>>}
 */
export async function measureCompletion(dist, folder) {
  const { connection, root, stop } = await start(dist, folder);
  try {
    const document = open(connection, templateIn(root));
    /** @type {Record<string, Times>} */
    const results = {};
    for (const [kind, { after, given, text }] of Object.entries(NAMES)) {
      const samples = [];
      for (let round = 0; round < 5; round++) {
        await connection.sendRequest('sqldag/open', { path: root });
        const from = document.getText().indexOf(after) + after.length;
        let offset = from + given.length;
        await edit(connection, document, from, from, given);
        for (const character of text) {
          await setTimeout(PACE);
          const began = performance.now();
          void edit(connection, document, offset, offset++, character);
          const at = { textDocument: { uri: document.uri }, position: document.positionAt(offset) };
          /** @type {unknown[] | { items: unknown[] }} */
          const list = await connection.sendRequest('textDocument/completion', at);
          samples.push(performance.now() - began);
          if (!('items' in list ? list.items : list).length) throw new Error(`Typing ${kind} completed nothing.`);
        }
        await edit(connection, document, from, offset, '');
      }
      results[kind] = times(samples);
    }
    return results;
  } finally {
    stop();
  }
}

/**
 * From a keystroke in the middle of a procedure until its hints and diagnostics have arrived, with no pause after typing.
 * @param {string} dist
 * @param {string} folder
 * @param {string} file
 */
export async function measureProcedure(dist, folder, file) {
  const { connection, root, stop } = await start(dist, folder, { pause: 0 });
  try {
    const document = open(connection, file);
    const { uri } = document;
    let onDiagnostics = () => {};
    connection.onNotification('textDocument/publishDiagnostics', (sent) => {
      if (sent.uri === uri && sent.version === document.version) onDiagnostics();
    });
    let offset = document.getText().indexOf('\nFROM ', document.getText().length / 2);
    const { line } = document.positionAt(offset);
    // An editor asks for the hints of a few screens.
    const range = { start: { line: line - 100, character: 0 }, end: { line: line + 100, character: 0 } };
    const samples = [];
    for (const character of ' + CASE WHEN a.Id IS NULL THEN 0 ELSE LEN(a.Id) END AS Width') {
      await connection.sendRequest('sqldag/open', { path: root });
      const diagnostics = new Promise((resolve) => {
        onDiagnostics = () => resolve(undefined);
      });
      const began = performance.now();
      await Promise.all([
        edit(connection, document, offset, offset++, character),
        hintsOf(connection, uri, range),
        diagnostics,
      ]);
      samples.push(performance.now() - began);
    }
    return times(samples);
  } finally {
    stop();
  }
}
