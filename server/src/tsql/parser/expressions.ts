// Values and conditions, by precedence climbing.
import { wordSet } from '../syntax/keywords';
import type { Call, Cast, Expression, Identifier, Literal, Name, Operation, Subquery } from '../tree';
import { endsClause, opensQuery, passToken, wordStartsStatement } from './boundaries';
import { type Cursor, NONE } from './cursor';
import {
  identifier,
  isRowLocator,
  name,
  nameOf,
  nameParts,
  partAfterDot,
  takeIdentifier,
  typeName,
  variable,
} from './names';
import {
  CLAUSE_WORDS,
  close,
  correct,
  expect,
  expected,
  isMeantAsName,
  open,
  replacing,
  takeComma,
  unexpected,
} from './slips';

const OR = 1;
const AND = 2;
const COMPARISON = 3;
const SUM = 4;
const PRODUCT = 5;
const SUFFIX = 6;

const KEYWORD_VALUES = wordSet(`
  CURRENT_TIMESTAMP CURRENT_DATE CURRENT_TIME CURRENT_USER SESSION_USER SYSTEM_USER USER IDENTITYCOL ROWGUIDCOL`);
const RESERVED_FUNCTIONS = wordSet('COALESCE NULLIF LEFT RIGHT CONTAINS FREETEXT UPDATE');
/** Their first argument is a keyword. */
const DATE_FUNCTIONS = wordSet('dateadd datediff datediff_big datename datepart datetrunc date_bucket');
/** Their arguments may end in options, such as ABSENT ON NULL or USE MODEL. */
const WITH_OPTIONS = /^(?:json_|ai_)/;
const ARITHMETIC = new Set([...wordSet('+ - * / % & | ^ || << >> ~ COLLATE CASE ,'), 'AT TIME ZONE', '']);
const COMPARISONS = wordSet('= <> != < > <= >= !< !> *= =*');
/** After `::` these are types that another dialect converts to, and no members of a CLR type. */
const CAST_TARGETS = wordSet('INT INTEGER BIGINT NUMERIC DECIMAL FLOAT TEXT VARCHAR DATE TIMESTAMP BOOLEAN');
const FRAME_WORDS = wordSet('ROWS RANGE BETWEEN AND UNBOUNDED PRECEDING FOLLOWING CURRENT ROW');

/** A value, which no comparison goes on. */
export function value(p: Cursor): Expression {
  const first = p.at;
  const found = expression(p, SUM);
  if (isCondition(found)) p.fail('A condition is no value in T-SQL. Write CASE WHEN … THEN 1 ELSE 0 END.', first);
  return found;
}

export function condition(p: Cursor): Expression {
  return asCondition(p, expression(p, OR));
}

/** The condition of a clause, with any stray text up to the next. */
export function clauseCondition(p: Cursor): Expression {
  const { start } = p;
  return withStrays(p, start, condition(p));
}

/** A value in a list, with any stray text up to the next. */
export function listedValue(p: Cursor): Expression {
  const { start } = p;
  return withStrays(p, start, value(p));
}

/** Reports what stands before the end of the clause, and keeps the values in it, since they may name tables. */
export function withStrays(p: Cursor, start: number, first: Expression): Expression {
  if (p.key === ',' || endsClause(p) || opensLaterQuery(p)) return first;
  const operands = [first];
  if (correct(p, CLAUSE_WORDS) && endsClause(p)) return first;
  unexpected(p);
  while (p.key !== ',' && !endsClause(p)) {
    if (p.key === '(' || p.key === 'CASE' || p.isName() || p.kind === 'variable') operands.push(expression(p, OR));
    else p.next();
  }
  return operands.length === 1 ? first : operation(p, start, '', operands);
}

/** A statement may be a query in parentheses. */
export function opensLaterQuery(p: Cursor): boolean {
  return p.openParentheses === 0 && opensQuery(p);
}

function isCondition(found: Expression): boolean {
  return found.kind === 'operation' && !ARITHMETIC.has(found.operators[0] as string);
}

function asCondition(p: Cursor, found: Expression): Expression {
  // Some built-in functions are conditions, and new ones keep coming.
  if (p.broken || p.hasUnknown || isCondition(found) || (found.kind === 'call' && found.name.parts.length === 1))
    return found;
  if (p.kind === 'word' && !endsClause(p) && correct(p, CLAUSE_WORDS)) return found;
  if (endsClause(p) || p.key === 'AND' || p.key === 'OR')
    p.fail('This is a value, where a condition is needed. Compare it with something, as in = 1.', p.at - 1);
  else expected(p, 'a comparison');
  return found;
}

export function operation(p: Cursor, start: number, operator: string, operands: Expression[]): Operation {
  return { kind: 'operation', start, end: p.lastEnd, operators: [operator], operands };
}

/** It takes the operators of precedence `least` and higher. */
function expression(p: Cursor, least: number): Expression {
  const { start, deepest } = p;
  p.deepest = p.depth;
  p.descend();
  p.spend(3);
  let left = operand(p);
  for (let level = precedence(p); level >= least; level = precedence(p)) {
    if (level === SUFFIX) left = suffixed(p, start, left);
    else if (level === COMPARISON) left = comparison(p, start, left);
    else left = chain(p, start, left, level);
    p.wrap();
  }
  p.depth--;
  if (deepest > p.deepest) p.deepest = deepest;
  return left;
}

/** That of the operator here, or 0. */
function precedence(p: Cursor): number {
  switch (p.key) {
    case ',':
    case ')':
    case '':
      return 0;
    case '=':
    case '!':
    case 'IS':
    case 'IN':
    case 'LIKE':
    case 'BETWEEN':
      return COMPARISON;
    case 'AND':
      return AND;
    case 'OR':
      return OR;
    case '<':
    case '>':
      return p.peek(1) === p.key ? SUM : COMPARISON;
    case '+':
    case '-':
    case '&':
    case '|':
    case '^':
      return SUM;
    case '*':
      return p.peek(1) === '=' ? COMPARISON : PRODUCT;
    case '/':
    case '%':
      return PRODUCT;
    case 'NOT':
      return p.peek(1) === 'IN' || p.peek(1) === 'LIKE' || p.peek(1) === 'BETWEEN' ? COMPARISON : 0;
    case '.':
    case 'COLLATE':
      return SUFFIX;
    case 'AT':
      return p.peek(1) === 'TIME' ? SUFFIX : 0;
    default:
      return 0;
  }
}

function chain(p: Cursor, start: number, first: Expression, level: number): Operation {
  if (level <= AND) asCondition(p, first);
  const operators = [takeOperator(p)];
  const operands = [first, chained(p, level)];
  while (precedence(p) === level) {
    operators.push(takeOperator(p));
    operands.push(chained(p, level));
  }
  return { kind: 'operation', start, end: p.lastEnd, operators, operands };
}

function chained(p: Cursor, level: number): Expression {
  const found = expression(p, level + 1);
  return level <= AND ? asCondition(p, found) : found;
}

function takeOperator(p: Cursor): string {
  const { key } = p;
  p.next();
  return (key === '|' || key === '<' || key === '>') && p.take(key) ? key + key : key;
}

function comparison(p: Cursor, start: number, left: Expression): Operation {
  if (isCondition(left)) p.fail("A condition can't be compared. Join conditions with AND or OR.");
  if (p.kind === 'mark') {
    const operator = comparisonMark(p);
    if ((p.key !== 'ALL' && p.key !== 'ANY' && p.key !== 'SOME') || p.peek(1) !== '(')
      return operation(p, start, operator, [left, value(p)]);
    const quantified = `${operator} ${p.key}`;
    p.next();
    return operation(p, start, quantified, [left, subquery(p)]);
  }
  if (p.take('IS')) {
    const is = p.take('NOT') ? 'IS NOT' : 'IS';
    if (p.takeBoth('DISTINCT', 'FROM')) {
      if (!p.take('ALL') && !p.take('ANY')) p.take('SOME');
      return operation(p, start, `${is} DISTINCT FROM`, [left, value(p)]);
    }
    expect(p, 'NULL');
    return operation(p, start, is === 'IS' ? 'IS NULL' : 'IS NOT NULL', [left]);
  }
  const operator = p.take('NOT') ? `NOT ${p.key}` : p.key;
  const operands = [left];
  if (p.take('IN')) {
    if (opensQuery(p) || !p.is('(')) operands.push(subquery(p));
    else valuesInParentheses(p, operands);
  } else if (p.take('BETWEEN')) {
    operands.push(value(p));
    if (expect(p, 'AND')) operands.push(value(p));
  } else {
    p.next();
    operands.push(value(p));
    if (p.take('ESCAPE')) operands.push(value(p));
    else if (p.takeBoth('{', 'ESCAPE')) {
      operands.push(value(p));
      expect(p, '}');
    }
  }
  return operation(p, start, operator, operands);
}

/** Blanks may stand between its two characters. */
function comparisonMark(p: Cursor): string {
  const { key } = p;
  p.next();
  if (key === '=' && p.is('='))
    p.fail("T-SQL compares with one '='. Remove the other.", p.at, replacing(p, p.at, "Use '='", ''));
  else if (p.kind !== 'mark' || !COMPARISONS.has(key + p.key)) {
    if (key === '!') expected(p, "'='");
    return key;
  }
  const both = key + p.key;
  p.next();
  return both === '==' ? '=' : both;
}

/** Adds `(a, b)` to a list. */
export function valuesInParentheses(p: Cursor, values: Expression[]): Expression[] {
  const opener = open(p);
  if (opener < 0) return values;
  do {
    // Dumps of data are little else.
    const isLone = (p.kind === 'number' || p.kind === 'string') && (p.peek(1) === ',' || p.peek(1) === ')');
    values.push(isLone ? literal(p, p.kind as Literal['kind']) : listedValue(p));
  } while (takeComma(p));
  close(p, opener);
  return values;
}

function suffixed(p: Cursor, start: number, left: Expression): Expression {
  if (p.take('.')) return member(p, start, left);
  if (p.take('COLLATE')) {
    identifier(p, 'a collation');
    return operation(p, start, 'COLLATE', [left]);
  }
  p.skip(2);
  expect(p, 'ZONE');
  p.descend();
  const zone = operand(p);
  p.depth--;
  return operation(p, start, 'AT TIME ZONE', [left, zone]);
}

function member(p: Cursor, start: number, of: Expression | undefined): Expression {
  const named = p.isName() ? takeIdentifier(p) : partAfterDot(p);
  const args = p.key === '(' && !opensLaterQuery(p) ? argumentsOf(p, '').args : NONE;
  return { kind: 'member', start, end: p.lastEnd, of, name: named, args };
}

export function literal(p: Cursor, kind: Literal['kind'], tokens = 1): Literal {
  const { start } = p;
  p.skip(tokens);
  p.spend(1);
  return { kind, start, end: p.lastEnd };
}

export function unknownGap(p: Cursor): Expression {
  const { start } = p;
  p.next();
  return { kind: 'unknown', start, end: p.lastEnd };
}

function operand(p: Cursor): Expression {
  switch (p.kind) {
    case 'word':
      return p.key === '' ? named(p) : wordOperand(p);
    case 'quoted':
      return named(p);
    case 'number':
    case 'string':
      return literal(p, p.kind);
    case 'variable':
      return p.lexeme.name.startsWith('@@') ? literal(p, 'keyword') : variable(p);
    case 'mark':
      return markOperand(p);
    case 'reserved':
      return keywordOperand(p);
    default:
      return missingValue(p);
  }
}

function missingValue(p: Cursor): Expression {
  expected(p, 'a value');
  return p.missing();
}

function wordOperand(p: Cursor): Expression {
  const { start, key } = p;
  const next = p.peek(1);
  if (p.lexeme.isUnknown && next !== '(' && next !== '.') return unknownGap(p);

  if (next === '(') {
    if (key === 'CAST' || key === 'TRY_CAST' || key === 'PARSE' || key === 'TRY_PARSE' || key === 'TRY_CONVERT')
      return cast(p);
  } else if (key === 'NEXT' && next === 'VALUE' && p.peek(2) === 'FOR') {
    p.skip(3);
    const sequence = name(p, 'a sequence');
    const over = p.take('OVER') ? window(p) : undefined;
    return { kind: 'next value', start, end: p.lastEnd, sequence, over };
  } else if (key.charCodeAt(0) === 36 && !p.lexeme.hasUnknown && next !== '.') return literal(p, 'keyword');
  return named(p);
}

function markOperand(p: Cursor): Expression {
  const { start, key } = p;
  switch (key) {
    case '(':
      return opensQuery(p) ? subquery(p) : parenthesized(p);
    case '-':
    case '+':
    case '~':
      p.next();
      p.spend(3);
      return operation(p, start, key, [expression(p, SUFFIX)]);
    case '.':
      return p.peekKind(1) === 'number' ? literal(p, 'number', 2) : named(p);
    case '{':
      return odbcEscape(p);
    case '%':
      return isRowLocator(p) ? literal(p, 'keyword', 5) : missingValue(p);
    case '?':
      p.hasUnknown = true;
      return unknownGap(p);
    default:
      return missingValue(p);
  }
}

function keywordOperand(p: Cursor): Expression {
  const { start, key } = p;
  switch (key) {
    case 'NULL':
      return literal(p, 'null');
    case 'CASE':
      return caseOf(p);
    case 'DEFAULT':
      return literal(p, 'default');
    case 'NOT':
      p.next();
      p.spend(3);
      return operation(p, start, key, [asCondition(p, expression(p, COMPARISON))]);
    case 'EXISTS':
      p.next();
      return operation(p, start, key, [subquery(p)]);
    case 'SELECT':
      if (p.startsLine() && p.peek(-1) !== '(') break;
      p.fail('A subquery needs parentheses of its own. Put them around this SELECT.');
      return { kind: 'subquery', start, query: p.rules.query(p), end: p.lastEnd };
  }
  if (p.peek(1) === '(') {
    if (key === 'CONVERT' || key === 'IDENTITY') return cast(p);
    if (RESERVED_FUNCTIONS.has(key)) return call(p, nameOf([takeIdentifier(p)]));
  }
  if (KEYWORD_VALUES.has(key)) return literal(p, 'keyword');
  return isMeantAsName(p) ? named(p) : missingValue(p);
}

function parenthesized(p: Cursor): Expression {
  const { start } = p;
  const opener = open(p);
  if (p.kind === 'word' && p.tokens.isName(p.at + 1) && p.peek(1) !== 'AT' && correct(p, ['SELECT']))
    return { kind: 'subquery', start, query: p.rules.enclosedQuery(p, opener), end: p.lastEnd };
  const inner = p.start;
  let found = withStrays(p, inner, expression(p, OR));
  if (p.key === ',' && p.tokens.after(opener) > p.at) {
    p.fail('T-SQL takes one value in these parentheses, not a list. Compare each value by itself.');
    const operands = [found];
    while (takeComma(p)) operands.push(listedValue(p));
    found = operation(p, start, ',', operands);
  }
  close(p, opener);
  return found;
}

function subquery(p: Cursor): Subquery | Expression {
  const { start } = p;
  if (p.lexeme.isUnknown) return unknownGap(p);
  const opener = open(p);
  if (opener < 0 && p.key !== 'SELECT') return p.missing();
  const query = p.rules.enclosedQuery(p, opener);
  return { kind: 'subquery', start, query, end: p.lastEnd };
}

/** `{fn f(…)}`, or a literal such as `{d '2024-01-31'}`. */
function odbcEscape(p: Cursor): Expression {
  const { start } = p;
  p.next();
  if (p.take('FN') && p.peek(1) === '(') {
    const called = nameOf([takeIdentifier(p)]);
    // These take keywords among their arguments.
    const hasKeywords = /^(convert|extract|timestamp(add|diff))$/.test(called.parts[0]?.key ?? '');
    if (hasKeywords) passToken(p);
    const found = hasKeywords ? undefined : call(p, called);
    expect(p, '}');
    return found ?? { kind: 'keyword', start, end: p.lastEnd };
  }
  while (!endsClause(p)) passToken(p);
  expect(p, '}');
  return { kind: 'keyword', start, end: p.lastEnd };
}

function caseOf(p: Cursor): Operation {
  const { start, at } = p;
  p.next();
  const isSimple = p.key !== 'WHEN';
  const operands = isSimple ? [listedValue(p)] : [];
  if (p.key !== 'WHEN') expected(p, 'WHEN');
  for (;;) {
    if (p.take('WHEN')) {
      operands.push(isSimple ? listedValue(p) : clauseCondition(p));
      if (!p.is('THEN')) expected(p, 'THEN');
    } else if (p.key === 'THEN') {
      if (operands.length % 2 === (isSimple ? 1 : 0)) unexpected(p);
      p.next();
      operands.push(caseResult(p));
    } else break;
  }
  if (p.take('ELSE')) operands.push(caseResult(p));
  if (p.key === 'END' && p.peek(1) !== 'TRY' && p.peek(1) !== 'CATCH') p.next();
  else p.fail('This CASE has no END. Add one after its last value.', at);
  return operation(p, start, 'CASE', operands);
}

/** An AS after it most likely follows an END that is missing. */
function caseResult(p: Cursor): Expression {
  const { start } = p;
  const found = value(p);
  return p.key === 'AS' ? found : withStrays(p, start, found);
}

function cast(p: Cursor): Cast {
  const { start, key: word } = p;
  p.next();
  const opener = open(p);
  const isTypeFirst = word === 'CONVERT' || word === 'TRY_CONVERT' || word === 'IDENTITY';
  const operands = isTypeFirst ? [] : [value(p)];
  if (!isTypeFirst && !expect(p, 'AS')) p.take(',');
  const type = typeName(p);
  if (isTypeFirst) {
    if (p.key === 'USING') p.fail('T-SQL has no CONVERT … USING. Write CONVERT(type, value).');
    else if (word !== 'IDENTITY' && p.key !== ',') expected(p, "',' and the value to convert");
    while (takeComma(p)) operands.push(listedValue(p));
  } else if (p.take('USING')) operands.push(value(p));
  else if (p.lexeme.isUnknown) p.next();
  close(p, opener);
  return { kind: 'cast', start, end: p.lastEnd, word, type, operands };
}

/** A column, a call, or a static member of a type. */
function named(p: Cursor): Expression {
  const { start } = p;
  const parts = nameParts(p, 'a value');
  const end = p.lastEnd;
  if (p.key === '(' && !(p.peek(1) === 'SELECT' && p.openParentheses === 0 && p.startsLine()))
    return call(p, { start, end, parts });
  if (p.key === '::' && !CAST_TARGETS.has(p.peek(1))) {
    p.next();
    return member(p, start, undefined);
  }
  return { kind: 'column', start, end, parts };
}

function call(p: Cursor, called: Name): Call {
  const builtIn = called.parts.length === 1 ? (called.parts[0] as Identifier).key : '';
  let { args, within } = argumentsOf(p, builtIn);
  if (p.peek(1) === 'NULLS' && (p.key === 'IGNORE' || p.key === 'RESPECT')) p.skip(2);
  if (p.takeBoth('WITHIN', 'GROUP')) {
    const opener = open(p);
    within = p.takeBoth('GRAPH', 'PATH') || !expect(p, 'ORDER') ? NONE : sortedBy(p, []);
    close(p, opener);
  }
  if (p.kind === 'word' && p.peek(1) === '(' && p.peek(3) === 'BY') correct(p, ['OVER']);
  const over = p.take('OVER') ? window(p) : undefined;
  p.spend(4);
  return { kind: 'call', start: called.start, end: p.lastEnd, name: called, args, within, over };
}

/** `builtIn` is the function's name, if it has one part. */
export function argumentsOf(p: Cursor, builtIn: string): Pick<Call, 'args' | 'within'> {
  if (builtIn === 'match') {
    passToken(p);
    return { args: NONE, within: undefined };
  }
  const opener = open(p);
  const args: Expression[] = [];
  const hasOptions = builtIn.length > 7 && WITH_OPTIONS.test(builtIn);
  if (!p.take('DISTINCT')) p.take('ALL');
  if (builtIn === 'trim' && /^(LEADING|TRAILING|BOTH)$/.test(p.key) && p.peek(1) !== ')') p.next();
  if (builtIn === 'trim') p.take('FROM');
  if (p.key !== ')' && !(hasOptions && startsOption(p))) {
    do argument(p, builtIn, hasOptions, args);
    while (takeComma(p) || takeSeparator(p, builtIn));
  }
  const within = p.take('ORDER') ? sortedBy(p, [], !hasOptions) : undefined;
  if (hasOptions) while (p.at < p.tokens.after(opener) - 1 && p.kind !== 'end') p.next();
  close(p, opener);
  return { args, within };
}

function startsOption(p: Cursor): boolean {
  return p.key === 'RETURNING' || ((p.key === 'NULL' || p.key === 'ABSENT') && p.peek(1) === 'ON');
}

function argument(p: Cursor, builtIn: string, hasOptions: boolean, args: Expression[]): void {
  const { start } = p;
  const isFirst = args.length === 0;
  if (p.take('*')) return;
  if (isFirst && p.isName() && p.peek(1) === ',' && DATE_FUNCTIONS.has(builtIn)) args.push(literal(p, 'keyword'));
  else if (builtIn === 'isjson' && !isFirst && p.isName()) args.push(literal(p, 'keyword'));
  else if (builtIn === 'contains' || builtIn === 'freetext') searchArgument(p, args);
  else if (isStar(p)) {
    nameParts(p, 'a table');
    p.next();
  } else {
    const found = expression(p, OR);
    args.push(hasOptions ? found : withStrays(p, start, found));
  }
}

/** Those of CONTAINS and its like: columns, the text to find, and a language. */
export function searchArgument(p: Cursor, args: Expression[]): void {
  if (p.key === 'LANGUAGE' && p.peek(1) !== ',') p.next();
  const opener = p.key === '(' ? open(p) : -1;
  do {
    if (isStar(p)) nameParts(p, 'a table');
    if (!p.take('*')) args.push(value(p));
  } while (opener >= 0 && takeComma(p));
  close(p, opener);
}

/** Whether `t.*` starts here. */
export function isStar(p: Cursor): boolean {
  const { tokens } = p;
  let { at } = p;
  if (tokens.isName(at)) at++;
  if (tokens.key(at) !== '.') return false;
  while (tokens.key(at) === '.') at += tokens.isName(at + 1) ? 2 : 1;
  return tokens.key(at) === '*' && tokens.key(at - 1) === '.';
}

function takeSeparator(p: Cursor, builtIn: string): boolean {
  if (p.key === ':') return builtIn.startsWith('json_') && p.take(':');
  if (p.key !== 'FROM' && p.key !== 'FOR') return false;
  if (builtIn === 'extract') p.fail('T-SQL has no EXTRACT. Use DATEPART(part, date).');
  else if (builtIn === 'substring' && p.tokens.key(p.at + 2) !== '.') expected(p, "',' or ')'");
  else if (builtIn !== 'trim') return false;
  p.next();
  return true;
}

/** Adds the items after ORDER to a list. `endsList`: no options follow them. */
export function sortedBy(p: Cursor, items: Expression[], endsList = true): Expression[] {
  expect(p, 'BY');
  do {
    const { start } = p;
    const item = value(p);
    if (p.kind === 'word' && p.key !== 'OFFSET' && !endsClause(p)) correct(p, ['DESC', 'ASC']);
    if (!p.take('ASC')) p.take('DESC');
    const ends = !endsList || p.key === 'OFFSET' || p.key === 'ROWS' || p.key === 'RANGE';
    items.push(ends ? item : withStrays(p, start, item));
  } while (takeComma(p));
  return items;
}

/** What follows OVER, or the AS of a named window. */
export function window(p: Cursor): Expression[] {
  const over: Expression[] = [];
  const opener = p.isName() ? -1 : open(p);
  const isKeyword = p.peek(1) === 'BY' || ((p.key === 'ROWS' || p.key === 'RANGE') && p.peek(1) !== ')');
  if (p.isName() && !isKeyword && !wordStartsStatement(p)) {
    if (p.windowUses === NONE) p.windowUses = [];
    p.windowUses.push({ name: takeIdentifier(p).key, over });
  }
  if (opener < 0) return over;
  if (p.peek(1) === 'BY' && p.key !== 'ORDER' && p.key !== 'PARTITION') correct(p, ['PARTITION', 'ORDER']);
  if (p.take('PARTITION')) {
    expect(p, 'BY');
    do over.push(value(p));
    while (takeComma(p));
  }
  if (p.kind === 'word' && p.peek(1) === 'BY') correct(p, ['ORDER']);
  if (p.take('ORDER')) sortedBy(p, over);
  if (p.key === 'ROWS' || p.key === 'RANGE' || p.lexeme.isUnknown)
    while (FRAME_WORDS.has(p.key) || p.kind === 'number' || p.lexeme.hasUnknown) p.next();
  close(p, opener);
  return over;
}
