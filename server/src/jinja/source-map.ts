import type { Piece } from './types';

/** Where the output at `outputOffset` came from: the same character in verbatim text, else the start of its tag. */
export function sourceOf(pieces: readonly Piece[], outputOffset: number): { file: string; offset: number } | undefined {
  const piece = pieces[lastIndexAtOrBefore(pieces, outputOffset, ({ output }) => output.start)];
  if (!piece || outputOffset > piece.output.end) return undefined;
  return { file: piece.file, offset: piece.span.start + (piece.verbatim ? outputOffset - piece.output.start : 0) };
}

/** Binary search in items sorted by `startOf`; -1 when all start later. */
export function lastIndexAtOrBefore<T>(items: readonly T[], offset: number, startOf: (item: T) => number): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (startOf(items[middle] as T) <= offset) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
