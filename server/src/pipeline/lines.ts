import { lastIndexAtOrBefore } from '../jinja';

/** Line and column, from 1, of offsets into one text. */
export function lineIndex(text: string): (offset: number) => { line: number; column: number } {
  const starts = [0];
  const lineBreak = /\r\n?|\n/g;
  while (lineBreak.test(text)) starts.push(lineBreak.lastIndex);
  return (offset) => {
    const index = Math.max(
      0,
      lastIndexAtOrBefore(starts, offset, (start) => start),
    );
    return { line: index + 1, column: offset - (starts[index] ?? 0) + 1 };
  };
}

/** As much of the line at an offset as a hint needs, however long the line is. */
export function lineAround(text: string, offset: number): string {
  const from = Math.max(0, offset - 1000);
  const start = from + text.slice(from, offset + 1).lastIndexOf('\n') + 1;
  return text.slice(start, offset + 1000).split('\n', 1)[0] ?? '';
}
