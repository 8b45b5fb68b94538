// What the history keeps of the tasks' output.
import type { RunEvent } from '../events';
import type { HistoryEntry, TaskRecord } from './records';

const ENTRIES_KEPT = { first: 200, last: 20, characters: 2000 };
/** Past this many characters in a run, a task keeps only its last entries. */
const RUN_CHARACTERS = 500_000;

/** Gives the function that adds an event of one run to its task's entries. */
export function entryCollector(): (task: TaskRecord, event: RunEvent) => void {
  const gaps = new Map<TaskRecord, number>();
  const lastResults = new Map<TaskRecord, Extract<HistoryEntry, { kind: 'result' }>>();
  let characters = 0;

  function add(task: TaskRecord, entry: HistoryEntry): void {
    const { entries } = task;
    if ('text' in entry && entry.text.length > ENTRIES_KEPT.characters)
      entry.text = `${entry.text.slice(0, ENTRIES_KEPT.characters)}…`;
    const isFull = entries.length >= ENTRIES_KEPT.first || characters > RUN_CHARACTERS;
    if (isFull && !gaps.has(task)) gaps.set(task, entries.length);
    entries.push(entry);
    const gap = gaps.get(task);
    if (gap === undefined) characters += JSON.stringify(entry).length;
    else leaveOutOldest(entries, gap);
  }

  return (task, event) => {
    if (event.event === 'row' || event.event === 'incomplete') {
      const result = lastResults.get(task);
      if (result && event.event === 'row') result.rows++;
      else if (result) result.incomplete = true;
      return;
    }
    const at = Date.now();
    if (event.event === 'message') add(task, { kind: 'message', at, text: event.text });
    else if (event.event === 'count') add(task, { kind: 'count', at, rows: event.rows });
    else if (event.event === 'columns') {
      const result = { kind: 'result' as const, at, rows: 0, incomplete: false };
      lastResults.set(task, result);
      add(task, result);
    } else if (event.event === 'error') {
      const { text, number, file, line } = event;
      add(task, { kind: 'error', at, text, number, file, line });
    }
  };
}

/** Keeps the last entries after `gap`, where it counts the others. An error is the last to go. */
function leaveOutOldest(entries: HistoryEntry[], gap: number): void {
  const marker = entries[gap]?.kind === 'omitted' ? entries[gap] : undefined;
  const from = marker ? gap + 1 : gap;
  if (entries.length - from <= ENTRIES_KEPT.last) return;
  const plain = entries.slice(from).findIndex(({ kind }) => kind !== 'error');
  entries.splice(from + Math.max(plain, 0), 1);
  if (marker) marker.entries++;
  else entries.splice(gap, 0, { kind: 'omitted', entries: 1 });
}
