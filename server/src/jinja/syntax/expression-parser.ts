import { Parser, type Tree } from 'nunjucks/src/parser.js';
import type { Span } from '../../base';
import { LIMITS } from '../limits';
import { overLimit, Problem } from '../problem';
import {
  type Argument,
  alternatives,
  type BinaryOperator,
  type CompareOperator,
  children,
  type Expression,
  type FilterCall,
  type Identifier,
  type Node,
} from '../tree';
import { stringValue, type TagLexer, type Token } from './lexer';
import type { SourceText } from './source';

const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, none: null, None: null }),
);
const COMPARISONS = new Set<CompareOperator>(['==', '!=', '<', '<=', '>', '>=']);
const SUMS = new Set<BinaryOperator>(['+', '-']);
const PRODUCTS = new Set<BinaryOperator>(['*', '/', '//', '%']);
const UNARY = { Not: 'not', Neg: '-', Pos: '+' } as const;

/**
 * Jinja2's expressions. nunjucks supplies the token cursor and the rules on which the two languages agree (`or`, `and`,
 * `not`, `~`, `**` and the signs); `lower` turns their nodes into ours. The overrides are where they differ.
 */
export class ExpressionParser extends Parser<Token, Expression> {
  private depth = 0;
  private isCut = false;

  /** A `forgiving` parser takes the tag to end where something is missing, and keeps what it has read. */
  constructor(
    protected readonly lexer: TagLexer,
    protected readonly source: SourceText,
    private readonly forgiving = false,
  ) {
    super(lexer);
  }

  override peekToken(): Token {
    this.peeked ??= this.lexer.nextToken();
    return this.peeked;
  }

  override nextToken(): Token {
    const token = this.peekToken();
    this.peeked = null;
    return token;
  }

  /** nunjucks' own takes the token and puts it back, which is most of its time. */
  override skipValue(type: string, value: string): boolean {
    const token = this.peekToken();
    if (token.type !== type || token.value !== value) return false;
    this.peeked = null;
    return true;
  }

  /** A tuple, unless it is one expression with no comma. In `if` and `for` it is `bare`: no inline `if` can start. */
  protected parseTuple(form?: 'bare'): Expression {
    const parseItem = () => (form === 'bare' ? this.parseCondition() : this.parseExpression());
    const first = parseItem();
    if (!this.at(',')) return first;
    const items = [first];
    while (this.skipOperator(',') && !this.atTupleEnd()) items.push(parseItem());
    return { kind: 'tuple', span: this.spanFrom(first), items };
  }

  protected parseExpression(): Expression {
    this.descend();
    let node = this.parseCondition();
    while (this.skipSymbol('if')) {
      const test = this.parseCondition();
      const ifFalse = this.skipSymbol('else') ? this.parseExpression() : undefined;
      node = { kind: 'conditional', span: this.spanFrom(node), test, ifTrue: node, ifFalse };
    }
    return this.ascend(this.shallow(node));
  }

  /** An expression with no inline `if`. */
  protected parseCondition(): Expression {
    return this.shallow(this.lower(this.parseOr()));
  }

  override parseNot(): Tree<Expression> {
    this.descend();
    return this.ascend(super.parseNot());
  }

  /** Jinja2 chains `in` with the other comparisons, and binds `is` as tightly as a filter. */
  override parseIn(): Expression {
    const first = this.parseChain(SUMS);
    const rest: { operator: CompareOperator; operand: Expression }[] = [];
    for (let operator = this.skipComparison(); operator; operator = this.skipComparison()) {
      rest.push({ operator, operand: this.parseChain(SUMS) });
    }
    return rest.length ? { kind: 'compare', span: this.spanFrom(first), first, rest } : first;
  }

  /** The operand of `~`, which in Jinja2 is a product, its four operators on one level. */
  override parseAdd(): Expression {
    return this.parseChain(PRODUCTS);
  }

  override parseUnary(noFilters?: boolean): Tree<Expression> {
    this.descend();
    return this.ascend(super.parseUnary(noFilters));
  }

  override parsePrimary(): Expression {
    let node = this.parseAtom();
    for (;;) {
      if (this.skipOperator('.')) node = this.parseAttribute(node);
      else if (this.skipOperator('[')) node = this.parseSubscript(node);
      else if (this.at('(')) node = this.parseCallOf(node);
      else return node;
    }
  }

  override parseFilter(operand: Tree<Expression>): Expression {
    let input = this.lower(operand);
    for (;;) {
      if (this.skipOperator('|')) {
        const { name, args } = this.parseFilterCall();
        input = { kind: 'filter', span: this.spanFrom(input), input, name, args };
      } else if (this.skipSymbol('is')) input = this.parseTest(input);
      else if (this.at('(')) input = this.parseCallOf(input);
      else return input;
    }
  }

  /** Of the rules that we inherit, only `parseWithContext` can fail. */
  override fail(): never {
    this.expected("'context'");
  }

  protected parseFilterCall(): FilterCall {
    return { name: this.parseDottedName('the name of a filter'), args: this.at('(') ? this.parseArguments() : [] };
  }

  protected parseName(what: string): Identifier {
    if (this.peekToken().type !== 'symbol') this.expected(what);
    const { value, start, end } = this.nextToken();
    return { name: value, span: this.source.span(start, end) };
  }

  /** A name that can be assigned to. */
  protected parseVariable(): Identifier {
    if (CONSTANTS.has(this.peekToken().value)) this.expected('a name');
    return this.parseName('a name');
  }

  /** Items up to `closer`, with an optional comma after the last. */
  protected parseList<T>(closer: string, parseItem: () => T): T[] {
    const items: T[] = [];
    while (!this.isCut && !this.skipOperator(closer)) {
      items.push(parseItem());
      if (!this.at(closer) && !this.skipOperator(',')) this.lacks(`',' or '${closer}'`);
    }
    return items;
  }

  protected at(operator: string): boolean {
    const { type, value } = this.peekToken();
    return type === 'operator' && value === operator;
  }

  protected atTupleEnd(): boolean {
    return this.peekToken().type === 'end' || this.at(')');
  }

  protected skipOperator(operator: string): boolean {
    return this.skipValue('operator', operator);
  }

  protected expectOperator(operator: string): void {
    if (!this.skipOperator(operator)) this.lacks(`'${operator}'`);
  }

  /** Gives the empty span where it should stand. */
  protected lacks(what: string): Span {
    if (!this.forgiving) this.expected(what);
    this.isCut = true;
    this.peeked = this.lexer.cutBefore(this.peekToken());
    const { end } = this.spanFrom(this.here());
    return { start: end, end };
  }

  protected expected(what: string): never {
    const { type, value, start, end } = this.peekToken();
    const found = type === 'string' ? 'a string' : `'${value}'`;
    const message = type === 'error' ? value : `Expected ${what}, but found ${found}.`;
    throw new Problem('syntax', message, this.source.span(start, end));
  }

  /** From the start of `first` to the end of the last token taken. */
  protected spanFrom(first: { span: Span }): Span {
    return { start: first.span.start, end: this.source.endOf(this.peekToken().previousEnd) };
  }

  /** The place of the next token, for `spanFrom`. */
  protected here(): { span: Span } {
    const { start, end } = this.peekToken();
    return { span: this.source.span(start, end) };
  }

  protected descend(): void {
    if (++this.depth > LIMITS.expressionDepth) tooDeep();
  }

  protected ascend<T>(parsed: T): T {
    this.depth--;
    return parsed;
  }

  /** Chains such as `a + b + c` are read in a loop, but whatever walks the tree recurses. */
  private shallow(root: Expression): Expression {
    if (this.depth > 1 || root.span.end - root.span.start < LIMITS.expressionDepth) return root;
    let level: Node[] = [root];
    for (let depth = 0; level.length > 0; depth++) {
      if (depth > LIMITS.expressionDepth) tooDeep();
      level = level.flatMap(children);
    }
    return root;
  }

  private lower(tree: Tree<Expression>): Expression {
    if ('kind' in tree) return tree;
    if ('target' in tree) {
      const operand = this.lower(tree.target);
      const span = { start: this.source.span(tree.lineno, tree.lineno).start, end: operand.span.end };
      return { kind: 'unary', span, operator: UNARY[tree.typename], operand };
    }
    const operands: Expression[] = [];
    let leftmost: Tree<Expression> = tree;
    for (; 'typename' in leftmost && leftmost.typename === tree.typename; leftmost = leftmost.left) {
      operands.push(this.lower(leftmost.right));
    }
    const first = this.lower(leftmost);
    const items = [first, ...operands.reverse()];
    if (tree.typename === 'Concat') return { kind: 'concat', span: this.spanFrom(first), items };
    return items.reduce((left, right): Expression => {
      const span = { start: left.span.start, end: right.span.end };
      if (tree.typename === 'Pow') return { kind: 'binary', span, operator: '**', left, right };
      return { kind: 'logical', span, operator: tree.typename === 'Or' ? 'or' : 'and', left, right };
    });
  }

  private skipComparison(): CompareOperator | undefined {
    if (this.skipSymbol('in')) return 'in';
    if (this.skipSymbol('not')) return this.skipSymbol('in') ? 'not in' : this.expected("'in'");
    return this.skipOneOf(COMPARISONS);
  }

  private skipOneOf<Operator extends string>(operators: Set<Operator>): Operator | undefined {
    const { type, value } = this.peekToken();
    if (type !== 'operator' || !operators.has(value as Operator)) return undefined;
    this.nextToken();
    return value as Operator;
  }

  private parseChain(operators: typeof SUMS | typeof PRODUCTS): Expression {
    const parseOperand = () => this.lower(operators === SUMS ? this.parseConcat() : this.parsePow());
    let left = parseOperand();
    for (let operator = this.skipOneOf(operators); operator; operator = this.skipOneOf(operators)) {
      const right = parseOperand();
      left = { kind: 'binary', span: this.spanFrom(left), operator, left, right };
    }
    return left;
  }

  private parseAtom(): Expression {
    const { type, value } = this.peekToken();
    const start = this.here();
    if (type === 'int' || type === 'float') return this.parseNumber();
    if (type === 'symbol') {
      this.nextToken();
      const constant = CONSTANTS.get(value);
      if (constant !== undefined) return { kind: 'constant', span: start.span, value: constant };
      return { kind: 'name', span: start.span, name: value };
    }
    if (type === 'string') {
      let text = '';
      while (this.peekToken().type === 'string') text += stringValue(this.nextToken().value);
      return { kind: 'string', span: this.spanFrom(start), value: text };
    }
    if (this.skipOperator('[')) {
      return { kind: 'list', items: this.parseList(']', () => this.parseExpression()), span: this.spanFrom(start) };
    }
    if (this.skipOperator('{')) {
      return { kind: 'dict', entries: this.parseList('}', () => this.parseEntry()), span: this.spanFrom(start) };
    }
    if (!this.skipOperator('(')) return { kind: 'invalid', span: this.lacks('an expression') };
    if (this.skipOperator(')')) return { kind: 'tuple', span: this.spanFrom(start), items: [] };
    const inner = this.parseTuple();
    this.expectOperator(')');
    const span = this.spanFrom(start);
    return inner.kind === 'tuple' ? { ...inner, span } : { kind: 'group', span, inner };
  }

  private parseNumber(): Expression {
    const { type, value, start, end } = this.nextToken();
    if (value.length > LIMITS.integerDigits) overLimit('This number', LIMITS.integerDigits, 'digits');
    const digits = value.replaceAll('_', '');
    const span = this.source.span(start, end);
    return { kind: 'constant', span, value: type === 'int' ? BigInt(digits) : Number(digits) };
  }

  private parseEntry(): { key: Expression; value: Expression } {
    const key = this.parseExpression();
    this.expectOperator(':');
    return { key, value: this.parseExpression() };
  }

  private parseAttribute(object: Expression): Expression {
    if (this.peekToken().type === 'int')
      return { kind: 'item', object, key: this.parseNumber(), span: this.spanFrom(object) };
    const name = this.parseMemberName("a name after '.'");
    return { kind: 'attribute', span: this.spanFrom(object), object, name };
  }

  private parseSubscript(object: Expression): Expression {
    const start = this.here();
    const items: Expression[] = [];
    while (!this.isCut && !this.at(']')) {
      if (items.length > 0 && !this.skipOperator(',')) this.lacks("']'");
      else items.push(this.parseIndex());
    }
    this.nextToken();
    const key: Expression =
      items.length === 1 && items[0] ? items[0] : { kind: 'tuple', span: this.spanFrom(start), items };
    return { kind: 'item', span: this.spanFrom(object), object, key };
  }

  private parseIndex(): Expression {
    const first = this.here();
    const parseBound = () => (this.at(':') || this.at(']') || this.at(',') ? undefined : this.parseExpression());
    const start = this.at(':') ? undefined : this.parseExpression();
    if (start && !this.at(':')) return start;
    this.nextToken();
    const stop = parseBound();
    const step = this.skipOperator(':') ? parseBound() : undefined;
    return { kind: 'slice', span: this.spanFrom(first), start, stop, step };
  }

  private parseCallOf(callee: Expression): Expression {
    const args = this.parseArguments();
    if (callee.kind === 'attribute' && callee.name.name === 'xcom_pull') markTaskNames(args);
    return { kind: 'call', span: this.spanFrom(callee), callee, args, unclosed: this.isCut };
  }

  private parseArguments(): Argument[] {
    this.nextToken();
    const seen = { positional: false, keyword: false, '*': false, '**': false };
    const args = this.parseList(')', () => {
      const start = this.here();
      const argument = this.parseArgument();
      const { kind, value } = argument;
      if (value.kind === 'invalid') return argument;
      if (seen['**'] || (seen['*'] && kind === '*') || (kind === 'positional' && (seen['*'] || seen.keyword))) {
        throw new Problem('syntax', 'This argument is out of order: positional ones come first.', this.spanFrom(start));
      }
      seen[kind] = true;
      return argument;
    });
    return this.isCut ? args.filter(({ kind, value }) => kind !== 'positional' || value.kind !== 'invalid') : args;
  }

  private parseArgument(): Argument {
    if (this.skipOperator('*')) return { kind: '*', value: this.parseExpression() };
    if (this.skipOperator('**')) return { kind: '**', value: this.parseExpression() };
    const value = this.parseExpression();
    if (value.kind !== 'name' || !this.skipOperator('=')) return { kind: 'positional', value };
    return { kind: 'keyword', name: { name: value.name, span: value.span }, value: this.parseExpression() };
  }

  private parseTest(input: Expression): Expression {
    const negated = this.skipSymbol('not');
    const name = this.parseDottedName('the name of a test');
    return { kind: 'test', input, name, negated, args: this.parseTestArguments(), span: this.spanFrom(input) };
  }

  /** One argument needs no parentheses: `is divisibleby 3`. */
  private parseTestArguments(): Argument[] {
    if (this.at('(')) return this.parseArguments();
    const { type, value } = this.peekToken();
    if (type === 'symbol' && value === 'is') this.expected('the end of the test');
    const isOperand =
      type === 'symbol'
        ? !['else', 'or', 'and'].includes(value)
        : type === 'string' || type === 'int' || type === 'float' || this.at('[') || this.at('{');
    return isOperand ? [{ kind: 'positional', value: this.parsePrimary() }] : [];
  }

  private parseMemberName(what: string): Identifier {
    return this.peekToken().type === 'symbol' ? this.parseName(what) : { name: '', span: this.lacks(what) };
  }

  private parseDottedName(what: string): Identifier {
    const first = this.parseMemberName(what);
    let { name } = first;
    while (this.skipOperator('.')) name += `.${this.parseName(what).name}`;
    return { name, span: this.spanFrom(first) };
  }
}

function tooDeep(): never {
  overLimit('The nesting of this expression', LIMITS.expressionDepth, 'levels');
}

/** With a `dag_id`, the names are another DAG's. */
function markTaskNames(args: Argument[]): void {
  const find = (position: number, name: string) =>
    args.find((argument, index) =>
      argument.kind === 'keyword' ? argument.name.name === name : argument.kind === 'positional' && index === position,
    );
  const taskIds = find(0, 'task_ids');
  if (!taskIds || find(1, 'dag_id')) return;
  for (const item of alternatives(taskIds.value)) {
    if (item.kind === 'string') item.namesTask = true;
  }
}
