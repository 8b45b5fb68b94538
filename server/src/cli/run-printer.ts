import { once } from 'node:events';
import path from 'node:path';
import { counted } from '../base';
import { type BatchEvent, changeLines, type PlanError, type RunEvent, type RunPlan, timeInWords } from '../run';
import { printable, printableLines, shownPath } from './output';
import { createProgress } from './run-progress';
import { createTable, type Table } from './run-table';

export type Printer = ReturnType<typeof createPrinter>;

/** `onClosed` is called when nobody reads the output any more, as after `| head`. */
export function createPrinter(root: string, plan: RunPlan, asJson: boolean, onClosed: () => void) {
  let isOver = false;
  const output = createOutput(() => {
    if (isOver) return;
    output.errorLine('The output is closed, so the run stops here.');
    onClosed();
  });
  const text = textPrinter(root, plan, output);
  return {
    event(event: RunEvent) {
      if (event.event === 'sql') return undefined;
      isOver = event.event === 'run';
      if (asJson) output.line(event.event === 'row' ? rowLine(event) : json(event));
      else text.event(event);
      return output.drained();
    },
    /** Output that is no event of the run, in both of its forms. */
    report(value: object, lines: string[]): void {
      for (const line of asJson ? [json(value)] : lines.map(printable)) output.line(line);
    },
    /** Words of ours about the run. They go to standard error, so that JSON Lines stay pure. */
    note: text.note,
  };
}

/** JSON leaves some controls as they are, which a terminal would obey or a reader take for a line's end. */
export function json(value: unknown): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, escaped);
}

const NOT_PLAIN = /[^ !#-[\]-~]/;

/** The same as `json` gives, only sooner. A task's id needs no escape. */
function rowLine({ task, values }: Extract<RunEvent, { event: 'row' }>): string {
  let cells = '';
  for (const value of values) {
    if (cells) cells += ',';
    cells += value === null || NOT_PLAIN.test(value) ? json(value) : `"${value}"`;
  }
  return `{"event":"row","task":"${task}","values":[${cells}]}`;
}

function textPrinter(root: string, { tasks }: RunPlan, output: Output) {
  const ids = tasks.map(({ id }) => id);
  const tables = new Map<string, Table>();
  const progress = createProgress(ids);
  let hasBegun = false;
  const lines = (text: string) => printableLines(text.replaceAll('\r\n', '\n'));
  /** Parallel tasks share the output, so each line says whose it is. */
  const labelled = (task: string, text: string): string =>
    ids.length > 1 ? text.replace(/^/gm, () => `[${task}] `) : text;

  function note(text: string): void {
    for (const table of tables.values()) table.flush();
    output.errorLine(lines(text));
  }

  function event(event: RunEvent): void {
    if (event.event === 'row') tables.get(event.task)?.row(event.values);
    else if (event.event === 'message') message(event.task, event.text);
    else if (event.event !== 'run') afterTable(event);
    else if (ids.length > 1 && (hasBegun || event.not_run))
      for (const line of progress.summary(event)) output.line(printable(line));
  }

  /** It can arrive between the rows of a result set, so it doesn't end one. */
  function message(task: string, text: string): void {
    tables.get(task)?.flush();
    output.line(labelled(task, lines(text)));
  }

  function afterTable(event: Exclude<RunEvent, { event: 'run' }>): void {
    const { task } = event;
    const print = (text: string) => output.line(labelled(task, text));
    const ended = tables.get(task);
    hasBegun = true;
    ended?.end(event.event === 'incomplete');
    tables.delete(task);
    if (event.event === 'columns') tables.set(task, createTable(event.columns, print));
    if (event.event === 'task') output.line(printable(progress.change(event)));
    if (event.event === 'change') print(changeLines(event).join('\n'));
    // A table has told its own count.
    if (event.event === 'count' && !ended) print(`(${counted(event.rows, 'row')} affected)`);
    if (event.event === 'batch') print(printable(batchLine(root, event)));
    if (event.event !== 'error') return;
    progress.error(task, event.text);
    output.errorLine(labelled(task, lines(errorLine(root, event))));
  }

  return { event, note };
}

function batchLine(root: string, { file, line, milliseconds, times, failed, included_at: tag }: BatchEvent): string {
  const facts = [
    `${failed ? 'stopped after ' : ''}${timeInWords(milliseconds)}`,
    ...(times > 1 ? [`for ${times} times`] : []),
    ...(tag ? [`(included at ${tag.file}:${tag.line})`] : []),
  ];
  return `${shownPath(path.join(root, file))}:${line}: ${facts.join(' ')}`;
}

export function errorLine(root: string, { file, line, number, text }: PlanError & { number: number | null }): string {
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
  const resume = () => {
    drained = undefined;
  };

  function flush(): void {
    const isFull = pending !== '' && !closed && !stdout.write(pending);
    pending = '';
    if (isFull) drained ??= once(stdout, 'drain').then(resume, resume);
  }

  stdout.on('error', () => {
    if (closed) return;
    closed = true;
    onClosed();
  });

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
