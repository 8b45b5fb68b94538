import type { Span } from '../base';
import type { ProblemKind } from './problem';

/** A parsed file. Every span counts in `text`, the file as it was given. */
export interface Template {
  text: string;
  /** Text before this offset contributes only its line breaks. */
  headerEnd: number;
  /** The whole text is data. */
  plain: boolean;
  /** In plain text: where line breaks stay as they are, and don't become LF. */
  asSaved: Span[];
  body: Statement[];
  /** Every `block` at any depth, and every tag that loads another file, in the order of the text. */
  blocks: StatementOf<'block'>[];
  loads: StatementOf<'include' | 'import' | 'from' | 'extends'>[];
  /** The loops and macros that stand in no other. */
  repeated: Span[];
  /** What stops Airflow from loading the file, in the order of the text. */
  problems: SyntaxProblem[];
  /** The tags that don't parse. Each is in the tree as far as it makes sense. */
  brokenTags: Span[];
  /** Each `<< a.b >>` that stands for `{{ a.b }}`. */
  aliases: Span[];
  nearMisses: NearMiss[];
  comments: Span[];
}

export interface SyntaxProblem {
  kind: ProblemKind;
  span: Span;
  message: string;
  /** When `span` is just a name that doesn't exist: the names that do. */
  candidates?: string[];
}

/**
 * A `<< name >>` that may not do what its author meant; `span` includes the brackets. With `couldBeShift` it is an
 * alias that also reads as two shift operators; without, it stays text although it looks like an alias.
 */
export interface NearMiss {
  span: Span;
  name: string;
  /** The dotted name that would make it an alias. */
  suggestion?: string;
  couldBeShift: boolean;
}

export interface Identifier {
  name: string;
  span: Span;
}

type Shape<Kind extends string, Fields = unknown> = { kind: Kind; span: Span } & Fields;

export type BinaryOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**';
export type CompareOperator = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in';

export type Expression =
  | Shape<'constant', { value: null | boolean | bigint | number }>
  /** `span` includes the quotes. `namesTask`: it is a task's name in a call of `xcom_pull`. */
  | Shape<'string', { value: string; namesTask?: boolean }>
  | Shape<'name', { name: string }>
  /** In a half-typed tag, the name of an attribute, filter or test can be '', and a call `unclosed`. */
  | Shape<'attribute', { object: Expression; name: Identifier }>
  | Shape<'item', { object: Expression; key: Expression }>
  | Shape<'slice', { start?: Expression; stop?: Expression; step?: Expression }>
  | Shape<'call', { callee: Expression; args: Argument[]; unclosed: boolean }>
  | Shape<'filter', { input: Expression } & FilterCall>
  | Shape<'test', { input: Expression; negated: boolean } & FilterCall>
  | Shape<'list', { items: Expression[] }>
  | Shape<'tuple', { items: Expression[] }>
  | Shape<'dict', { entries: { key: Expression; value: Expression }[] }>
  | Shape<'group', { inner: Expression }>
  | Shape<'unary', { operator: '-' | '+' | 'not'; operand: Expression }>
  | Shape<'binary', { operator: BinaryOperator; left: Expression; right: Expression }>
  | Shape<'logical', { operator: 'and' | 'or'; left: Expression; right: Expression }>
  | Shape<'compare', { first: Expression; rest: { operator: CompareOperator; operand: Expression }[] }>
  | Shape<'concat', { items: Expression[] }>
  | Shape<'conditional', { test: Expression; ifTrue: Expression; ifFalse?: Expression }>
  /** An operand that is missing, or a condition that doesn't parse. */
  | Shape<'invalid'>;

export type Argument =
  { kind: 'positional' | '*' | '**'; value: Expression } | { kind: 'keyword'; name: Identifier; value: Expression };

export interface FilterCall {
  name: Identifier;
  args: Argument[];
}

/** What `set`, `for` and `with` assign to. A `field` is `ns.name`, of a namespace. */
export type Target =
  | Shape<'variable', { name: string }>
  | Shape<'unpack', { items: Target[] }>
  | Shape<'field', { object: NodeOf<'name'>; name: Identifier }>;

export interface Parameter extends Identifier {
  default?: Expression;
}

/** The statements between two tags. `tag` is the one before them, with its delimiters; `span` runs to the next. */
export interface Body {
  tag: Span;
  span: Span;
  statements: Statement[];
}

/** A statement's span runs from its first delimiter to its last. */
export type Statement =
  /** One run of output. It is `verbatim`, equal to its source, but for a lone CR, which becomes LF. */
  | Shape<'text', { text: string; verbatim: boolean }>
  /** `{{ }}`, `<< >>` or `{% print %}`. */
  | Shape<'output', { expression: Expression }>
  /** The `else` branch has no test. */
  | Shape<'if', { branches: { test?: Expression; body: Body }[] }>
  | Block<'for', { target: Target; iterable: Expression; test?: Expression; recursive: boolean; otherwise?: Body }>
  | Shape<'set', { target: Target; value: Expression }>
  | Block<'setBlock', { target: Target; filters: FilterCall[] }>
  | Shape<'do', { expression: Expression }>
  | Block<'with', { bindings: { target: Target; value: Expression }[] }>
  | Block<'macro', { name: Identifier; parameters: Parameter[] }>
  | Block<'callBlock', { parameters: Parameter[]; call: NodeOf<'call'> }>
  | Block<'filterBlock', { filters: FilterCall[] }>
  | Block<'autoescape', { enabled: Expression }>
  | Block<'block', { name: Identifier; scoped: boolean; required: boolean }>
  | Shape<'extends', { template: Expression }>
  | Shape<'include', { template: Expression; ignoreMissing: boolean; withContext: boolean }>
  | Shape<'import', { template: Expression; alias: Identifier; withContext: boolean }>
  | Shape<'from', { template: Expression; names: { name: Identifier; alias?: Identifier }[]; withContext: boolean }>
  /** A tag of which no statement can be made, the names that it may have meant to define, and the bodies of the block it opens. */
  | Shape<'broken', { names: string[]; bodies: Body[] }>;

type Block<Kind extends string, Fields> = Shape<Kind, { body: Body } & Fields>;

export type Node = Statement | Expression;
export type NodeOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;
export type StatementOf<Kind extends Statement['kind']> = Extract<Statement, { kind: Kind }>;

/** Visits each node before its children, in the order of the text. Returning `false` skips a node's children. */
export function walk(nodes: readonly Node[], visit: (node: Node, parent?: Node) => unknown, parent?: Node): void {
  for (const node of nodes) if (visit(node, parent) !== false) walk(children(node), visit, node);
}

/** A node's direct expressions and statements, in the order of the text. */
export function children(node: Node): Node[] {
  switch (node.kind) {
    case 'text':
    case 'name':
    case 'string':
    case 'constant':
    case 'invalid':
      return [];
    case 'output':
    case 'do':
      return [node.expression];
    case 'attribute':
      return [node.object];
    case 'call':
      return [node.callee, ...argumentValues(node)];
    case 'filter':
    case 'test':
      return [node.input, ...argumentValues(node)];
    case 'if': {
      // Nearly every template has one, and `flatMap` is slow.
      const found: Node[] = [];
      for (const { test, body } of node.branches) {
        if (test) found.push(test);
        for (const statement of body.statements) found.push(statement);
      }
      return found;
    }
    case 'for':
      return present(node.iterable, node.test).concat(node.body.statements, node.otherwise?.statements ?? []);
    case 'item':
      return [node.object, node.key];
    case 'slice':
      return present(node.start, node.stop, node.step);
    case 'list':
    case 'tuple':
    case 'concat':
      return node.items;
    case 'dict':
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case 'group':
      return [node.inner];
    case 'unary':
      return [node.operand];
    case 'binary':
    case 'logical':
      return [node.left, node.right];
    case 'compare':
      return [node.first, ...node.rest.map(({ operand }) => operand)];
    case 'conditional':
      return present(node.ifTrue, node.test, node.ifFalse);
    case 'set':
      return [...namespacesIn(node.target), node.value];
    case 'setBlock':
      return [...namespacesIn(node.target), ...node.filters.flatMap(argumentValues), ...node.body.statements];
    case 'with':
      return [...node.bindings.map(({ value }) => value), ...node.body.statements];
    case 'macro':
      return [...defaults(node.parameters), ...node.body.statements];
    case 'callBlock':
      return [...defaults(node.parameters), node.call, ...node.body.statements];
    case 'filterBlock':
      return [...node.filters.flatMap(argumentValues), ...node.body.statements];
    case 'autoescape':
      return [node.enabled, ...node.body.statements];
    case 'block':
      return node.body.statements;
    case 'extends':
    case 'include':
    case 'import':
    case 'from':
      return [node.template];
    case 'broken':
      return node.bodies.flatMap((body) => body.statements);
  }
}

/** The variables that assigning to `target` defines. */
export function variablesIn(target: Target): Identifier[] {
  if (target.kind === 'unpack') return target.items.flatMap(variablesIn);
  return target.kind === 'variable' ? [target] : [];
}

/** An expression without the parentheses around it. */
export function ungrouped(expression: Expression): Expression {
  return expression.kind === 'group' ? ungrouped(expression.inner) : expression;
}

/** The items of a list or tuple that is written out, or else the expression itself. */
export function alternatives(expression: Expression): Expression[] {
  const inner = ungrouped(expression);
  return inner.kind === 'list' || inner.kind === 'tuple' ? inner.items.map(ungrouped) : [inner];
}

export function argumentValues({ args }: { args: Argument[] }): Expression[] {
  return args.map(({ value }) => value);
}

function namespacesIn(target: Target): Expression[] {
  if (target.kind === 'unpack') return target.items.flatMap(namespacesIn);
  return target.kind === 'field' ? [target.object] : [];
}

function defaults(parameters: Parameter[]): Expression[] {
  return parameters.flatMap((parameter) => parameter.default ?? []);
}

function present(...expressions: (Expression | undefined)[]): Node[] {
  return expressions.filter((expression) => expression !== undefined);
}
