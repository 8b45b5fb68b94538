// A file that is stored as a table or a view has to be what a view can hold.

import type { Span } from '../base';
import { partOf } from './effects/names';
import { headOf } from './head';
import { shifted } from './syntax/batches';
import { Tokens } from './syntax/tokens';
import { UNKNOWN } from './syntax/unknown';
import {
  allStatements,
  eachChild,
  firstSelectOf,
  type ParsedScript,
  type Query,
  type SelectItem,
  type Statement,
  type TreeNode,
} from './tree';

/** With no problem, `span` is the SELECT from its first token to its last; else it is what is wrong. */
export interface SoleSelect {
  span: Span;
  problem?: string;
}

export function soleSelect({ sql, batches, unread }: ParsedScript): SoleSelect {
  const statements = batches.flatMap((batch) => batch.statements);
  const [first, second] = statements;
  // The limit is reported with the effects, and nothing can be said of what is cut short.
  if (unread) return { span: { start: first?.start ?? unread.start, end: unread.end } };
  const isUnknown = (statement: Statement) => statement.hasUnknown && headOf(sql, statement).tokens.isUnknown(0);
  // Unknown text before a SELECT may be its CTEs, and with no SELECT it may be the whole query.
  const select = allStatements(statements).find(isQuery) ?? statements.find(isUnknown);
  const hasPrelude = first && second === select && batches[0]?.statements[1] && isUnknown(first);
  const other = statements.find((statement) => statement !== select && !(hasPrelude && statement === first));
  if (!select) {
    const span = other ? verbOf(sql, other) : { start: 0, end: 0 };
    return { span, problem: 'A materialized file must be one SELECT, and this one has none.' };
  }
  if (other) {
    const problem = 'A materialized file must be one SELECT and nothing else. Move this statement to another task.';
    return { span: headOf(sql, other).span, problem };
  }
  const span = { start: (first ?? select).start, end: select.end };
  if (select.kind !== 'query') return { span };
  return clauseFault(sql, select) ?? (select.broken ? undefined : unnamedColumn(sql, select)) ?? { span };
}

/** CTEs with nothing after them are none. */
function isQuery(statement: Statement): boolean {
  const select = statement.kind === 'query' ? firstSelectOf(statement) : undefined;
  return select !== undefined && (select.start < select.end || statement.hasUnknown);
}

/** The first `count` tokens of some text; with a negative count, its last. */
function wordsIn(sql: string, text: Span, count: number): Span {
  const tokens = new Tokens(sql.slice(text.start, text.end));
  const [first, end] = count < 0 ? [tokens.length + count, tokens.length] : [0, count];
  return shifted(tokens.span(first, end), text.start);
}

function verbOf(sql: string, statement: Statement): Span {
  const start = ('outputs' in statement && statement.ctes.at(-1)?.end) || statement.start;
  return wordsIn(sql, { start, end: statement.end }, 1);
}

/** The first in the text. */
function clauseFault(sql: string, query: Query): SoleSelect | undefined {
  let first: SoleSelect | undefined;
  const visit = (node: TreeNode): void => {
    const fault = first && first.span.start < node.start ? undefined : faultIn(sql, node);
    if (fault && !(first && first.span.start < fault.span.start)) first = fault;
    eachChild(node, visit);
  };
  visit(query);
  return first;
}

function faultIn(sql: string, node: TreeNode): SoleSelect | undefined {
  if (node.kind === 'select' && node.into) {
    const span = wordsIn(sql, { start: node.start, end: node.into.start }, -1);
    return { span, problem: "A materialized SELECT is stored under its task's name. Remove INTO." };
  }
  if (node.kind === 'query' && node.orderBy && !mayBeOrdered(sql, node)) {
    const problem = 'A table or view keeps no order, so ORDER BY needs TOP or OFFSET here. Remove it.';
    return { span: wordsIn(sql, node.orderBy, 2), problem };
  }
  if (node.kind === 'query' && node.hints) {
    const problem = "A view can't have OPTION. In a table, it must end the task's own SQL, and hold no tag.";
    return { span: wordsIn(sql, node.hints, 1), problem };
  }
  const isSource = node.kind === 'table' || node.kind === 'function';
  const variable = node.kind === 'variable' ? node : isSource && sql[node.start] === '@' && node.name.parts[0];
  if (variable) {
    const problem = `A materialized SELECT can't use the variable ${variable.text}. Use a param instead.`;
    return { span: { start: variable.start, end: variable.end }, problem };
  }
  if (!isSource || !partOf(node.name).startsWith('#')) return undefined;
  const { start, end, parts } = node.name;
  const problem = `A materialized SELECT can't read the temporary table ${parts.at(-1)?.text}. Use a CTE or another task.`;
  return { span: { start, end }, problem };
}

function mayBeOrdered(sql: string, { arms, limits, format }: Query): boolean {
  const [arm, ...others] = arms;
  if (limits.length || format) return true;
  if (others.length) return false;
  return arm?.kind !== 'select' || !!arm.top || sql[arm.items[0]?.start ?? -1] === UNKNOWN;
}

function unnamedColumn(sql: string, query: Query): SoleSelect | undefined {
  const item = firstSelectOf(query)?.items.find((one) => isUnnamed(sql, one));
  const problem = 'Every column of a materialized SELECT needs a name. Add AS and a name.';
  return item && { span: { start: item.start, end: item.end }, problem };
}

/** Only what is sure to have no name. Unknown text at the end may hold an alias, and `+a` and `$node_id` are columns. */
function isUnnamed(sql: string, item: SelectItem): boolean {
  if (item.kind === 'star' || item.alias || sql[item.end - 1] === UNKNOWN) return false;
  const { value } = item;
  if (value.kind === 'operation') return value.operands.length > 1 || value.operators[0] !== '+';
  return !/^(?:column|keyword|unknown|missing)$/.test(value.kind);
}
