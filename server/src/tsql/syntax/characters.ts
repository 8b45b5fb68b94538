// A batch's text as numbers, and the type of each character.

// A special mark may start a longer token or a comment, or bears on parentheses.
export const BLANK = 0;
export const PLAIN_MARK = 1;
const SPECIAL_MARK = 2;
export const DIGIT = 3;
/** What a word can start with: a letter of any alphabet, `_`, `@`, `#` or `$`. */
export const LETTER = 4;

const WIDE_BLANKS =
  '\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b\u2028\u2029\u202f\u205f\u3000\ufeff';

/** By character code. */
export const TYPES = new Uint8Array(0x10000).fill(LETTER);
for (let code = 0; code < 128; code++) TYPES[code] = typeOfAscii(String.fromCharCode(code));
for (const blank of WIDE_BLANKS) TYPES[blank.charCodeAt(0)] = BLANK;

function typeOfAscii(character: string): number {
  if (character <= ' ') return BLANK;
  if (/\d/.test(character)) return DIGIT;
  if (/[\w@#$]/.test(character)) return LETTER;
  return `();'["-/:!`.includes(character) ? SPECIAL_MARK : PLAIN_MARK;
}

const sharedCodes = new Uint16Array(0x10000);
const sharedBytes = Buffer.from(sharedCodes.buffer);

/** The character codes, and two zeros after them. V8 reads these far faster than a string. They are good until the next call. */
export function codesOf(text: string): Uint16Array {
  const fits = text.length + 2 <= sharedCodes.length;
  const codes = fits ? sharedCodes : new Uint16Array(text.length + 2);
  (fits ? sharedBytes : Buffer.from(codes.buffer)).write(text, 'utf16le');
  codes[text.length] = 0;
  codes[text.length + 1] = 0;
  return codes;
}
