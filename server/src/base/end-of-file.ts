/** DOS editors and `copy a+b` end a file with Ctrl-Z, which is no part of its text. */
export function withoutEndMark(text: string): string {
  let end = text.trimEnd().length;
  if (text[end - 1] !== '\x1a') return text;
  while (text[end - 1] === '\x1a') end--;
  return text.slice(0, end);
}
