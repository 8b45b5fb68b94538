// Text that is pasted from a web page or a chat has no-break spaces, which YAML takes for letters.
import { CST, Lexer } from 'yaml';

const ODD_SPACES = /[\u00a0\u2000-\u200b\u202f\u205f\u2060\u3000\ufeff]/g;
/** In a value with no quotes: the blanks between two words. */
const INSIDE = /(?<=\S)[ \t]+(?=\S)/g;
const MARKS = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);

/**
 * The same text at the same offsets, with a plain space for each of those that indents or separates. Inside a value
 * they are the user's text, and stay.
 */
export function withPlainSpaces(source: string): string {
  const plain = source.replace(ODD_SPACES, ' ');
  if (plain === source) return source;
  const parts: string[] = [];
  let offset = 0;
  let before = '';
  let isBlock = false;
  for (const lexeme of new Lexer().lex(plain)) {
    const isValue = before === CST.SCALAR;
    before = lexeme;
    if (MARKS.has(lexeme) && !isValue) continue;
    const typed = source.slice(offset, offset + lexeme.length);
    offset += lexeme.length;
    if (isValue && isBlock) parts.push(blockText(lexeme, typed));
    else if (isValue) parts.push(lexeme.replace(INSIDE, (blanks, at: number) => typed.slice(at, at + blanks.length)));
    else parts.push(/^["']/.test(lexeme) ? typed : lexeme);
    if (isValue) isBlock = false;
    else if (CST.tokenType(lexeme) === 'block-scalar-header') isBlock = true;
  }
  return parts.join('');
}

/** Only the indentation that all its lines share is YAML's. */
function blockText(plain: string, typed: string): string {
  const indent = /^( *)\S/m.exec(plain)?.[1]?.length ?? plain.length;
  return typed.replace(
    /[^\n]+/g,
    (line, at: number) => plain.slice(at, at + Math.min(indent, line.length)) + line.slice(indent),
  );
}
