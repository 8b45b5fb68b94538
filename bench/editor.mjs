// Drives the built language server over its protocol, as an editor does. The folder holds the layered workload.
import { fork } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createMessageConnection, IPCMessageReader, IPCMessageWriter } from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import { templateIn } from './workloads.mjs';

const WHOLE = { start: { line: 0, character: 0 }, end: { line: 1000, character: 0 } };
/** Each text is typed after its anchor, then deleted again, one character at a time. */
const TYPING = {
  SQL: { after: 'GO\n', text: 'DECLARE @batch int = 100 * 5; -- rows in one go\n' },
  'a Jinja tag': { after: 'GO\n', text: '{{ params.lookback + 1 }} AS days, ' },
  "a table's name": { after: 'LEFT JOIN layer_d.', text: 'totals_by_' },
  'a header': { after: 'doc: ', text: 'Sums ' },
};

/** @typedef {{ median: number, p95: number }} Times In milliseconds. */

/**
 * For each kind of typing: `fresh`, from a keystroke until the file's hints, preview and diagnostics have arrived; and
 * `settled`, until every other file's diagnostics and the view have too. The pause after typing is set to none.
 * @param {string} dist
 * @param {string} folder
 * @param {{ rounds: number, characters: number }} amount of each text
 * @returns {Promise<Record<string, { fresh: Times, settled: Times }>>}
 */
export async function measureKeystrokes(dist, folder, { rounds, characters }) {
  const { connection, root, stop } = await start(dist, folder, { pause: 0 });
  try {
    const document = open(connection, templateIn(root), '/* sqldag\ndoc: orders\n*/\n');
    const { uri } = document;
    const task = `layer_e.${path.basename(uri, '.sql')}`;
    const settle = () => connection.sendRequest('sqldag/open', { path: root });
    const preview = () => connection.sendRequest('sqldag/preview', { path: root, task });
    let onDiagnostics = () => {};
    connection.onNotification('textDocument/publishDiagnostics', (sent) => {
      if (sent.uri === uri && sent.version === document.version) onDiagnostics();
    });
    await settle();
    // The editor has shown the file before anyone types in it.
    await Promise.all([hintsOf(connection, uri), preview()]);
    await settle();

    /** @type {(start: number, end: number, text: string) => Promise<[fresh: number, settled: number]>} */
    const strike = async (start, end, text) => {
      const diagnostics = new Promise((resolve) => {
        onDiagnostics = () => resolve(undefined);
      });
      const began = performance.now();
      await Promise.all([
        edit(connection, document, start, end, text),
        hintsOf(connection, uri),
        preview(),
        diagnostics,
      ]);
      const fresh = performance.now() - began;
      await settle();
      return [fresh, performance.now() - began];
    };

    /** @type {Awaited<ReturnType<typeof measureKeystrokes>>} */
    const results = {};
    for (const [kind, { after, text: whole }] of Object.entries(TYPING)) {
      const text = whole.slice(0, characters);
      const at = document.getText().indexOf(after) + after.length;
      const samples = [];
      for (let round = 0; round < rounds; round++) {
        for (let index = 0; index < text.length; index++)
          samples.push(await strike(at + index, at + index, text.charAt(index)));
        for (let index = text.length; index > 0; index--) samples.push(await strike(at + index - 1, at + index, ''));
      }
      results[kind] = { fresh: times(samples.map(([one]) => one)), settled: times(samples.map(([, one]) => one)) };
    }
    return results;
  } finally {
    stop();
  }
}

/**
 * In milliseconds from the server's start: `hints`, until a file's first; `whole`, until the pipeline is checked and
 * its view has arrived; and `slowestAnswer`, the longest that a request for hints took in between.
 * @param {string} dist
 * @param {string} folder
 */
export async function measureFirstHints(dist, folder) {
  const began = performance.now();
  const { connection, root, stop } = await start(dist, folder);
  try {
    const { uri } = open(connection, templateIn(root));
    if (!(await hintsOf(connection, uri))?.length) throw new Error(`${uri} got no hints.`);
    const hints = performance.now() - began;
    const slowestAnswer = await slowestUntil(connection.sendRequest('sqldag/open', { path: root }), connection, uri);
    return { hints, whole: performance.now() - began, slowestAnswer };
  } finally {
    stop();
  }
}

/**
 * In milliseconds, over ten keystrokes in a data dump: the longest until its check had ended, and the longest that a
 * request for another file's hints took meanwhile.
 * @param {string} dist
 * @param {string} folder
 * @param {string} dump
 */
export async function measureDump(dist, folder, dump) {
  const { connection, root, stop } = await start(dist, folder, { pause: 0 });
  try {
    const [other, { uri }] = [open(connection, templateIn(root)), open(connection, dump)];
    const settle = () => connection.sendRequest('sqldag/open', { path: root });
    await settle();
    // The editor has shown both files before anyone types.
    await Promise.all([hintsOf(connection, other.uri), hintsOf(connection, uri)]);
    const result = { checked: 0, slowestAnswer: 0 };
    for (let version = 2; version < 12; version++) {
      const [began, at] = [performance.now(), { line: 1000, character: 0 }];
      const contentChanges = [{ range: { start: at, end: at }, text: ' ' }];
      void connection.sendNotification('textDocument/didChange', { textDocument: { uri, version }, contentChanges });
      // The editor asks for these too.
      const asked = Promise.all([hintsOf(connection, uri), settle()]);
      result.slowestAnswer = Math.max(result.slowestAnswer, await slowestUntil(asked, connection, other.uri));
      result.checked = Math.max(result.checked, performance.now() - began);
    }
    return result;
  } finally {
    stop();
  }
}

/** @type {(end: Promise<unknown>, connection: Connection, uri: string) => Promise<number>} */
async function slowestUntil(end, connection, uri) {
  const ended = end.then(() => true);
  let slowest = 0;
  do {
    const asked = performance.now();
    await hintsOf(connection, uri);
    slowest = Math.max(slowest, performance.now() - asked);
  } while (!(await Promise.race([ended, setTimeout(10, false)])));
  return slowest;
}

/**
 * From the server's start until the view of any pipeline has arrived, and that message's size.
 * @param {string} dist
 * @param {string} folder
 */
export async function measureView(dist, folder) {
  const began = performance.now();
  const { connection, root, stop } = await start(dist, folder);
  try {
    /** @type {unknown[]} */
    const view = [];
    for (const method of ['sqldag/pipelinePart', 'sqldag/pipelineChanged'])
      connection.onNotification(method, (part) => void view.push(part));
    await connection.sendRequest('sqldag/open', { path: root });
    return { ms: performance.now() - began, bytes: Buffer.byteLength(JSON.stringify(view)) };
  } finally {
    stop();
  }
}

/** @typedef {import('vscode-languageserver/node').MessageConnection} Connection */

/**
 * @param {string} dist
 * @param {string} folder
 * @param {{ pause: number }} [initializationOptions]
 */
export async function start(dist, folder, initializationOptions) {
  const root = URI.file(path.resolve(folder)).fsPath;
  // As the extension starts it.
  const child = fork(path.join(dist, 'server.js'), ['--node-ipc'], { execArgv: ['--v8-pool-size=0'] });
  const connection = createMessageConnection(new IPCMessageReader(child), new IPCMessageWriter(child));
  // That fails whatever is still waiting for an answer.
  child.on('exit', () => connection.dispose());
  connection.listen();
  await connection.sendRequest('initialize', {
    processId: process.pid,
    capabilities: { textDocument: { publishDiagnostics: { versionSupport: true } } },
    workspaceFolders: [{ uri: URI.file(root).toString(), name: 'workload' }],
    initializationOptions,
  });
  await connection.sendNotification('initialized', {});
  return { connection, root, stop: () => void child.kill() };
}

/** @type {(connection: Connection, file: string, header?: string) => TextDocument} */
export function open(connection, file, header) {
  const saved = readFileSync(file, 'utf8');
  const textDocument = {
    uri: URI.file(file).toString(),
    languageId: 'sql',
    version: 1,
    text: header ? header + saved.replace(/^\/\* sqldag.*?\*\//s, '') : saved,
  };
  void connection.sendNotification('textDocument/didOpen', { textDocument });
  return TextDocument.create(textDocument.uri, 'sql', 1, textDocument.text);
}

/** @type {(connection: Connection, document: TextDocument, start: number, end: number, text: string) => Promise<void>} */
export function edit(connection, document, start, end, text) {
  const contentChanges = [{ range: { start: document.positionAt(start), end: document.positionAt(end) }, text }];
  TextDocument.update(document, contentChanges, document.version + 1);
  const textDocument = { uri: document.uri, version: document.version };
  return connection.sendNotification('textDocument/didChange', { textDocument, contentChanges });
}

/** @type {(connection: Connection, uri: string, range?: typeof WHOLE) => Promise<unknown[] | null>} */
export function hintsOf(connection, uri, range = WHOLE) {
  return connection.sendRequest('textDocument/inlayHint', { textDocument: { uri }, range });
}

/** @type {(samples: number[]) => Times} */
export function times(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (/** @type {number} */ share) => sorted[Math.ceil(share * sorted.length) - 1] ?? Number.NaN;
  return { median: at(0.5), p95: at(0.95) };
}
