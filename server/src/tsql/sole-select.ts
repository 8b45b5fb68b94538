// A file that is stored as a table or a view has to be what a view can hold.

import type { Span } from '../base';
import { sourcesOf } from './effects/query';
import { batchesOf, shifted } from './syntax/batches';
import { SET_OPERATORS } from './syntax/keywords';
import { partOf } from './syntax/names';
import { type Statement, statementsOf } from './syntax/statements';
import { type TokenRange, Tokens } from './syntax/tokens';

/** With no problem, `span` is the SELECT from its first token to its last; else it is what is wrong. */
export interface SoleSelect {
  span: Span;
  problem?: string;
}

interface BatchStatement extends Statement {
  tokens: Tokens;
  offset: number;
}

interface Fault extends TokenRange {
  problem: string;
}

export function soleSelect(sql: string): SoleSelect {
  const statements: BatchStatement[] = [];
  for (const { text, start } of batchesOf(sql)) {
    const tokens = new Tokens(text);
    // The scan reports the limit, and nothing can be said of what is cut short.
    if (tokens.isCut) return { span: shifted(tokens.span(0, tokens.length), start) };
    for (const statement of statementsOf(tokens)) {
      const placed = { tokens, offset: start, ...statement };
      // Past the first few, only the first that may be the query matters.
      const matters = (is: typeof isQuery) => is(placed) && !statements.some(is);
      if (statements.length < 3 || matters(isQuery) || matters(isUnknown)) statements.push(placed);
    }
  }
  // Unknown text before a SELECT may be its CTEs, and with no SELECT it may be the whole query.
  const [first, second] = statements;
  const hasPrelude = first && second?.tokens === first.tokens && isUnknown(first) && isQuery(second);
  if (hasPrelude) statements.splice(0, 2, { ...second, first: first.first });
  const select = statements.find(isQuery) ?? statements.find(isUnknown);
  const other = statements.find((statement) => statement !== select);
  if (!select) {
    const span = other ? spanIn(other, other.verbAt, other.verbAt + 1) : { start: 0, end: 0 };
    return { span, problem: 'A materialized file must be one SELECT, and this one has none.' };
  }
  if (other) {
    const problem = 'A materialized file must be one SELECT and nothing else. Move this statement to another task.';
    return { span: spanIn(other, other.first, other.end), problem };
  }
  const fault = clauseFault(select) ?? temporaryTable(select) ?? unnamedColumn(select);
  if (fault) return { span: spanIn(select, fault.first, fault.end), problem: fault.problem };
  return { span: spanIn(select, select.first, select.end) };
}

function spanIn({ tokens, offset }: BatchStatement, first: number, end: number): Span {
  return shifted(tokens.span(first, end), offset);
}

function isQuery({ verb }: BatchStatement): boolean {
  return verb === 'SELECT';
}

function isUnknown({ tokens, first }: BatchStatement): boolean {
  return tokens.isUnknown(first);
}

function clauseFault({ tokens, first, end }: BatchStatement): Fault | undefined {
  // For each open parenthesis: whether its SELECT lacks TOP, and where its ORDER BY is until OFFSET or FOR excuses it.
  const outer: (typeof level)[] = [];
  let level: { lacksTop?: boolean; orderAt?: number } = {};
  for (let at = first; at < end; at++) {
    const key = tokens.key(at);
    const fault = (problem: string) => ({ first: at, end: at + 1, problem });
    if (key === 'INTO') return fault("A materialized SELECT is stored under its task's name. Remove INTO.");
    if (key === 'OPTION')
      return fault("A view can't have OPTION. In a table, it must end the task's own SQL, and hold no tag.");
    if (tokens.kind(at) === 'variable' && !tokens.text(at).startsWith('@@')) {
      return fault(`A materialized SELECT can't use the variable ${tokens.text(at)}. Use a param instead.`);
    }
    if (key === 'SELECT') level.lacksTop = !mayHaveTop(tokens, at);
    else if (SET_OPERATORS.has(key)) level.lacksTop = true;
    else if (key === 'ORDER' && level.lacksTop) level.orderAt = at;
    else if (key === 'FOR' || (key === 'OFFSET' && !/^(BY|,)$/.test(tokens.key(at - 1)))) level.orderAt = undefined;
    else if (key === '(') {
      outer.push(level);
      level = {};
    } else if (key === ')') {
      if (level.orderAt !== undefined) break;
      level = outer.pop() ?? level;
    }
  }
  if (level.orderAt === undefined) return undefined;
  const problem = 'A table or view keeps no order, so ORDER BY needs TOP or OFFSET here. Remove it.';
  return { first: level.orderAt, end: Math.min(level.orderAt + 2, end), problem };
}

function mayHaveTop(tokens: Tokens, selectAt: number): boolean {
  const at = /^(ALL|DISTINCT)$/.test(tokens.key(selectAt + 1)) ? selectAt + 2 : selectAt + 1;
  return tokens.key(at) === 'TOP' || tokens.isUnknown(at);
}

function temporaryTable(select: BatchStatement): Fault | undefined {
  const name = sourcesOf(select.tokens, select).find((source) => partOf(source).startsWith('#'));
  const problem = `A materialized SELECT can't read the temporary table ${name?.parts.at(-1)}. Use a CTE or another task.`;
  return name && { first: name.first, end: name.end, problem };
}

const ENDS_COLUMNS = /^(,|FROM|WHERE|GROUP|HAVING|ORDER|UNION|EXCEPT|INTERSECT|FOR|;)$/;

/** Only what is sure to have no name: a column that ends as no name or alias can. */
function unnamedColumn({ tokens, verbAt, end }: BatchStatement): Fault | undefined {
  if (tokens.key(verbAt) !== 'SELECT') return undefined;
  let first = /^(ALL|DISTINCT)$/.test(tokens.key(verbAt + 1)) ? verbAt + 2 : verbAt + 1;
  if (tokens.key(first) === 'TOP') first = tokens.after(first + 1);
  while (/^(PERCENT|WITH|TIES)$/.test(tokens.key(first))) first++;
  for (let at = first; at <= end; at = tokens.after(at)) {
    if (at < end && (!ENDS_COLUMNS.test(tokens.key(at)) || tokens.key(at - 1) === 'DISTINCT')) continue;
    const isValue = /^(\)|END|NULL)$/.test(tokens.key(at - 1)) || tokens.kind(at - 1) === 'number';
    const isOperand = at - first > 2 && /^[-+*/%]$/.test(tokens.key(at - 2));
    const isLoneString = at - first === 1 && tokens.kind(first) === 'string';
    if (at > first && (isValue || isOperand || isLoneString) && tokens.key(first + 1) !== '=') {
      return { first, end: at, problem: 'Every column of a materialized SELECT needs a name. Add AS and a name.' };
    }
    if (at >= end || tokens.key(at) !== ',') break;
    first = at + 1;
  }
  return undefined;
}
