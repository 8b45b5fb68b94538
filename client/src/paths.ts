// Absolute paths, compared as the file system does: on Windows, `C:\DW` and `c:/dw` are one folder.
import path from 'node:path';

/** The same text for every spelling of a path. */
export function pathKey(file: string): string {
  return path.sep === '\\' ? file.replaceAll('\\', '/').toLowerCase() : file;
}

/** The path of `file` from `folder`, with forward slashes. Undefined if it lies outside. */
export function pathWithin(folder: string, file: string): string | undefined {
  const relative = path.relative(folder, file);
  const parts = relative.split(path.sep);
  return parts[0] === '..' || path.isAbsolute(relative) ? undefined : parts.join('/');
}

export function isInside(folder: string, file: string): boolean {
  return pathWithin(folder, file) !== undefined;
}
