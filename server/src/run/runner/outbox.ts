// What the runner process sends to the editor.
import type { Sink } from '../../sqlserver';
import type { RunEvent } from '../events';
import type { RunnerReply } from './protocol';

type Outbox = ReturnType<typeof createOutbox>;

interface Counted {
  seen: number;
  /** Since the last report, which is `due`. */
  omitted: number;
  due?: NodeJS.Timeout;
}

const EVENTS_PER_REPLY = 500;
const COUNT_INTERVAL_MS = 200;

/** Sends the events that arrive together as one reply, and holds the server back while the editor is behind. */
export function createOutbox(send: (reply: RunnerReply, sent: () => void) => void) {
  let events: RunEvent[] = [];
  let lastSent = Promise.resolve();

  function post(reply: RunnerReply): void {
    lastSent = new Promise((sent) => send(reply, sent));
  }

  /** Settles when all so far has been handed over. */
  function flush(): Promise<void> {
    if (events.length > 0) post({ type: 'events', events, at: Date.now() });
    events = [];
    return lastSent;
  }

  return {
    flush,
    event(event: RunEvent) {
      if (events.push(event) === 1) setImmediate(flush);
      return events.length >= EVENTS_PER_REPLY ? flush() : undefined;
    },
    reply(reply: RunnerReply): void {
      void flush();
      post(reply);
    },
  };
}

/** Passes on up to `maxRows` of each result set, and says how many more there are as they come. */
export function rowLimiter(outbox: Outbox, maxRows: number): Sink<RunEvent> {
  const byTask = new Map<string, Counted>();

  function report(task: string, rows: Counted): void {
    if (rows.omitted === 0) return;
    clearTimeout(rows.due);
    outbox.reply({ type: 'rowsOmitted', task, rows: rows.omitted });
    rows.omitted = 0;
  }

  return (event) => {
    if (event.event === 'run') return outbox.event(event);
    const { task } = event;
    const rows = byTask.get(task) ?? { seen: 0, omitted: 0 };
    byTask.set(task, rows);
    if (event.event === 'row' && ++rows.seen > maxRows) {
      if (rows.omitted++ === 0) rows.due = setTimeout(report, COUNT_INTERVAL_MS, task, rows);
      return undefined;
    }
    report(task, rows);
    if (event.event === 'columns') rows.seen = 0;
    return outbox.event(event);
  };
}
