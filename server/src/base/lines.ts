import { lastIndexAtOrBefore } from './collections';

/** Line and column, from 1, of offsets into one text. */
export function lineIndex(text: string): (offset: number) => { line: number; column: number } {
  const starts = [0];
  const lines = text.includes('\r') ? text.replace(/\r(?!\n)/g, '\n') : text;
  for (let end = lines.indexOf('\n'); end >= 0; end = lines.indexOf('\n', end + 1)) starts.push(end + 1);
  return (offset) => {
    const index = Math.max(0, lastIndexAtOrBefore(starts, offset, Number));
    return { line: index + 1, column: offset - (starts[index] ?? 0) + 1 };
  };
}

/** As much of the line at an offset as a hint needs, however long the line is. */
export function lineAround(text: string, offset: number): string {
  const from = Math.max(0, offset - 1000);
  const start = from + text.slice(from, offset + 1).lastIndexOf('\n') + 1;
  return text.slice(start, offset + 1000).split('\n', 1)[0] ?? '';
}
