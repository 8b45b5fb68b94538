import { spend } from '../budget';
import { LIMITS } from '../limits';
import { overLimit } from '../problem';
import type { Piece, Span } from '../types';

/** Text being rendered, with where each part of it came from. */
export class Output {
  text = '';
  readonly pieces: Piece[] = [];

  write(text: string, file: string, span: Span, verbatim = false): void {
    if (text === '') return;
    const output = { start: this.text.length, end: this.text.length + text.length };
    if (output.end > LIMITS.outputLength) overLimit('The rendered text', LIMITS.outputLength, 'characters');
    // A piece takes the memory of a few hundred characters.
    spend(4);
    this.text += text;
    this.pieces.push({ file, span, output, verbatim });
  }
}

/** The text that `run` writes. */
export function captured(run: (output: Output) => void): string {
  const output = new Output();
  run(output);
  return output.text;
}
