import { distance } from 'fastest-levenshtein';
import { ALL_CONTEXT_NAMES, isContextName } from '../context/names';
import type { Expression, NearMiss, Statement, Template } from '../tree';
import type { SourceText } from './source';

const BRACKETED = /(?<![<>])<<([ \t]*)([A-Za-z_]\w*)((?:[^\w<>\n][^<>\n]*)?)>>(?![<>])/g;
const ATTRIBUTES = /^(?:\.[A-Za-z_]\w*){0,100}$/;
const SQL_TEXT = /'[^']*'?|--.*|\/\*[\s\S]*?(?:\*\/|$)|\[[^\]\n]*\]?/g;
const LEFT_OPERAND = /([@\w]+|[)\]]) ?$/;
const RIGHT_OPERAND = /^ ?([@\w]+|[([])/;
/** Words that can stand next to a placeholder but are never an operand. */
const KEYWORDS = new Set(
  `add all alter and apply as asc begin between by case collate column constraint create cross database declare default
  delete desc distinct drop else end except exec execute exists fetch first for from full function go group having
  identity if in index inner insert intersect into is join left like merge next not null offset on option or order outer
  output percent primary print proc procedure references return right row rows schema select set table then to top
  truncate union update use using values view when where while with`.split(/\s+/),
);

/** Finds `<< a.b >>` in the template text of one file, which it must be given in order. */
export class AliasReader {
  /** The last SQL string, comment or bracketed name that was looked at. */
  private sqlText = { start: 0, end: 0 };
  /** The first `<<` after the text that was added so far. */
  private nextBrackets = -1;

  constructor(
    private readonly source: SourceText,
    private readonly found: Pick<Template, 'aliases' | 'nearMisses'>,
  ) {}

  /** Adds the text from `start` to `end` to a body, with an output statement for each alias. */
  addText(statements: Statement[], start: number, end: number): void {
    if (this.nextBrackets < start) {
      const found = this.source.text.indexOf('<<', start);
      this.nextBrackets = found < 0 ? this.source.text.length : found;
    }
    const done = this.nextBrackets < end ? this.addAliases(statements, start, end) : start;
    this.source.addText(statements, done, end);
  }

  /** Each with the text before it. Returns where the last one ends. */
  private addAliases(statements: Statement[], start: number, end: number): number {
    const text = this.source.text.slice(start, end);
    let done = start;
    BRACKETED.lastIndex = 0;
    for (let match = BRACKETED.exec(text); match; match = BRACKETED.exec(text)) {
      const [whole, padding = '', root = '', rest = ''] = match;
      const from = start + match.index;
      const to = from + whole.length;
      const span = this.source.span(from, to);
      const tail = rest.trimEnd();
      this.source.countParts(3);
      const couldBeShift = this.readsAsShift(from, to);
      if (!isContextName(root) || !ATTRIBUTES.test(tail)) {
        const miss = couldBeShift ? undefined : nearMiss(root, tail);
        if (miss) this.found.nearMisses.push({ ...miss, span, couldBeShift });
        continue;
      }
      if (couldBeShift) this.found.nearMisses.push({ span, name: root + tail, couldBeShift });
      this.found.aliases.push(span);
      this.source.addText(statements, done, from);
      statements.push({ kind: 'output', span, expression: this.dottedName(root + tail, from + 2 + padding.length) });
      done = to;
    }
    return done;
  }

  private dottedName(dotted: string, start: number): Expression {
    const [root = '', ...attributes] = dotted.split('.');
    let end = start + root.length;
    let node: Expression = { kind: 'name', span: this.source.span(start, end), name: root };
    this.source.countParts(2 * attributes.length);
    for (const name of attributes) {
      const span = this.source.span(end + 1, end + 1 + name.length);
      end += 1 + name.length;
      node = { kind: 'attribute', span: this.source.span(start, end), object: node, name: { name, span } };
    }
    return node;
  }

  private readsAsShift(start: number, end: number): boolean {
    const { text } = this.source;
    const after = RIGHT_OPERAND.exec(text.slice(end, end + 40));
    const before = after && LEFT_OPERAND.exec(text.slice(Math.max(0, start - 40), start));
    if (!before?.[1] || !after?.[1]) return false;
    if (KEYWORDS.has(before[1].toLowerCase()) || KEYWORDS.has(after[1].toLowerCase())) return false;
    // `stg_<< ds_nodash >>_old` and `stg_<< ds_nodash >> (Id)` build a name.
    const isSpaced = before[0].endsWith(' ') && after[0].startsWith(' ');
    return (isSpaced || /^[\d@]/.test(after[0])) && !this.isInSqlText(start);
  }

  private isInSqlText(offset: number): boolean {
    while (this.sqlText.end <= offset) {
      SQL_TEXT.lastIndex = this.sqlText.end;
      const match = SQL_TEXT.exec(this.source.text);
      this.sqlText = match ? { start: match.index, end: SQL_TEXT.lastIndex } : { start: Infinity, end: Infinity };
    }
    return this.sqlText.start < offset;
  }
}

/** A banner such as `<< DONE >>` is no near miss; a misspelt name, a name in code's style or an expression is one. */
function nearMiss(root: string, tail: string): Pick<NearMiss, 'name' | 'suggestion'> | undefined {
  const name = root + tail;
  if (!ATTRIBUTES.test(tail)) return isContextName(root) && /^(?:[.[(]| *\|)/.test(tail) ? { name } : undefined;
  const nearest = misspeltName(root);
  if (nearest) return { name, suggestion: nearest + tail };
  return /^[a-z]\w*[._]/.test(name) ? { name } : undefined;
}

/** The name of the context that is nearest to `written`, if it is near enough. */
function misspeltName(written: string): string | undefined {
  const lower = written.toLowerCase();
  let allowed = Math.min(2, Math.floor(written.length / 4));
  let nearest: string | undefined;
  for (const candidate of ALL_CONTEXT_NAMES) {
    if (Math.abs(candidate.length - lower.length) > allowed) continue;
    const away = distance(lower, candidate);
    if (away > allowed) continue;
    nearest = candidate;
    allowed = away - 1;
  }
  return nearest;
}
