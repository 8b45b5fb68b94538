import { once } from '../../base';
import { spend } from '../budget';
import { fail } from '../problem';
import { sliceText, textLength } from '../values/text';
import { strip } from '../whitespace';

interface WrapOptions {
  width: number;
  breaksLongWords: boolean;
  breaksOnHyphens: boolean;
}

const LETTER = String.raw`[\p{L}\p{Nl}\p{No}_]`;
const WORDY = String.raw`[\p{L}\p{N}_]`;
const BEFORE_DASH = String.raw`[\p{L}\p{N}_!"'&.,?]`;
const AT_BLANKS = /(?<=[\t-\r ])(?![\t-\r ])|(?<![\t-\r ])(?=[\t-\r ])/u;
/** After a hyphen inside a word, and on both sides of a dash of two or more hyphens between words. */
const HYPHEN_BREAKS = [
  `(?<=(?:${LETTER}|${LETTER}-)${LETTER}-)(?=${LETTER}-?${LETTER})`,
  `(?<=${BEFORE_DASH})(?=--+${WORDY})`,
  `(?=${WORDY})(?<=${BEFORE_DASH}--+)`,
];
const AT_HYPHENS = once(() => new RegExp([AT_BLANKS.source, ...HYPHEN_BREAKS].join('|'), 'u'));

/** The lines that Python's `textwrap.wrap` makes of one line. */
export function wrapLine(text: string, { width, breaksLongWords, breaksOnHyphens }: WrapOptions): string[] {
  if (width <= 0) fail('value', 'The width to wrap at must be above zero.');
  spend(text.length);
  const chunks = text.split(breaksOnHyphens ? AT_HYPHENS() : AT_BLANKS).reverse();
  const isBlank = (chunk: string | undefined) => chunk !== undefined && strip(chunk) === '';
  const lines: string[] = [];
  while (chunks.length > 0) {
    if (lines.length > 0 && isBlank(chunks.at(-1))) chunks.pop();
    const line: string[] = [];
    let room = width;
    for (let chunk = chunks.pop(); chunk !== undefined; chunk = chunks.pop()) {
      const length = textLength(chunk);
      if (length <= room || (length > width && !breaksLongWords && line.length === 0)) {
        line.push(chunk);
        room -= length;
        continue;
      }
      const head = length > width && breaksLongWords ? headOf(chunk, room, breaksOnHyphens) : undefined;
      if (head !== undefined) line.push(head);
      chunks.push(chunk.slice(head?.length));
      break;
    }
    if (isBlank(line.at(-1))) line.pop();
    if (line.length > 0) lines.push(line.join(''));
  }
  return lines;
}

/** As much of a word that is longer than a line as fits, up to a hyphen if there is one. */
function headOf(word: string, room: number, breaksOnHyphens: boolean): string {
  const fitting = sliceText(word, 0, room);
  const toHyphen = fitting.slice(0, fitting.lastIndexOf('-') + 1);
  return breaksOnHyphens && /[^-]/.test(toHyphen) ? toHyphen : fitting;
}
