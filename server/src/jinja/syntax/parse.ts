import type { Span } from '../../base';
import { LIMITS } from '../limits';
import { asProblem, overLimitMessage, type Problem } from '../problem';
import type { Template } from '../tree';
import { SPACE, skipSpace, skipSpaceBack } from '../whitespace';
import { AliasReader } from './aliases';
import { BlockBuilder } from './blocks';
import { TagLexer } from './lexer';
import { SourceText, TOO_MANY_PARTS } from './source';
import { BLOCK_TAGS, bodyAfter, type Tag, TagParser } from './tag-parser';

export interface ParseOptions {
  /** Text before this offset contributes only its line breaks. */
  headerEnd?: number;
  /** The whole text is data. */
  plain?: boolean;
  /** false: `<< a >>` is text, as it is to Airflow. */
  aliases?: boolean;
  /** In plain text: where line breaks stay as they are, in order. */
  asSaved?: Span[];
  /** Tags that open after this offset are not read, for whoever needs only the first ones. */
  lastTagAt?: number;
}

const UNCLOSED_COMMENT = "'{#' starts a Jinja comment, even in a SQL string, and no '#}' closes it.";
const DELIMITER = /\{[{%]|[}%]\}/g;
const RAW = new RegExp(`[${SPACE}]*raw[${SPACE}]*-?%\\}`, 'y');
const END_RAW = new RegExp(`\\{%[-+]?[${SPACE}]*endraw[${SPACE}]*[-+]?%\\}`, 'g');

/** Never throws: what is wrong is in `problems`, and the rest of the tree is kept. */
export function parseTemplate(
  text: string,
  { headerEnd = 0, plain = false, aliases = true, asSaved = [], lastTagAt = Infinity }: ParseOptions = {},
): Template {
  const template = { ...emptyTemplate(text, headerEnd, plain), asSaved };
  try {
    const source = new SourceText(text, headerEnd, asSaved);
    if (plain) source.addText(template.body, 0, source.text.length);
    else new TemplateReader(source, template, aliases).read(lastTagAt);
  } catch (thrown) {
    if (thrown !== TOO_MANY_PARTS) throw thrown;
    const parts = 'parts (stretches of text, and words and signs in tags)';
    const message = overLimitMessage('This template', LIMITS.templateParts, parts);
    const span = { start: 0, end: 1 };
    return { ...emptyTemplate(text, headerEnd, plain), problems: [{ kind: 'limit', span, message }] };
  }
  if (template.problems.length > 1) template.problems.sort((a, b) => a.span.start - b.span.start);
  return template;
}

function emptyTemplate(text: string, headerEnd: number, plain: boolean): Template {
  return {
    text,
    headerEnd,
    plain,
    asSaved: [],
    body: [],
    blocks: [],
    loads: [],
    repeated: [],
    problems: [],
    brokenTags: [],
    aliases: [],
    nearMisses: [],
    comments: [],
  };
}

/** Splits a file into text, comments, raw blocks and tags. Each `read` method returns where to go on. */
class TemplateReader {
  private readonly text: string;
  private readonly blocks: BlockBuilder;
  private readonly aliases: Pick<AliasReader, 'addText'>;

  constructor(
    private readonly source: SourceText,
    private readonly template: Template,
    hasAliases: boolean,
  ) {
    this.text = source.text;
    this.blocks = new BlockBuilder(template);
    this.aliases = hasAliases ? new AliasReader(source, template) : source;
  }

  read(lastTagAt: number): void {
    const { text, blocks } = this;
    let lastCommentEnd: number | undefined;
    let offset = 0;
    for (let start = nextOpener(text, 0); start >= 0; start = nextOpener(text, offset)) {
      // The text that is read lacks the header and any CR, so its offsets are never the greater.
      if (start > lastTagAt) break;
      if (this.template.problems.length >= LIMITS.mistakes) {
        this.giveUp(offset, start);
        return;
      }
      const inside = start + (text[start + 2] === '-' || text[start + 2] === '+' ? 3 : 2);
      this.aliases.addText(blocks.statements, offset, this.endOfTextBefore(offset, start));
      const raw = text[start + 1] === '%' && this.find(RAW, inside);
      if (raw) offset = this.readRaw(start, raw.end);
      else if (text[start + 1] !== '#') offset = this.readTag(start, inside);
      else {
        this.source.countParts(1);
        lastCommentEnd ??= text.lastIndexOf('#}');
        if (lastCommentEnd < inside) this.reportUnclosed(start, inside, UNCLOSED_COMMENT);
        offset = lastCommentEnd < inside ? inside : this.readComment(start, inside);
      }
    }
    this.aliases.addText(blocks.statements, offset, text.length);
    blocks.abandon(0, this.template.text.length);
  }

  /** Takes the rest for text. Whether it closes the open blocks is not known, so they are not reported. */
  private giveUp(offset: number, tagStart: number): void {
    const { blocks, source, template } = this;
    const { length } = template.problems;
    source.addText(blocks.statements, offset, this.text.length);
    blocks.abandon(0, template.text.length);
    template.problems.length = length;
    const message = `This template has reached the limit of ${LIMITS.mistakes.toLocaleString('en')} syntax errors, so its tags from here on are not read.`;
    template.problems.push({ kind: 'limit', span: source.span(tagStart, tagStart + 2), message });
  }

  private readComment(start: number, inside: number): number {
    const end = this.text.indexOf('#}', inside) + 2;
    this.template.comments.push(this.source.span(start, end));
    return end - 2 > inside ? this.startOfTextAfter(end) : end;
  }

  private readRaw(start: number, tagEnd: number): number {
    const inside = this.startOfTextAfter(tagEnd);
    const closing = this.find(END_RAW, inside);
    const end = closing ? this.endOfTextBefore(inside, closing.start) : this.text.length;
    this.source.addText(this.blocks.statements, inside, end);
    if (closing) return this.startOfTextAfter(closing.end);
    if (inside < end) this.reportUnclosed(start, tagEnd, "This 'raw' is never closed with {% endraw %}.");
    return end;
  }

  private readTag(start: number, inside: number): number {
    const isOutput = this.text[start + 1] === '{';
    const lexer = new TagLexer(this.text, inside, isOutput ? '}}' : '%}', this.source);
    const parser = new TagParser(lexer, this.source);
    const first = parser.peekToken();
    const name = isOutput || first.type !== 'symbol' ? '' : first.value;
    const span = this.source.span(start, inside);
    try {
      const tag = parser.parseTag(span);
      const { end } = parser.peekToken();
      span.end = this.source.endOf(end);
      this.blocks.add(name, tag, span);
      return this.startOfTextAfter(end);
    } catch (thrown) {
      const problem = asProblem(thrown);
      const end = this.endOfBrokenTag(inside, parser.peekToken().start);
      span.end = this.source.endOf(end);
      this.reportBroken(problem, span, lexer.closer);
      this.template.brokenTags.push(span);
      const isAssignment = name === 'set' && this.text.slice(start, end).includes('=');
      const salvaged = this.salvage(new TagLexer(this.text.slice(0, end), inside, lexer.closer, this.source), span);
      const fits = salvaged && !(isAssignment && salvaged.role === 'open');
      this.blocks.add(name, fits ? salvaged : standIn(isAssignment ? '' : name, span, name ? lexer.names : []), span);
      return end;
    }
  }

  /** What a half-typed tag says so far. */
  private salvage(lexer: TagLexer, span: Span): Tag | undefined {
    try {
      return new TagParser(lexer, this.source, true).parseTag(span);
    } catch (thrown) {
      asProblem(thrown);
      return undefined;
    }
  }

  /** At the next closing delimiter; or, when another tag opens first, at the end of the line. */
  private endOfBrokenTag(inside: number, failedAt: number): number {
    const from = this.text.slice(inside, failedAt).includes('\n') ? inside : Math.max(inside, failedAt - 1);
    const delimiter = this.find(DELIMITER, from);
    if (delimiter && this.text[delimiter.start] !== '{') return delimiter.end;
    const rest = this.text.slice(from, delimiter?.start);
    return from + (rest.includes('\n') ? rest.indexOf('\n') : rest.length);
  }

  private reportBroken({ kind, message, span, candidates }: Problem, tag: Span, closer: string): void {
    const { problems } = this.template;
    const isPastTag = span && span.start >= tag.end;
    if (isPastTag) problems.push({ kind, span: tag, message: `This tag is never closed with '${closer}'.` });
    else problems.push({ kind, span: span ?? tag, message, ...(candidates && { candidates: candidates() }) });
  }

  /** Jinja lets an opener pass that is the very end of the file. */
  private reportUnclosed(start: number, end: number, message: string): void {
    if (end < this.text.length)
      this.template.problems.push({ kind: 'syntax', span: this.source.span(start, end), message });
  }

  private endOfTextBefore(start: number, tagStart: number): number {
    return this.text[tagStart + 2] === '-' ? skipSpaceBack(this.text, start, tagStart) : tagStart;
  }

  private startOfTextAfter(tagEnd: number): number {
    return this.text[tagEnd - 3] === '-' ? skipSpace(this.text, tagEnd) : tagEnd;
  }

  private find(pattern: RegExp, from: number): Span | undefined {
    pattern.lastIndex = from;
    const match = pattern.exec(this.text);
    return match ? { start: match.index, end: pattern.lastIndex } : undefined;
  }
}

/** The offset of the next `{{`, `{%` or `{#`, or -1. */
function nextOpener(text: string, from: number): number {
  for (let at = text.indexOf('{', from); at >= 0; at = text.indexOf('{', at + 1)) {
    const next = text.charAt(at + 1);
    if (next === '{' || next === '%' || next === '#') return at;
  }
  return -1;
}

/** A broken tag still opens, continues or closes its block, so that the tags around it stay right. */
function standIn(name: string, span: Span, names: string[]): Tag {
  const body = bodyAfter(span);
  const test = { kind: 'invalid', span } as const;
  if (name === 'if')
    return { role: 'open', body, statement: { kind: 'if', span: { ...span }, branches: [{ test, body }] } };
  if (name === 'elif' || name === 'else') return { role: 'more', test: name === 'elif' ? test : undefined };
  if (name.startsWith('end') && BLOCK_TAGS.includes(name.slice('end'.length))) return { role: 'close' };
  if (!BLOCK_TAGS.includes(name)) return { role: 'whole', statement: { kind: 'broken', span, names, bodies: [] } };
  return { role: 'open', body, statement: { kind: 'broken', span: { ...span }, names, bodies: [body] } };
}
