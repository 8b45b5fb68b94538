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
