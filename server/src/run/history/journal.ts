// A file to which lines of JSON are added, so that each is saved at once and costs the same however many came before.
import fs from 'node:fs';

export type Journal = ReturnType<typeof openJournal>;

/** The file must be there. Its calls throw when the disk fails. */
export function openJournal(file: string) {
  const descriptor = fs.openSync(file, 'r+');
  let end = fs.fstatSync(descriptor).size;
  let size = end;

  /** Takes this much room on the disk ahead of need, as blanks after the last line. */
  function reserve(bytes: number): void {
    while (size < end + bytes) size += fs.writeSync(descriptor, ' '.repeat(end + bytes - size), size);
  }

  return {
    reserve,
    /** Adds a line, and leaves `spare` bytes reserved after it. A line that doesn't fit changes nothing. */
    append(value: unknown, spare: number): void {
      const line = Buffer.from(`\n${JSON.stringify(value)}\n`);
      reserve(line.length + spare);
      for (let done = 0; done < line.length; ) done += fs.writeSync(descriptor, line, done, undefined, end + done);
      end += line.length - 1;
    },
    /** Makes all lines so far outlast a power cut. */
    sync: () => fs.fdatasyncSync(descriptor),
    close: () => fs.closeSync(descriptor),
  };
}

/** A line that was cut off is undefined. */
export function readJournal(file: string): unknown[] {
  return fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .map((line) => {
      try {
        return JSON.parse(line);
      } catch {
        return undefined;
      }
    });
}
