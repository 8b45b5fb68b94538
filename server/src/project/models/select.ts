// A model's SELECT becomes the body of a view, which takes neither the semicolon of `;WITH` nor a query hint.
import type { Span } from '../../base';
import { codeOnly } from '../../tsql';

const LEADING_SEMICOLON = /^\s*(?:(?:\{%[^}]*%\}|\{#[^}]*#\})\s*){0,9999};/;
/** With no brace, since a tag could mean something else where the hint is moved to. */
const FINAL_HINT = /^OPTION\s*\([^{};]*\)(?=[\s;]*(?:\bGO\s*)?$)/i;

/** The template with blanks for those two, which keep every offset. */
export function asViewBody(text: string, headerEnd: number, movesHint = true): string {
  const lead = LEADING_SEMICOLON.exec(codeOnly(text.slice(headerEnd)))?.[0];
  const body = lead ? blanked(text, { start: headerEnd + lead.length - 1, end: headerEnd + lead.length }) : text;
  const hint = movesHint && queryHint(text, headerEnd);
  return hint ? blanked(body, hint.span) : body;
}

/** The OPTION clause that ends a template. It goes to the statement that reads the view. */
export function queryHint(text: string, headerEnd: number): { text: string; span: Span } | undefined {
  if (!/\bOPTION\b/i.test(text)) return undefined;
  const code = codeOnly(text.slice(headerEnd));
  const at = [...code.matchAll(/(?<![\w@#$.["])OPTION\s*\(/gi)].at(-1)?.index;
  const clause = at === undefined ? undefined : FINAL_HINT.exec(code.slice(at))?.[0];
  if (at === undefined || !clause || !closesAtEnd(clause)) return undefined;
  const span = { start: headerEnd + at, end: headerEnd + at + clause.length };
  const written = text.slice(span.start, span.end);
  return /\{[{%#]|<</.test(written) ? undefined : { text: written, span };
}

function closesAtEnd(clause: string): boolean {
  let depth = 0;
  for (let at = 0; at < clause.length; at++) {
    if (clause[at] === '(') depth++;
    else if (clause[at] === ')' && --depth === 0) return at === clause.length - 1;
  }
  return false;
}

function blanked(text: string, { start, end }: Span): string {
  return text.slice(0, start) + text.slice(start, end).replace(/[^\r\n]/g, ' ') + text.slice(end);
}
