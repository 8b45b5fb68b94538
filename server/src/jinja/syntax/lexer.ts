import { fail, unfaithful } from '../problem';
import { skipSpace } from '../whitespace';

/** The names are those that nunjucks' Parser tests for. */
export type TokenType = 'symbol' | 'string' | 'int' | 'float' | 'operator' | 'tilde' | 'end' | 'error';

/** Offsets count in the text that the lexer was given. An `error` token's value is its message. */
export interface Token {
  type: TokenType;
  value: string;
  start: number;
  end: number;
  /** Where the token before it ends. */
  previousEnd: number;
  /** nunjucks copies a token's `lineno` into the node that it starts; ours holds the offset. */
  lineno: number;
}

const NAME = /[\p{XID_Start}_]\p{XID_Continue}*/uy;
const FLOAT = /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9]\d*(?:_\d+)*|0+(?:_0+)*/iy;
const OPERATOR = /\/\/|\*\*|[=!<>]=|[-+/*%[\](){}<>=.:|,;]/y;
const PATTERNS = [
  ['symbol', NAME],
  ['operator', OPERATOR],
  ['float', FLOAT],
  ['int', INTEGER],
] as const;
const CLOSERS = { '}}': /-?\}\}/y, '%}': /[-+]?%\}/y };

const ESCAPE = /\\(?:([0-7]{1,3})|x(\p{AHex}{2})|u(\p{AHex}{4})|U(\p{AHex}{8})|(.))/gsu;
const ESCAPED = new Map(
  Object.entries({
    '\n': '',
    '\\': '\\',
    "'": "'",
    '"': '"',
    a: '\x07',
    b: '\b',
    f: '\f',
    n: '\n',
    r: '\r',
    t: '\t',
    v: '\v',
  }),
);

/** The tokens of one tag, read on demand so that a tag that is never closed costs little. */
export class TagLexer {
  /** The names read so far. */
  readonly names: string[] = [];
  private openBrackets = 0;
  private cut?: Token;

  constructor(
    private readonly text: string,
    private offset: number,
    readonly closer: keyof typeof CLOSERS,
  ) {}

  /** Makes the tag end before a token that was read. */
  cutBefore({ previousEnd }: Token): Token {
    this.cut = { type: 'end', value: '', start: previousEnd, end: previousEnd, previousEnd, lineno: previousEnd };
    return this.cut;
  }

  nextToken(): Token {
    if (this.cut) return this.cut;
    const start = skipSpace(this.text, this.offset);
    const [type, value, length = value.length] = this.read(start);
    const token = { type, value, start, end: start + length, previousEnd: this.offset, lineno: start };
    this.offset = token.end;
    if (type === 'symbol') this.names.push(value);
    else if (type === 'operator' && '([{'.includes(value)) this.openBrackets++;
    else if (type === 'operator' && ')]}'.includes(value)) this.openBrackets--;
    return token;
  }

  private read(start: number): [type: TokenType, value: string, length?: number] {
    const character = this.text[start];
    if (character === undefined) return ['error', `This tag is never closed with '${this.closer}'.`, 0];
    // Inside brackets `}}` closes two dicts.
    const closer = this.openBrackets <= 0 && this.match(CLOSERS[this.closer], start);
    if (closer) return ['end', closer];
    if (character === '~') return ['tilde', character];
    if (character === "'" || character === '"') return this.readString(start, character);
    for (const [type, pattern] of PATTERNS) {
      const value = this.match(pattern, start);
      if (value) return [type, value];
    }
    const whole = String.fromCodePoint(this.text.codePointAt(start) ?? 0);
    return ['error', `The character '${whole}' has no meaning inside a Jinja tag.`, whole.length];
  }

  private readString(start: number, quote: string): [TokenType, string, number?] {
    for (let at = start + 1; at < this.text.length; at++) {
      if (this.text[at] === quote) return ['string', this.text.slice(start, at + 1)];
      if (this.text[at] === '\\') at++;
    }
    return ['error', 'This string is never closed.', 1];
  }

  private match(pattern: RegExp, start: number): string | undefined {
    pattern.lastIndex = start;
    return pattern.test(this.text) ? this.text.slice(start, pattern.lastIndex) : undefined;
  }
}

/** The value of a quoted string. As in Python, a backslash that starts no escape stays. */
export function stringValue(quoted: string): string {
  return quoted
    .slice(1, -1)
    .replace(ESCAPE, (whole, octal?: string, x?: string, u?: string, wide?: string, other = '') => {
      if (other === 'N') unfaithful('The escape \\N{…}');
      const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(x ?? u ?? wide ?? '', 16);
      if (/[xuU]/.test(other) || code > 0x10ffff) {
        fail('syntax', `The escape '${whole}' in this string is incomplete. Write '\\\\' for a backslash.`);
      }
      if (code >= 0xd800 && code <= 0xdfff) unfaithful(`The surrogate escape '${whole}'`);
      if (!other) return String.fromCodePoint(code);
      // Jinja escapes the text as ASCII first, so the backslash pairs up with that of the escape.
      return other > '\x7f' ? hexEscape(other) : (ESCAPED.get(other) ?? whole);
    });
}

/** A character as Python's `\xe9`, `\u20ac` or `\U0001f600`. */
export function hexEscape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${letter}${code.toString(16).padStart(width, '0')}`;
}
