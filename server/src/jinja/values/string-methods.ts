import { allowSize, joinTexts, lazily, repeatText, spend } from '../budget';
import { fail, unfaithful } from '../problem';
import { SPACE, skipSpace, skipSpaceBack } from '../whitespace';
import { Dict } from './collections';
import { braceFormat, type Sandbox } from './format-braces';
import type { Definitions } from './members';
import { sliceBounds } from './operators';
import { iterate, toText, tryItem, wrongType } from './protocols';
import { characterOf, codePoints, sliceText, splitLines, substitute, textLength } from './text';
import { asInteger, asText, Tuple, type Value } from './value';

type Side = 'left' | 'right' | 'both';

/** Letters whose title case is not their upper case. */
const SPECIAL_TITLE_CASE = /[\u01c4-\u01cc\u01f1-\u01f3\u10d0-\u10ff\u1f80-\u1fff]/;
const WORD = new RegExp(`[^${SPACE}]+`, 'g');

const TESTS: Definitions<string> = {
  'isalnum()': ['Whether it is all letters and digits.', (self) => isAll(self, /[^\p{L}\p{N}]/u)],
  'isalpha()': ['Whether it is all letters.', (self) => isAll(self, /\P{L}/u)],
  'isascii()': ['Whether it is all ASCII.', (self) => !/\P{ASCII}/u.test(self)],
  'isdecimal()': ['Whether it is all decimal digits.', (self) => isAll(self, /\P{Nd}/u)],
  'isdigit()': ['Whether it is all digits.', (self) => isDigits(self, /\p{No}/u)],
  'isnumeric()': ['Whether it is all numerals.', (self) => isAll(self, /\P{N}/u) || isDigits(self, /\p{sc=Han}/u)],
  'isidentifier()': ['Whether it is a Python name.', (self) => /^[\p{XIDS}_]/u.test(self) && !/\P{XIDC}/u.test(self)],
  'islower()': ['Whether it has letters, and all are lower case.', (self) => isLower(self)],
  'isupper()': ['Whether it has letters, and all are upper case.', (self) => isUpper(self)],
  'isprintable()': ['Whether it has no control characters.', (self) => !/(?! )[\p{C}\p{Z}]/u.test(self)],
  'isspace()': ['Whether it is all whitespace.', (self) => self !== '' && skipSpace(self, 0) === self.length],
  'istitle()': [
    'Whether each word starts with its only capital.',
    (self) => /\p{Cased}/u.test(self) && !/\p{Cased}[\p{Uppercase}\p{Lt}]|(?<!\p{Cased})\p{Lowercase}/u.test(self),
  ],
};

const SEARCHES: Definitions<string> = {
  'startswith(prefix, start=None, end=None, /)': [
    'Whether it starts with the prefix, or with one of a tuple of them.',
    (self, prefix, start, end) => affixes(prefix).some((it) => between(self, start, end)?.text.startsWith(it)),
  ],
  'endswith(suffix, start=None, end=None, /)': [
    'Whether it ends with the suffix, or with one of a tuple of them.',
    (self, suffix, start, end) => affixes(suffix).some((it) => between(self, start, end)?.text.endsWith(it)),
  ],
  'find(sub: str, start=None, end=None, /)': ['Where the text first occurs, or -1.', finder('indexOf', false)],
  'rfind(sub: str, start=None, end=None, /)': ['Where the text last occurs, or -1.', finder('lastIndexOf', false)],
  'index(sub: str, start=None, end=None, /)': ['Where the text first occurs; it must.', finder('indexOf', true)],
  'rindex(sub: str, start=None, end=None, /)': ['Where the text last occurs; it must.', finder('lastIndexOf', true)],
  'count(sub: str, start=None, end=None, /)': [
    'How often the text occurs.',
    (self, sub: string, start, end) => {
      const text = between(self, start, end)?.text;
      if (text === undefined) return 0n;
      return BigInt(sub === '' ? textLength(text) + 1 : split(text, sub, -1).length - 1);
    },
  ],
};

export function stringMethods(sandbox: Sandbox): Definitions<string> {
  return {
    'upper()': ['In upper case.', (self) => self.toUpperCase()],
    'lower()': ['In lower case.', (self) => self.toLowerCase()],
    'capitalize()': ['With the first character in upper case and the rest in lower.', (self) => capitalize(self)],
    'title()': ['With each word capitalized.', (self) => substitute(self, /\p{Cased}+/gu, capitalize)],
    'swapcase()': ['With upper and lower case exchanged.', (self) => swapCase(self)],
    'casefold()': [
      'In lower case, for comparing.',
      (self) =>
        /(?![\0-\xb4\xb6-\u0148\u014a-\u017e\u0400-\u052f])\p{Cased}/u.test(self)
          ? unfaithful('str.casefold of such letters')
          : self.toLowerCase().replaceAll('ß', 'ss'),
    ],
    'strip(chars: str = None, /)': ['Without whitespace, or those characters, at either end.', stripper('both')],
    'lstrip(chars: str = None, /)': ['Without whitespace, or those characters, at the start.', stripper('left')],
    'rstrip(chars: str = None, /)': ['Without whitespace, or those characters, at the end.', stripper('right')],
    'removeprefix(prefix: str, /)': [
      'Without that start.',
      (self, prefix: string) => (self.startsWith(prefix) ? self.slice(prefix.length) : self),
    ],
    'removesuffix(suffix: str, /)': [
      'Without that end.',
      (self, suffix: string) => (self.endsWith(suffix) ? self.slice(0, self.length - suffix.length) : self),
    ],
    'replace(old: str, new: str, count: int = -1, /)': ['With each occurrence of a text replaced.', replace],
    'split(sep: str = None, maxsplit: int = -1)': ['The parts between separators, or between whitespace.', split],
    'rsplit(sep: str = None, maxsplit: int = -1)': [
      'Like split, but counting from the end.',
      (self, separator: string | null, most: number) =>
        split(reverseText(self), separator && reverseText(separator), most)
          .map(reverseText)
          .reverse(),
    ],
    'splitlines(keepends: int = False)': ['The lines.', (self, keepEnds: number) => splitLines(self, keepEnds !== 0)],
    'partition(sep: str, /)': [
      'What is before the first separator, the separator, and the rest.',
      (self, separator: string) => partition(self, separator, self.indexOf(separator)) ?? new Tuple([self, '', '']),
    ],
    'rpartition(sep: str, /)': [
      'What is before the last separator, the separator, and the rest.',
      (self, separator: string) => partition(self, separator, self.lastIndexOf(separator)) ?? new Tuple(['', '', self]),
    ],
    'join(items, /)': [
      'The strings, with this one between them.',
      (self, items) =>
        joinTexts(
          lazily(iterate(items), (item) => toText(item, 'each item of join()')),
          self,
        ),
    ],
    'format(*args, **kwargs)': [
      'With each {} replaced by an argument.',
      (self, args: Value[], kwargs: Dict) => braceFormat(self, args, kwargs, sandbox),
    ],
    'format_map(mapping, /)': [
      'With each {name} replaced by its value in a dict.',
      (self, mapping) =>
        braceFormat(self, [], mapping instanceof Dict ? mapping : unfaithful('format_map with no dict'), sandbox),
    ],
    'zfill(width: int, /)': [
      'Padded with zeros on the left.',
      (self, width: number) => self.replace(/^[+-]?/, (sign) => sign + repeatText('0', width - textLength(self))),
    ],
    "ljust(width: int, fillchar: str = ' ', /)": [
      'Padded on the right.',
      (self, width: number, fill: string) => self + padding(fill, width - textLength(self)),
    ],
    "rjust(width: int, fillchar: str = ' ', /)": [
      'Padded on the left.',
      (self, width: number, fill: string) => padding(fill, width - textLength(self)) + self,
    ],
    "center(width: int, fillchar: str = ' ', /)": ['Padded on both sides.', center],
    'expandtabs(tabsize: int = 8)': ['With spaces for tabs.', expandTabs],
    "maketrans(x, y: str = None, z: str = '', /)": [
      'A table for translate: x to y and z removed, or from a dict.',
      translationTable,
    ],
    'translate(table, /)': ['With characters replaced as a table from maketrans says.', translate],
    ...SEARCHES,
    ...TESTS,
  };
}

export function capitalize(text: string): string {
  const [first = ''] = text;
  const upper = first.toUpperCase();
  if (first === 'ß') return `Ss${text.slice(1).toLowerCase()}`;
  if (upper.length > first.length || SPECIAL_TITLE_CASE.test(first)) unfaithful(`The title case of '${first}'`);
  return upper + text.toLowerCase().slice(first.toLowerCase().length);
}

export function center(text: string, width: number, fill: string): string {
  const missing = Math.max(0, width - textLength(text));
  const left = Math.floor(missing / 2) + (missing & width & 1);
  return padding(fill, left) + text + padding(fill, missing - left);
}

export function replace(text: string, old: string, replacement: string, count: number): string {
  if (old !== '') return joinTexts(split(text, old, count), replacement);
  let done = 0;
  return substitute(text, /(?:)/gu, () => (count < 0 || done++ < count ? replacement : ''));
}

export function split(text: string, separator: string | null, most: number): string[] {
  if (separator === '') fail('value', "The separator can't be empty.");
  const parts: string[] = [];
  if (separator === null) {
    for (const { 0: word, index } of text.matchAll(WORD)) {
      if (parts.length === most) return [...parts, text.slice(index)];
      allowSize(parts.push(word));
      spend();
    }
    return parts;
  }
  let done = 0;
  for (let at = text.indexOf(separator); at !== -1 && parts.length !== most; at = text.indexOf(separator, done)) {
    allowSize(parts.push(text.slice(done, at)));
    spend();
    done = at + separator.length;
  }
  return [...parts, text.slice(done)];
}

export function stripper(side: Side): (text: string, characters: string | null) => string {
  return (text, characters) => {
    if (characters === null) {
      const start = side === 'right' ? 0 : skipSpace(text, 0);
      return text.slice(start, side === 'left' ? undefined : skipSpaceBack(text, start, text.length));
    }
    const unwanted = new Set(codePoints(characters));
    const points = codePoints(text);
    let [start, end] = [0, points.length];
    while (side !== 'right' && unwanted.has(points[start] ?? '')) start++;
    while (side !== 'left' && end > start && unwanted.has(points[end - 1] ?? '')) end--;
    return sliceText(text, start, end);
  };
}

function reverseText(text: string): string {
  spend(text.length);
  return [...text].reverse().join('');
}

export function isLower(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

export function isUpper(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}

function isAll(text: string, other: RegExp): boolean {
  return text !== '' && !other.test(text);
}

/** JavaScript doesn't know which of the `doubtful` characters Python counts. */
function isDigits(text: string, doubtful: RegExp): boolean {
  return doubtful.test(text) ? unfaithful('Telling whether this character is a digit') : isAll(text, /\P{Nd}/u);
}

function swapCase(text: string): string {
  if (text.includes('Σ')) unfaithful('str.swapcase of a sigma');
  return substitute(text, /(\p{Uppercase}+)|\p{Lowercase}+/gu, (run, upper) =>
    upper ? run.toLowerCase() : run.toUpperCase(),
  );
}

function padding(fill: string, count: number): string {
  return textLength(fill) === 1 ? repeatText(fill, count) : fail('type', 'The fill must be exactly one character.');
}

function partition(text: string, separator: string, at: number): Tuple | undefined {
  if (separator === '') fail('value', "The separator can't be empty.");
  return at === -1 ? undefined : new Tuple([text.slice(0, at), separator, text.slice(at + separator.length)]);
}

function affixes(value: Value): string[] {
  return (value instanceof Tuple ? value.items : [value]).map(
    (affix) => asText(affix) ?? wrongType(affix, 'the start or end to look for', 'a str or a tuple of them'),
  );
}

/** Undefined when the start is past the end, where not even an empty string is found. */
function between(text: string, start: Value, end: Value): { text: string; offset: number } | undefined {
  const [first, last] = sliceBounds(textLength(text), start, end, null);
  return first > last || (asInteger(start) ?? 0) > last
    ? undefined
    : { text: sliceText(text, first, last), offset: first };
}

function finder(method: 'indexOf' | 'lastIndexOf', mustOccur: boolean) {
  return (text: string, sub: string, start: Value, end: Value): bigint => {
    const part = between(text, start, end);
    const at = part?.text[method](sub) ?? -1;
    if (part && at !== -1) return BigInt(part.offset + textLength(part.text.slice(0, at)));
    return mustOccur ? fail('value', `The string doesn't contain '${sub}'.`) : -1n;
  };
}

function expandTabs(text: string, size: number): string {
  let column = 0;
  return substitute(text, /[^\t\r\n]+|./gs, (run) => {
    const expanded = run === '\t' ? repeatText(' ', size > 0 ? size - (column % size) : 0) : run;
    column = run === '\r' || run === '\n' ? 0 : column + textLength(expanded);
    return expanded;
  });
}

function translationTable(_: string, source: Value, to: string | null, removed: string): Dict {
  const codes = (text: string) => Array.from(codePoints(text), (character) => BigInt(character.codePointAt(0) ?? 0));
  if (to === null) {
    if (!(source instanceof Dict)) wrongType(source, 'the only argument of maketrans()', 'a dict');
    const codeOf = (key: Value) => {
      const [code, extra] = typeof key === 'bigint' ? [key] : codes(toText(key, 'a key of maketrans()'));
      return code === undefined || extra !== undefined ? fail('value', 'A key of maketrans() is one character.') : code;
    };
    return new Dict(lazily(source.entries(), ([key, target]) => [codeOf(key), target]));
  }
  const from = toText(source, "'x' of maketrans()");
  const targets = codes(to);
  if (textLength(from) !== targets.length) fail('value', 'The first two strings of maketrans() must be equally long.');
  const table = new Dict(codes(from).map((code, at) => [code, targets[at] ?? null]));
  for (const code of codes(removed)) table.set(code, null);
  return table;
}

function translate(text: string, table: Value): string {
  if (!(table instanceof Dict)) unfaithful('str.translate with no dict');
  return substitute(text, /./gsu, (character) => {
    const target = tryItem(table, BigInt(character.codePointAt(0) ?? 0));
    if (target === undefined || target === null) return target === null ? '' : character;
    return typeof target === 'bigint' ? characterOf(target) : toText(target, 'a value of the table');
  });
}
