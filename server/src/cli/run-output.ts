// `run --output`. Rows wait in a spool, since tasks interleave and a try can fail; a run that succeeds is then saved.
import fs from 'node:fs';
import path from 'node:path';
import { causeOf, counted, messageOf } from '../base';
import { type Draft, isFolder, openDraft } from '../disk';
import { MASK } from '../render';
import {
  createPace,
  createSpool,
  EXPORT_FORMATS,
  type NamedTable,
  type Row,
  type RunEvent,
  type RunPlan,
  SpoolError,
  spooledList,
  writeTables,
} from '../run';
import { UsageError } from './options';
import type { Printer } from './run-printer';

type Kept = NamedTable & { list: ReturnType<typeof spooledList<Row>>; masked: number };

/** In rows. */
const WORTH_A_WAIT = 100_000;

/** Refuses at once a file that could not be written, so that no task runs in vain. */
export function outputTo(file: string) {
  const format = formatOf(file);
  demandWritable(file);
  const spool = createSpool();
  const byTask = new Map<string, Kept[]>();
  let fault: SpoolError | undefined;

  function keep(event: RunEvent): void {
    if (event.event === 'row') {
      const table = byTask.get(event.task)?.at(-1) as Kept;
      table.list.push(event.values);
      table.count++;
      table.masked += event.masked?.length ?? 0;
    } else if (event.event === 'columns') {
      const { task, columns } = event;
      const tables = byTask.get(task) ?? [];
      tables.at(-1)?.list.flush();
      const list = spooledList<Row>(spool);
      const masked = columns.filter((column) => column.masked).length;
      tables.push({ name: task, columns, count: 0, rows: list.items, list, masked });
      byTask.set(task, tables);
    } else if (event.event === 'task' && event.state !== 'success' && event.state !== 'skipped') {
      // A try starts or has failed.
      byTask.delete(event.task);
    }
  }

  /** No file is replaced until all are whole. */
  async function save(tables: Kept[], signal: AbortSignal): Promise<string[]> {
    const groups = (format === 'xlsx' ? [tables] : tables.map((table) => [table])) as [Kept, ...Kept[]][];
    const drafts: Draft[] = [];
    const said: string[] = [];
    let name = file;
    const discardDrafts = () => {
      for (const draft of drafts) draft.discard();
    };
    // At once, since a second Ctrl+C ends the process.
    signal.addEventListener('abort', discardDrafts);
    try {
      for (const [index, group] of groups.entries()) {
        name = numbered(file, index + 1);
        signal.throwIfAborted();
        const draft = openDraft(name);
        drafts.push(draft);
        const caveats = await writeTables(format, group, draft, createPace(signal));
        draft.finish();
        const masked = group.reduce((sum, table) => sum + table.masked, 0);
        if (masked > 0) caveats.push(`In ${counted(masked, 'cell')}, a secret is masked as ${MASK}.`);
        const content = group.map((table) => `${counted(table.count, 'row')} of ${table.name}`).join(', ');
        said.push([`Saved ${name}: ${content}.`, ...caveats].join(' '));
      }
      signal.throwIfAborted();
      // The named file is last, so that it is never newer than the others.
      for (const [index, draft] of [...drafts.entries()].reverse()) {
        name = numbered(file, index + 1);
        draft.putInPlace();
      }
    } catch (error) {
      throw new Error(`${name}: ${messageOf(error)}`);
    } finally {
      discardDrafts();
    }
    if (format === 'xlsx') return said;
    for (let next = groups.length + 1; fs.existsSync(numbered(file, next)); next++)
      said.push(`${numbered(file, next)} is not from this run.`);
    return said;
  }

  /** Gives why it wasn't saved, if it wasn't. */
  async function conclude(plan: RunPlan, signal: AbortSignal, printer: Printer): Promise<string | undefined> {
    const tables = plan.tasks.flatMap(({ id }) => byTask.get(id) ?? []);
    if (fault) return fault.message;
    if (tables.length === 0) return 'the run gave no result set';
    const rows = tables.reduce((sum, { count }) => sum + count, 0);
    if (rows >= WORTH_A_WAIT) printer.note(`Saving ${counted(rows, 'row')}. Ctrl+C leaves ${file} as it is.`);
    try {
      for (const line of await save(tables, signal)) printer.note(line);
      return undefined;
    } catch (error) {
      return signal.aborted ? 'it was cancelled' : `there was trouble with ${messageOf(error)}`;
    }
  }

  return {
    /** Stands between a run and its printer, which hears of the run's end from `end`. */
    before(printer: Printer, printsRows: boolean) {
      let last: Extract<RunEvent, { event: 'run' }> | undefined;
      return {
        event(event: RunEvent) {
          try {
            if (!fault) keep(event);
          } catch (error) {
            if (!(error instanceof SpoolError)) throw error;
            fault = error;
          }
          if (event.event === 'run') last = event;
          else if (printsRows || (event.event !== 'row' && event.event !== 'columns')) return printer.event(event);
          return undefined;
        },
        /** Gives whether the file was saved. */
        async end(plan: RunPlan, signal: AbortSignal): Promise<boolean> {
          const cause = last?.state === 'success' ? await conclude(plan, signal, printer) : 'the run failed';
          spool.release();
          if (cause)
            printer.note(`error: ${file} was not ${fs.existsSync(file) ? 'replaced' : 'saved'}, since ${cause}.`);
          if (last) printer.event(cause ? { ...last, state: 'failed' } : last);
          return !cause;
        },
      };
    },
  };
}

function formatOf(file: string) {
  const format = EXPORT_FORMATS.find((each) => path.extname(file).toLowerCase() === `.${each}`);
  if (!format) throw new UsageError(`--output takes a file that ends in .csv, .json or .xlsx, which ${file} doesn't.`);
  return format;
}

function demandWritable(file: string): void {
  const folder = path.dirname(file);
  if (!isFolder(folder)) throw new UsageError(`${file} can't be written: there is no folder ${folder}.`);
  try {
    openDraft(file).discard();
  } catch (error) {
    throw new UsageError(`${file} can't be written: ${causeOf(error)}.`);
  }
}

function numbered(file: string, number: number): string {
  const extension = path.extname(file);
  return number === 1 ? file : `${file.slice(0, -extension.length)}.${number}${extension}`;
}
