export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

/** Such as `a, b and 3 more`, for a message. Given their `count`, the first four names are enough. */
export function listed(names: string[], conjunction = 'and', count = names.length): string {
  const shown = count > 4 ? [...names.slice(0, 3), `${count - 3} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}` : shown.join('');
}

/** Such as `1 task` or `2 tasks`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Of Node's `ENOENT: no such file or directory, open 'x'`, the plain words, for a message that names the path itself. */
export function causeOf(error: unknown): string {
  // Node says EEXIST of a file that is where a folder is to be made.
  if (/^(EEXIST: .*, mkdir|ENOTDIR:) /s.test(messageOf(error))) return 'a part of the path is a file, not a folder';
  return messageOf(error)
    .replace(/^EISDIR: .*/s, 'it is a folder')
    .replace(/^E[A-Z]+: ([^,]+),.*/s, '$1');
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
