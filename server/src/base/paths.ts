// Paths from a pipeline's root, with forward slashes.

const UNTIDY_PATH = /[\\:]|(?:^|\/)\.{0,2}(?:\/|$)/;

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** '' for a path in the root. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** A path as typed in the manifest, as a path from the root; undefined if it leads outside. */
export function insidePath(path: string): string | undefined {
  if (!UNTIDY_PATH.test(path)) return path;
  const parts = path.split(/[\\/]/).filter((part) => part !== '' && part !== '.');
  return parts.includes('..') || /^([\\/]|[A-Za-z]:)/.test(path) ? undefined : parts.join('/');
}

/** Whether it leads out of the root. */
export function isAbove(path: string): boolean {
  return path.startsWith('../') || path === '..';
}

/** Whether `path` is `folder`, or lies in it. Each is as short as it can be, so `..` holds `a.sql` and not `../../b.sql`. */
export function isWithin(folder: string, path: string): boolean {
  if (/^(\.\.(\/|$))*$/.test(folder)) return !`${path}/`.startsWith(folder ? `${folder}/../` : '../');
  return path === folder || path.startsWith(`${folder}/`);
}
