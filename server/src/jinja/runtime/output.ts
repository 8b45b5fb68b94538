import type { Span } from '../../base';
import { allowLength, spend } from '../budget';
import { LIMITS } from '../limits';
import { overLimit } from '../problem';
import type { Piece } from '../types';

/** Text being rendered, with where each part of it came from. */
export class Output {
  readonly pieces: Piece[] = [];
  private readonly texts: string[] = [];
  private length = 0;

  /** Joined, not added up: what reads it next does so by the character, which is faster in a flat string. */
  get text(): string {
    return this.texts.join('');
  }

  write(text: string, file: string, span: Span, verbatim = false): void {
    if (text === '') return;
    const output = { start: this.length, end: this.length + text.length };
    if (output.end > LIMITS.outputLength) overLimit('The rendered text', LIMITS.outputLength, 'characters');
    // A piece takes the memory of a few hundred characters.
    spend(4);
    this.length = output.end;
    this.texts.push(text);
    this.pieces.push({ file, span, output, verbatim });
  }
}

/** The text that `run` writes. */
export function captured(run: (output: Output) => void): string {
  const output = new Output();
  run(output);
  const { text } = output;
  allowLength(text.length);
  return text;
}
