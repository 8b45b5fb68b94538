import fs from 'node:fs';
import path from 'node:path';
import { causeOf, isAbove, once } from '../base';
import { MANIFEST } from '../config';
import { type SourceFiles, TEMPLATE_FILE } from '../project';
import { boundaryOf } from './boundary';
import { recording } from './reads';
import { readWhenFree, writeWhole } from './replace';
import { IS_WINDOWS, spellerIn } from './spelling';

export const LARGEST_FILE = 32_000_000;
/** Most scripts fit. */
const scratch = Buffer.allocUnsafeSlow(1 << 16);

/**
 * The files under `root`, and with `../` those of its repository.
 * `openText` gives an editor's text for an absolute path, which wins over the saved one.
 * `mayBeLink` hears of each symbolic link that is listed, and of each file that is read without being known as an ordinary one.
 */
export function diskFiles(
  root: string,
  openText?: (file: string) => string | undefined,
  mayBeLink?: (file: string) => void,
): SourceFiles {
  /** Listed as ordinary files inside the root, and not read since. That saves most of the system calls of a read. */
  const ordinary = new Set<string>();
  const prefix = path.join(root, path.sep);
  const refuseIfBeyond = outerGuard(root);
  const spelled = spellerIn(root);
  /** Windows would open it, and Linux wouldn't. */
  const isMisspelt = (file: string): boolean => IS_WINDOWS && (file.includes('\\') || spelled(file) !== file);
  return recording(root, {
    list(folder) {
      const absolute = path.join(root, folder);
      return inPlainWords(() => {
        if (isMisspelt(folder)) throw new Error('no such file or directory');
        if (leadsBack(root, folder)) throw new Error('it is a symbolic link to a folder that holds it');
        if (isAbove(folder)) refuseIfBeyond(absolute, false);
        const entries = fs.readdirSync(absolute, { withFileTypes: true });
        const isInside = isAbove(folder) || liesInside(root, absolute);
        return entries.map((entry) => {
          const { name } = entry;
          if (entry.isSymbolicLink()) mayBeLink?.(folder ? `${folder}/${name}` : name);
          if (isInside && entry.isFile() && (!isAbove(folder) || isPlainTemplate(name)))
            ordinary.add(folder ? `${folder}/${name}` : name);
          return { name, isFolder: entry.isSymbolicLink() ? isFolder(path.join(absolute, name)) : entry.isDirectory() };
        });
      });
    },
    read(file) {
      const isOrdinary = ordinary.delete(file);
      if (!isOrdinary && isMisspelt(file)) return undefined;
      const open = openText?.(path.join(root, file));
      const small = isOrdinary && open === undefined ? smallFile(prefix + file) : undefined;
      if (small) return small;
      const absolute = path.join(root, file);
      if (open === undefined) mayBeLink?.(file);
      return inPlainWords(() => {
        if (isAbove(file) && (open !== undefined || statOf(absolute)?.isFile())) refuseIfBeyond(absolute, true);
        if (open !== undefined) return wellDecoded(open, absolute);
        return anyFile(absolute, () => isAbove(file) || liesInside(root, absolute));
      });
    },
  });
}

function isPlainTemplate(name: string): boolean {
  return TEMPLATE_FILE.test(name) && !name.startsWith('.');
}

/** Throws unless a file or folder outside `root` may be read, both as it is named and where its links lead. */
function outerGuard(root: string): (absolute: string, isFile: boolean) => void {
  const boundary = once(() => boundaryOf(root));
  const real = once(() => ({ root: fs.realpathSync(root), top: fs.realpathSync(boundary().top) }));
  const isHidden = (from: string, to: string): boolean => /(^|[\\/])\.(?!\.([\\/]|$))/.test(path.relative(from, to));
  return (absolute, isFile) => {
    const { top, isGuessed } = boundary();
    if (pathFrom(top, absolute) === undefined) throw new Error('it lies outside the repository');
    const target = fs.existsSync(absolute)
      ? fs.realpathSync(absolute)
      : path.join(real().top, path.relative(top, absolute));
    if (pathFrom(real().top, target) === undefined) throw new Error('a symbolic link leads outside the repository');
    if (isHidden(root, absolute) || isHidden(real().root, target))
      throw new Error("it is hidden, and outside the pipeline's folder nothing hidden is read");
    if (!isFile || TEMPLATE_FILE.test(target)) return;
    // A computed path takes every file with such a name into the DAG.
    if (TEMPLATE_FILE.test(absolute)) throw new Error('a symbolic link leads to a file that is no SQL or Jinja');
    if (isGuessed) throw new Error("with no git, only SQL and Jinja files are read outside the pipeline's folder");
  };
}

/** Undefined if it is large, or is no longer what its folder listed. */
function smallFile(absolute: string): Uint8Array | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(absolute, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    for (let size = 0; size < scratch.length; ) {
      const count = fs.readSync(descriptor, scratch, size, scratch.length - size, null);
      if (!count) return Buffer.from(scratch.subarray(0, size));
      size += count;
    }
  } catch {
    // `anyFile` tells why.
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
  return undefined;
}

function anyFile(absolute: string, isAllowed: () => boolean): Uint8Array | undefined {
  const stats = statOf(absolute);
  if (!stats?.isFile()) return undefined;
  // A cloned repository could otherwise show, and copy into a DAG, any file of the machine.
  if (!isAllowed()) throw new Error('a symbolic link leads outside the pipeline');
  refuseIfHuge(stats.size);
  return fs.readFileSync(absolute);
}

export function refuseIfHuge(size: number): void {
  if (size > LARGEST_FILE)
    throw new Error(`it is over ${LARGEST_FILE / 1e6} MB. Split it, or leave it out with 'exclude' in ${MANIFEST}`);
}

function liesInside(root: string, absolute: string): boolean {
  return pathFrom(fs.realpathSync(root), fs.realpathSync(absolute)) !== undefined;
}

/** Writes all of the text or none of it, with the line endings that the file has. False if it had that text already. */
export function replaceFile(absolute: string, text: string): boolean {
  if (Buffer.byteLength(text) > LARGEST_FILE) throw new Error(`it would be over ${LARGEST_FILE / 1e6} MB`);
  return inPlainWords(() => {
    const stats = fs.lstatSync(absolute, { throwIfNoEntry: false });
    const earlier = stats?.isFile()
      ? readWhenFree(absolute)
          .toString()
          .replace(/^\ufeff/, '')
      : '';
    const fresh = earlier.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
    if (fresh === earlier) return false;
    writeWhole(absolute, fresh, stats?.isFile() ? stats.mode : undefined);
    return true;
  });
}

/** `file` as a path from `root` with forward slashes; undefined if it lies outside. */
export function pathFrom(root: string, file: string): string | undefined {
  const relative = pathBetween(root, file);
  return isAbove(relative) || path.isAbsolute(relative) ? undefined : relative;
}

/** The same, with `../` if it lies outside. */
export function pathBetween(root: string, file: string): string {
  return path.relative(root, file).replaceAll(path.sep, '/');
}

export function isFolder(absolute: string): boolean {
  try {
    return fs.statSync(absolute).isDirectory();
  } catch {
    return false;
  }
}

/** An editor shows bytes that don't fit its encoding as U+FFFD, and a run would send that to the server. */
function wellDecoded(text: string, absolute: string): string {
  refuseIfHuge(text.length);
  if (!text.includes('\ufffd') || !statOf(absolute)) return text;
  const saved = fs.readFileSync(absolute);
  if (saved.includes('\ufffd') || saved.includes('\ufffd', 0, 'utf16le')) return text;
  throw new Error(
    `the editor opened it in the wrong encoding. Use Reopen with Encoding, and set 'encoding' in ${MANIFEST}`,
  );
}

function statOf(absolute: string): fs.Stats | undefined {
  return isFolder(path.dirname(absolute)) ? fs.statSync(absolute, { throwIfNoEntry: false }) : undefined;
}

function leadsBack(root: string, folder: string): boolean {
  if (!folder || !fs.lstatSync(path.join(root, folder)).isSymbolicLink()) return false;
  const target = fs.realpathSync(path.join(root, folder));
  const parts = folder.split('/');
  return parts.some(
    (_, depth) => pathFrom(target, fs.realpathSync(path.join(root, ...parts.slice(0, depth)))) !== undefined,
  );
}

/** Node words it as "EACCES: permission denied, open '/a/long/path'". */
function inPlainWords<T>(action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new Error(causeOf(cause), { cause });
  }
}
