import { once } from '../../base';
import { fail, unfaithful } from '../problem';
import { hexEscape } from '../values/text';
import { skipSpace } from '../whitespace';
import type { SourceText } from './source';

/** The names are those that nunjucks' Parser tests for. */
type TokenType = 'symbol' | 'string' | 'int' | 'float' | 'operator' | 'tilde' | 'end' | 'error';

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

/** Made when needed, since V8 takes a millisecond to look up the Unicode tables. */
const NAME = once(() => /[\p{XID_Start}_]\p{XID_Continue}*/uy);
// A group that repeats without bound can overflow the stack, and these bounds are past the limit on digits.
const FLOAT =
  /(?<!\.)\d+(?:_\d+){0,9999}(?:(?:\.\d+(?:_\d+){0,9999})?e[+-]?\d+(?:_\d+){0,9999}|\.\d+(?:_\d+){0,9999})/iy;
const INTEGER =
  /0b(?:_?[01]){1,9999}|0o(?:_?[0-7]){1,9999}|0x(?:_?[\da-f]){1,9999}|[1-9]\d*(?:_\d+){0,9999}|0+(?:_0+){0,9999}/iy;
const OPERATORS = '-+/*%[](){}<>=.:|,;';
const LONG_OPERATORS = new Map(['//', '**', '==', '!=', '<=', '>='].map((operator) => [operator[0], operator]));

const ESCAPE = /\\(?:([0-7]{1,3})|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))/gsu;
const ESCAPED = new Map(Object.entries({ '\n': '', a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }));

/** The tokens of one tag, read on demand so that a tag that is never closed costs little. */
export class TagLexer {
  /** The names read so far. */
  readonly names: string[] = [];
  private openBrackets = 0;
  private cut: Token | undefined = undefined;

  constructor(
    private readonly text: string,
    private offset: number,
    readonly closer: '}}' | '%}',
    private readonly source: SourceText,
  ) {}

  /** Makes the tag end before a token that was read. */
  cutBefore({ previousEnd }: Token): Token {
    this.cut = { type: 'end', value: '', start: previousEnd, end: previousEnd, previousEnd, lineno: previousEnd };
    return this.cut;
  }

  nextToken(): Token {
    if (this.cut) return this.cut;
    const token = this.read(skipSpace(this.text, this.offset));
    // What follows a broken tag is read again, so length counts too.
    this.source.countParts(1 + ((token.end - this.offset) >> 6));
    this.offset = token.end;
    return token;
  }

  private read(start: number): Token {
    const { text, closer } = this;
    if (start >= text.length) return this.token('error', `This tag is never closed with '${closer}'.`, start, start);
    const code = text.charCodeAt(start);
    if (isDigit(code)) return this.readNumber(start);
    if (isAsciiLetter(code) || code > 127) return this.readName(start);
    const character = text.charAt(start);
    if (character === "'" || character === '"') return this.readString(start, character);
    if (character === '~') return this.token('tilde', character, start);
    // Inside brackets `}}` closes two dicts.
    if (this.openBrackets <= 0) {
      if (text.startsWith(closer, start)) return this.token('end', closer, start);
      const isSign = character === '-' || (character === '+' && closer === '%}');
      if (isSign && text.startsWith(closer, start + 1)) return this.token('end', character + closer, start);
    }
    return this.readOperator(start, character);
  }

  private readName(start: number): Token {
    const { text } = this;
    let end = start;
    let code = text.charCodeAt(end);
    while (isAsciiLetter(code) || isDigit(code)) code = ++end < text.length ? text.charCodeAt(end) : 0;
    const name = code > 127 ? this.match(NAME(), start) : text.slice(start, end);
    if (!name) return this.meaningless(start);
    this.names.push(name);
    return this.token('symbol', name, start);
  }

  private readNumber(start: number): Token {
    const float = this.match(FLOAT, start);
    return float ? this.token('float', float, start) : this.token('int', this.match(INTEGER, start), start);
  }

  private readString(start: number, quote: string): Token {
    const { text } = this;
    for (let at = start + 1; at < text.length; at++) {
      if (text[at] === quote) return this.token('string', text.slice(start, at + 1), start);
      if (text[at] === '\\') at++;
    }
    return this.token('error', 'This string is never closed.', start, start + 1);
  }

  private readOperator(start: number, character: string): Token {
    const long = LONG_OPERATORS.get(character);
    if (long && this.text.startsWith(long, start)) return this.token('operator', long, start);
    if (!OPERATORS.includes(character)) return this.meaningless(start);
    if (character === '(' || character === '[' || character === '{') this.openBrackets++;
    else if (character === ')' || character === ']' || character === '}') this.openBrackets--;
    return this.token('operator', character, start);
  }

  private meaningless(start: number): Token {
    const whole = String.fromCodePoint(this.text.codePointAt(start) ?? 0);
    const message = `The character '${whole}' has no meaning inside a Jinja tag.`;
    return this.token('error', message, start, start + whole.length);
  }

  private token(type: TokenType, value: string, start: number, end = start + value.length): Token {
    return { type, value, start, end, previousEnd: this.offset, lineno: start };
  }

  private match(pattern: RegExp, start: number): string {
    pattern.lastIndex = start;
    return pattern.test(this.text) ? this.text.slice(start, pattern.lastIndex) : '';
  }
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

/** Or `_`. */
function isAsciiLetter(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === 95;
}

/** The value of a quoted string. As in Python, a backslash that starts no escape stays. */
export function stringValue(quoted: string): string {
  const inside = quoted.slice(1, -1);
  if (!inside.includes('\\')) return inside;
  return inside.replace(ESCAPE, (whole, octal?: string, x?: string, u?: string, wide?: string, other = '') => {
    if (other === 'N') unfaithful('The escape \\N{…}');
    const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(x ?? u ?? wide ?? '', 16);
    if (/[xuU]/.test(other) || code > 0x10ffff) {
      fail('syntax', `The escape '${whole}' in this string is incomplete. Write '\\\\' for a backslash.`);
    }
    if (code >= 0xd800 && code <= 0xdfff) unfaithful(`The surrogate escape '${whole}'`);
    if (!other) return String.fromCodePoint(code);
    if (/['"\\]/.test(other)) return other;
    // Jinja escapes the text as ASCII first, so the backslash pairs up with that of the escape.
    return other > '\x7f' ? hexEscape(other) : (ESCAPED.get(other) ?? whole);
  });
}
