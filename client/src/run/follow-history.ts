// Keeps up with the runs that the command and other windows write into the history.
import fs from 'node:fs';
import { coalesced, historyFolder } from '../../../server/src/run';
import { redrawInterval } from '../timing';
import type { PanelRun, TaskRun } from './runs';
import { STATES } from './states';
import { type StoredRun, storedRuns } from './stored-runs';

const POLL_INTERVAL = 1000;

/** `onRuns` hears of runs that are new or changed, newest first. Those that were there at first are not news. */
export function createHistoryFollower(onRuns: (runs: PanelRun[], areNews: boolean) => void) {
  const followers = new Map<string, ReturnType<typeof follower>>();
  /** By record. One that is final, or this window's own, is not read again, even where its pipeline moves to. */
  const open = new Map<string, StoredRun>();
  const done = new Set<string>();

  function follower(path: string) {
    const folder = historyFolder(path);
    let isHeld = false;
    let liveTasks = 0;
    let areNews = false;
    let reading = read();
    const readAgain = () => {
      reading = reading.then(read);
    };
    const { soon, cancel } = coalesced(readAgain, () => 10 * redrawInterval(liveTasks));

    async function read(): Promise<void> {
      const stored = await storedRuns(path, (record) => !done.has(record));
      if (isHeld) return;
      const runs = stored.filter(({ record }) => !done.has(record));
      const changed = runs.filter(
        ({ record, state, isFinal }) => isFinal || STATES[state].active || open.get(record)?.state !== state,
      );
      const shown = changed.map((run) => updated(open.get(run.record), run));
      for (const run of shown) {
        open.set(run.record, run);
        if (run.isFinal && open.delete(run.record)) done.add(run.record);
      }
      if (shown.length) onRuns(shown, areNews);
      areNews = true;
      liveTasks = runs.reduce((sum, { state, tasks }) => sum + (STATES[state].active ? tasks.length : 0), 0);
      // Its record grows in place, and a process that is killed leaves no sign.
      if (liveTasks > 0) soon();
    }

    // Unlike `fs.watch`, this works on a folder that doesn't exist yet, and on a network drive.
    fs.watchFile(folder, { interval: POLL_INTERVAL, persistent: false }, soon);
    return {
      expectOwn() {
        isHeld = true;
        return (record: string | undefined): void => {
          if (record) done.add(record);
          isHeld = false;
          soon();
        };
      },
      dispose(): void {
        fs.unwatchFile(folder, soon);
        cancel();
      },
    };
  }

  function follow(path: string) {
    const found = followers.get(path) ?? follower(path);
    followers.set(path, found);
    return found;
  }

  return {
    follow: (path: string) => void follow(path),
    /** Reads nothing until the function that it gives is told the record of this window's run, or that it has none. */
    expectOwn: (path: string) => follow(path).expectOwn(),
    dispose(): void {
      for (const each of followers.values()) each.dispose();
    },
  };
}

/** The page knows a run and its tasks by their ids, and draws a transcript afresh when it is another. */
function updated(known: StoredRun | undefined, stored: StoredRun): StoredRun {
  if (!known) return stored;
  const textOf = ({ transcript: { entries, results } }: TaskRun) => JSON.stringify([entries, results]);
  const tasks = stored.tasks.map((task, index) => {
    const own = known.tasks[index] ?? task;
    return Object.assign(own, {
      ...task,
      id: own.id,
      transcript: (textOf(own) === textOf(task) ? own : task).transcript,
    });
  });
  return Object.assign(known, stored, { id: known.id, tasks });
}
