// A file that is written in pieces, beside its place, and takes that place only when it is whole.
import fs from 'node:fs';
import path from 'node:path';
import { discardAbandoned, draftMark } from './abandoned';
import { discard, move } from './replace';

export type Draft = ReturnType<typeof openDraft>;

/** The name of a draft: that of its file, and then its mark. */
const DRAFT = /^(.+)\.sqldag-([\da-f-]+)\.tmp$/;

/** Throws at once if the file could not be replaced. A link is followed, and the file keeps its permissions. */
export function openDraft(wanted: string) {
  const earlier = fs.statSync(wanted, { throwIfNoEntry: false });
  if (earlier && !earlier.isFile()) throw new Error(`it is ${earlier.isDirectory() ? 'a folder' : 'no ordinary file'}`);
  if (earlier) fs.accessSync(wanted, fs.constants.W_OK);
  const file = earlier ? fs.realpathSync(wanted) : wanted;
  discardAbandoned(path.dirname(file), (name) => markIn(name, path.basename(file)));
  const name = `${file}.sqldag-${draftMark()}.tmp`;
  let descriptor: number | undefined = fs.openSync(name, 'wx', earlier?.mode);

  function close(): void {
    const open = descriptor;
    descriptor = undefined;
    if (open !== undefined) fs.closeSync(open);
  }

  /** After this, a full disk can no longer spoil it. */
  function finish(): void {
    if (descriptor !== undefined) fs.fsyncSync(descriptor);
    close();
  }

  return {
    write(data: string | Uint8Array): void {
      if (descriptor === undefined) throw new Error('it is closed');
      fs.writeFileSync(descriptor, data);
    },
    finish,
    putInPlace(): void {
      finish();
      move(name, file);
    },
    /** Does nothing once it is in place. */
    discard(): void {
      try {
        close();
      } finally {
        discard(name);
      }
    },
  };
}

/** In a draft of the file `base`, or of a numbered one that holds a further result set of it. */
function markIn(name: string, base: string): string | undefined {
  const [, of, mark] = DRAFT.exec(name) ?? [];
  return of === base || of?.replace(/\.\d+(?=\.[^.]+$)/, '') === base ? mark : undefined;
}
