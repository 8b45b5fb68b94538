// Absolute paths, compared as the file system does: on Windows, `C:\DW` and `c:/dw` are one folder.
import path from 'node:path';
import { isAbove } from '../../server/src/base';

/** The same text for every spelling of a path. */
export function pathKey(file: string): string {
  return path.sep === '\\' ? file.replaceAll('\\', '/').toLowerCase() : file;
}

/** The path of `file` from `folder`, with forward slashes. Undefined if it lies outside. */
export function pathWithin(folder: string, file: string): string | undefined {
  const relative = pathBetween(folder, file);
  return isAbove(relative) || path.isAbsolute(relative) ? undefined : relative;
}

/** The same, with `../` if it lies outside. */
export function pathBetween(folder: string, file: string): string {
  return path.relative(folder, file).replaceAll(path.sep, '/');
}

export function isInside(folder: string, file: string): boolean {
  return pathWithin(folder, file) !== undefined;
}
