// Whose a draft is, so that the one that a killed process left can be told from one that is still being written.
import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { discard } from './replace';

/** Nobody can ask another machine for its processes, and its clock may be hours off. */
const ABANDONED_MS = 24 * 60 * 60_000;

/** A new part of a draft's name, which says who writes it. */
export function draftMark(): string {
  return `${process.pid}-${machine()}-${randomUUID().slice(0, 8)}`;
}

/** `markIn` gives the mark in a name, if that is a draft of the caller's. */
export function discardAbandoned(folder: string, markIn: (name: string) => string | undefined): void {
  let names: string[];
  try {
    names = fs.readdirSync(folder);
  } catch {
    // It may be new, or take files without showing them.
    return;
  }
  for (const name of names) {
    const [mark, draft] = [markIn(name), path.join(folder, name)];
    if (mark === undefined) continue;
    const [id, host] = mark.split('-');
    const changed = fs.lstatSync(draft, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (changed < Date.now() - ABANDONED_MS || (host === machine() && hasEnded(Number(id)))) discard(draft);
  }
}

/** Within one, a process id means one process. WSL and a container can have their host's name, but ids of their own. */
function machine(): string {
  const names = [os.hostname(), process.platform, processNamespace()];
  return createHash('sha256').update(names.join('\n')).digest('hex').slice(0, 8);
}

function processNamespace(): string {
  try {
    return process.platform === 'linux' ? fs.readlinkSync('/proc/self/ns/pid') : '';
  } catch {
    return '';
  }
}

function hasEnded(processId: number): boolean {
  try {
    return !process.kill(processId, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
