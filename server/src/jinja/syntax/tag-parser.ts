import type { Span } from '../../base';
import { Problem } from '../problem';
import {
  type Body,
  type Expression,
  type FilterCall,
  type Parameter,
  type Statement,
  type StatementOf,
  type Target,
  ungrouped,
} from '../tree';
import { ExpressionParser } from './expression-parser';

/** What one tag says. `more` continues the open block: an `elif` with its test, or an `else`. */
export type Tag =
  | { role: 'whole'; statement: Statement }
  | { role: 'open'; statement: Statement; body: Body }
  | { role: 'more'; test?: Expression }
  | { role: 'close'; blockName?: string };

export const BLOCK_TAGS = ['if', 'for', 'set', 'with', 'macro', 'call', 'filter', 'block', 'autoescape'];

const TAG_NAMES = [
  ...BLOCK_TAGS.flatMap((name) => [name, `end${name}`]),
  ...['elif', 'else', 'do', 'print', 'extends', 'include', 'import', 'from', 'raw', 'endraw'],
];

/** A body whose end is not known yet. */
export function bodyAfter(tag: Span): Body {
  return { tag, span: { start: tag.end, end: tag.end }, statements: [] };
}

/** Reads one tag. Blocks are put together by the caller, so that a broken tag takes no other with it. */
export class TagParser extends ExpressionParser {
  /** `span` starts at the opening delimiter; the caller sets its end once the tag is read. */
  parseTag(span: Span): Tag {
    const tag: Tag =
      this.lexer.closer === '}}'
        ? { role: 'whole', statement: { kind: 'output', span, expression: this.parseTuple() } }
        : this.parseStatementTag(span);
    if (tag.role === 'open' || tag.role === 'more') this.skipOperator(':');
    if (this.peekToken().type !== 'end') this.lacks(`'${this.lexer.closer}'`);
    return tag;
  }

  private parseStatementTag(span: Span): Tag {
    const keyword = this.parseName('the name of a tag');
    const { name } = keyword;
    if (name === 'else') return { role: 'more' };
    if (name === 'elif') return { role: 'more', test: this.parseTuple('bare') };
    if (name.startsWith('end') && BLOCK_TAGS.includes(name.slice(3))) {
      const isNamed = name === 'endblock' && this.peekToken().type === 'symbol';
      return { role: 'close', blockName: isNamed ? this.nextToken().value : undefined };
    }
    const body = bodyAfter(span);
    const statement =
      this.parseSimple(name, span) ?? this.parseOpening(name, { start: span.start, end: span.end }, body);
    if (statement) return statement.span === span ? { role: 'whole', statement } : { role: 'open', statement, body };
    throw new Problem('syntax', `Airflow's Jinja has no tag named '${name}' here.`, keyword.span, () => TAG_NAMES);
  }

  private parseSimple(name: string, span: Span): Statement | undefined {
    switch (name) {
      case 'do':
        return { kind: 'do', span, expression: this.parseTuple() };
      case 'print':
        return { kind: 'output', span, expression: this.parsePrinted() };
      case 'extends':
        return { kind: 'extends', span, template: this.parseExpression() };
      case 'include': {
        const template = this.parseExpression();
        const ignoreMissing = this.skipSymbol('ignore') && this.expectSymbol('missing');
        return { kind: 'include', span, template, ignoreMissing, withContext: this.parseWithContext() ?? true };
      }
      case 'import': {
        const template = this.parseExpression();
        const alias = this.skipSymbol('as') ? this.parseVariable() : { name: '', span: this.lacks("'as'") };
        return { kind: 'import', span, template, alias, withContext: !!this.parseWithContext() };
      }
      case 'from':
        return this.parseImports(span);
      default:
        return undefined;
    }
  }

  private parseOpening(name: string, span: Span, body: Body): Statement | undefined {
    switch (name) {
      case 'if':
        return { kind: 'if', span, branches: [{ test: this.parseTuple('bare'), body }] };
      case 'for': {
        const target = this.parseTarget(false);
        this.expectSymbol('in');
        const iterable = this.parseTuple('bare');
        const test = this.skipSymbol('if') ? this.parseExpression() : undefined;
        return { kind: 'for', span, body, target, iterable, test, recursive: this.skipSymbol('recursive') };
      }
      case 'set': {
        const target = this.parseTarget(true);
        if (this.skipOperator('=')) return { kind: 'set', span: body.tag, target, value: this.parseTuple() };
        return { kind: 'setBlock', span, body, target, filters: this.skipOperator('|') ? this.parseFilters() : [] };
      }
      case 'with':
        return { kind: 'with', span, body, bindings: this.parseUntilEnd(() => this.parseBinding()) };
      case 'macro':
        return { kind: 'macro', span, body, name: this.parseVariable(), parameters: this.parseParameters() };
      case 'call': {
        const parameters = this.at('(') ? this.parseParameters() : [];
        const call = ungrouped(this.parseExpression());
        if (call.kind !== 'call') throw new Problem('syntax', 'A call block needs a call, such as name().', call.span);
        return { kind: 'callBlock', span, body, parameters, call };
      }
      case 'filter':
        return { kind: 'filterBlock', span, body, filters: this.parseFilters() };
      case 'autoescape':
        return { kind: 'autoescape', span, body, enabled: this.parseExpression() };
      case 'block': {
        const name = this.parseName('the name of the block');
        const [scoped, required] = [this.skipSymbol('scoped'), this.skipSymbol('required')];
        return { kind: 'block', span, body, name, scoped, required };
      }
      default:
        return undefined;
    }
  }

  private parsePrinted(): Expression {
    const start = this.here();
    const items = this.parseUntilEnd(() => this.parseExpression());
    return { kind: 'concat', span: items.length > 0 ? this.spanFrom(start) : start.span, items };
  }

  private parseImports(span: Span): Statement {
    const template = this.parseExpression();
    const names: StatementOf<'from'>['names'] = [];
    if (!this.skipSymbol('import')) {
      this.lacks("'import'");
      return { kind: 'from', span, template, names, withContext: false };
    }
    let withContext = this.parseWithContext();
    while (withContext === null) {
      const name = this.parseVariable();
      if (name.name.startsWith('_'))
        throw new Problem('syntax', "A name that starts with '_' can't be imported.", name.span);
      names.push({ name, alias: this.skipSymbol('as') ? this.parseVariable() : undefined });
      const hasMore = this.skipOperator(',');
      withContext = this.parseWithContext() ?? (hasMore ? null : false);
    }
    return { kind: 'from', span, template, names, withContext };
  }

  private parseTarget(allowsFields: boolean): Target {
    const first = this.parseSingleTarget(allowsFields);
    if (!this.at(',')) return first;
    const items = [first];
    while (this.skipOperator(',') && !this.atTupleEnd()) items.push(this.parseSingleTarget(allowsFields));
    return { kind: 'unpack', span: this.spanFrom(first), items };
  }

  private parseSingleTarget(allowsFields: boolean): Target {
    const start = this.here();
    if (this.skipOperator('(')) {
      if (this.skipOperator(')')) return { kind: 'unpack', span: this.spanFrom(start), items: [] };
      this.descend();
      const target = this.ascend(this.parseTarget(false));
      this.expectOperator(')');
      return target;
    }
    const variable = this.parseVariable();
    if (!allowsFields || !this.skipOperator('.')) return { kind: 'variable', span: variable.span, name: variable.name };
    const object = { kind: 'name', span: variable.span, name: variable.name } as const;
    const name = this.parseName("a name after '.'");
    return { kind: 'field', span: this.spanFrom(variable), object, name };
  }

  private parseBinding(): { target: Target; value: Expression } {
    const target = this.parseTarget(false);
    this.expectOperator('=');
    return { target, value: this.parseExpression() };
  }

  private parseParameters(): Parameter[] {
    this.expectOperator('(');
    const parameters: Parameter[] = [];
    while (!this.skipOperator(')')) {
      if (parameters.length > 0 && !this.skipOperator(',')) this.expected("',' or ')'");
      const name = this.parseVariable();
      if (parameters.at(-1)?.default && !this.at('=')) {
        throw new Problem('syntax', `'${name.name}' needs a default, as the parameter before it has one.`, name.span);
      }
      parameters.push({ ...name, default: this.skipOperator('=') ? this.parseExpression() : undefined });
    }
    return parameters;
  }

  private parseFilters(): FilterCall[] {
    const filters = [this.parseFilterCall()];
    while (this.skipOperator('|')) filters.push(this.parseFilterCall());
    return filters;
  }

  private parseUntilEnd<T>(parseItem: () => T): T[] {
    const items: T[] = [];
    while (this.peekToken().type !== 'end') {
      if (items.length > 0) this.expectOperator(',');
      items.push(parseItem());
    }
    return items;
  }

  private expectSymbol(name: string): true {
    return this.skipSymbol(name) || this.expected(`'${name}'`);
  }
}
