import path from 'node:path';
import type { RunEvent } from '../run/events';
import type { Sink } from '../run/session';
import { counted, printable, printableLines, shownPath } from './output';
import { createTable, type Table } from './run-table';

export interface Printer {
  event: Sink<RunEvent>;
  /** Words of ours about the run. They go to standard error, so that JSON Lines stay pure. */
  note(text: string): void;
}

/** `onClosed` is called when nobody reads the output any more, as after `| head`. */
export function createPrinter(root: string, json: boolean, onClosed: () => void): Printer {
  let isOver = false;
  const output = createOutput(() => {
    if (isOver) return;
    output.errorLine('The output is closed, so the run stops here.');
    onClosed();
  });
  const text = textPrinter(root, output);
  return {
    event(event) {
      isOver = event.event === 'run';
      if (json) output.line(jsonLine(event));
      else text.event(event);
      return output.drained();
    },
    note: text.note,
  };
}

/** JSON leaves some controls as they are, which a terminal would obey or a reader take for a line's end. */
function jsonLine(event: RunEvent): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(event).replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, escaped);
}

function textPrinter(root: string, output: Output) {
  let table: Table | undefined;
  let startedAt = 0;
  const lines = (text: string) => printableLines(text.replaceAll('\r\n', '\n'));

  function note(text: string): void {
    table?.flush();
    output.errorLine(lines(text));
  }

  function event(event: RunEvent): void {
    if (event.event === 'row') table?.row(event.values);
    else if (event.event === 'message') message(event.text);
    else afterTable(event);
  }

  /** It can arrive between the rows of a result set, so it doesn't end one. */
  function message(text: string): void {
    table?.flush();
    output.line(lines(text));
  }

  function afterTable(event: RunEvent): void {
    const ended = table;
    ended?.end();
    table = event.event === 'columns' ? createTable(event.columns, output.line) : undefined;
    if (event.event === 'error') note(errorLine(root, event));
    if (event.event === 'task') output.line(printable(`${event.task}: ${stateInWords(event)}`));
    // A table has told its own count.
    if (event.event === 'count' && !ended) output.line(`(${counted(event.rows, 'row')} affected)`);
  }

  function stateInWords({ state, server, source, retry_in }: Extract<RunEvent, { event: 'task' }>): string {
    if (state === 'up_for_retry') return `up_for_retry, trying again in ${retry_in}s`;
    if (state === 'running') {
      startedAt = performance.now();
      return `running on ${server} (${source})`;
    }
    const took = startedAt ? ` in ${((performance.now() - startedAt) / 1000).toFixed(1)}s` : '';
    startedAt = 0;
    return state + took;
  }

  return { event, note };
}

function errorLine(root: string, { file, line, number, text }: Extract<RunEvent, { event: 'error' }>): string {
  return `${file === null ? '' : `${shownPath(path.join(root, file))}:${line}: `}error${number ? ` ${number}` : ''}: ${text}`;
}

type Output = ReturnType<typeof createOutput>;

const CHUNK = 1 << 16;

/** Writes lines in chunks, since a write for each row would take most of the time. */
function createOutput(onClosed: () => void) {
  const { stdout, stderr } = process;
  let pending = '';
  let closed = false;
  let drained: Promise<void> | undefined;
  let release = () => {};

  function resume(): void {
    drained = undefined;
    release();
  }

  function flush(): void {
    const isFull = pending !== '' && !closed && !stdout.write(pending);
    pending = '';
    if (!isFull) return;
    drained ??= new Promise((resolve) => {
      release = resolve;
    });
  }

  stdout.on('drain', resume).on('error', () => {
    if (closed) return;
    closed = true;
    onClosed();
    resume();
  });
  // With nowhere left to complain, the exit status must tell.
  stderr.on('error', () => {});

  return {
    line(text: string): void {
      if (pending === '') setImmediate(flush);
      pending += `${text}\n`;
      if (pending.length >= CHUNK) flush();
    },
    errorLine(text: string): void {
      flush();
      stderr.write(`${text}\n`);
    },
    drained: () => drained,
  };
}
