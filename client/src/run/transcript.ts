import type { Entry } from './messages';

/** What one task run may keep. The task itself always runs to its end, so a late error is seen. */
export const LIMITS = {
  rowsPerResult: 1000,
  results: 100,
  /** Of all rows together, as `sizeOf` counts. */
  rowSize: 16_000_000,
  firstMessages: 2000,
  lastMessages: 20,
  errors: 100,
};

const PAGE_SIZE = 200_000;
const CELL_PREVIEW = 300;
const CELL_OVERHEAD = 16;

export interface Transcript {
  readonly entries: readonly Entry[];
  /** Roughly the characters that it holds. */
  size(): number;
  add(entry: Entry): void;
  /** Writes out what was held back. */
  end(): void;
}

/** Keeps a task's output in arrival order within `limits`, and says so wherever something is left out. */
export function createTranscript(limits = LIMITS): Transcript {
  const entries: Entry[] = [];
  const seen = { messages: 0, results: 0, errors: 0 };
  const held = { latest: [] as Entry[], dropped: 0 };
  let result: { rows: number; omitted: number } | undefined;
  let afterRows = false;
  let rowSize = 0;
  let size = 0;

  function keep(entry: Entry): void {
    entries.push(entry);
    size += sizeOf(entry);
  }

  /** Whether the `count`th of its kind fits. The first that doesn't is replaced by the explanation. */
  function fits(count: number, limit: number, explanation: string): boolean {
    if (count === limit + 1) keep({ kind: 'notice', text: explanation });
    return count <= limit;
  }

  function reportOmittedRows(): void {
    if (result?.omitted && seen.results <= limits.results) keep({ kind: 'rowsOmitted', rows: result.omitted });
    if (result) result.omitted = 0;
  }

  function release(): void {
    reportOmittedRows();
    if (held.dropped) keep({ kind: 'notice', text: `Messages left out here: ${grouped(held.dropped)}.` });
    for (const entry of held.latest.splice(0)) keep(entry);
    held.dropped = 0;
  }

  const tooManyMessages = `The panel keeps the first ${grouped(limits.firstMessages)} messages, then the last ${limits.lastMessages} before each result, error and the end.`;

  function addMessage(entry: Entry): void {
    if (fits(++seen.messages, limits.firstMessages, tooManyMessages)) {
      keep(entry);
      return;
    }
    held.latest.push(entry);
    if (held.latest.length <= limits.lastMessages) return;
    held.latest.shift();
    held.dropped++;
  }

  function addResult(entry: Entry): void {
    if (seen.results <= limits.results) release();
    result = { rows: 0, omitted: 0 };
    const explanation = `The panel keeps the first ${limits.results} result sets of a task. Later ones are left out.`;
    if (fits(++seen.results, limits.results, explanation)) keep(entry);
  }

  function addRow(entry: Entry): void {
    if (!result) return;
    result.rows++;
    if (seen.results > limits.results) return;
    if (rowSize <= limits.rowSize) {
      rowSize += sizeOf(entry);
      const millions = limits.rowSize / 1e6;
      const text = `The panel keeps about ${millions} million characters of a task's rows. Later rows are only counted.`;
      if (rowSize > limits.rowSize) keep({ kind: 'notice', text });
    }
    if (rowSize <= limits.rowSize) keep(entry);
    else result.omitted++;
  }

  function addError(entry: Entry): void {
    if (!fits(++seen.errors, limits.errors, `The panel keeps the first ${limits.errors} errors of a task.`)) return;
    release();
    keep(entry);
  }

  function omitRows(rows: number): void {
    if (!result) return;
    result.rows += rows;
    result.omitted += rows;
    reportOmittedRows();
  }

  function add(entry: Entry): void {
    // The count that closes a result set repeats what its grid says.
    const repeatsResult = afterRows && entry.kind === 'count' && entry.rows === result?.rows;
    afterRows = entry.kind === 'columns' || entry.kind === 'row' || entry.kind === 'rowsOmitted';
    if (entry.kind === 'row') addRow(entry);
    else if (entry.kind === 'rowsOmitted') omitRows(entry.rows);
    else if (entry.kind === 'columns') addResult(entry);
    else if (entry.kind === 'error') addError(entry);
    else if (repeatsResult) reportOmittedRows();
    else addMessage(entry);
  }

  return { entries, size: () => size, add, end: release };
}

/** As many entries from `from` on as one message should carry, with long cells cut short. */
export function pageOf(entries: readonly Entry[], from: number): Entry[] {
  const page: Entry[] = [];
  let size = 0;
  for (const whole of entries.slice(from)) {
    const entry = whole.kind === 'row' ? { ...whole, values: whole.values.map(preview) } : whole;
    page.push(entry);
    size += sizeOf(entry);
    if (size >= PAGE_SIZE) break;
  }
  return page;
}

/** The whole text of a cell, with the name of its column. */
export function cellAt(entries: readonly Entry[], index: number, column: number) {
  const row = entries[index];
  const text = row?.kind === 'row' ? row.values[column] : undefined;
  if (typeof text !== 'string') return undefined;
  const head = entries.slice(0, index).findLast((entry) => entry.kind === 'columns');
  return { text, name: head?.columns[column]?.name ?? '' };
}

function preview(value: string | null): string | null {
  if (value === null || value.length <= CELL_PREVIEW) return value;
  return `${value.slice(0, CELL_PREVIEW).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

function sizeOf(entry: Entry): number {
  if (entry.kind === 'row') return entry.values.reduce((sum, value) => sum + CELL_OVERHEAD + (value?.length ?? 0), 0);
  return CELL_OVERHEAD + ('text' in entry ? entry.text.length : 0);
}

function grouped(count: number): string {
  return count.toLocaleString('en-US');
}
