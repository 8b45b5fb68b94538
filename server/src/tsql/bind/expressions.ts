// What flows into an expression, and its type where that is sure.
import { counted } from '../../base';
import { METHOD } from '../syntax/keywords';
import type { Call, Expression, Literal, Subquery } from '../tree';
import type { Binder, Rows } from './binder';
import type { Scope } from './binding';
import { checkBuiltIn } from './built-ins';
import { noteText } from './dynamic';
import type { FunctionResult, Input, SqlType, Value } from './objects';
import { bindColumn, bindVariable, findColumn, noteFound } from './resolve';
import { copyOf, unfollowed, valueFrom } from './shapes';
import { plainType, resultType, sqlType } from './types';

const AGGREGATES = new Set(
  `any_value approx_count_distinct approx_percentile_cont approx_percentile_disc avg checksum_agg count count_big grouping
   grouping_id json_arrayagg json_objectagg max min product stdev stdevp string_agg sum var varp`.split(/\s+/),
);
/** They take names that are no values of the row. */
const TAKES_NAMES = /^(update|match|contains|freetext|shortest_path|last_node|ai_generate_embeddings)$/;
const NAMES_BY_ROLE = /^(\$identity|identitycol|\$rowguid|rowguidcol)$/i;
const INT = plainType('int');

export function isAggregate({ name, over }: Call): boolean {
  return !over && name.parts.length === 1 && AGGREGATES.has(name.parts[0]?.key ?? '');
}

export function bindValue(binder: Binder, expression: Expression, scope: Scope | undefined): Value {
  if (expression.kind === 'column') {
    const found = bindColumn(binder, expression, scope);
    const isWhole = found.kind === 'column' && found.key === expression.parts.at(-1)?.key;
    return isWhole ? copyOf(expression, found) : valueFrom(expression, [found]);
  }
  const inputs: Input[] = [];
  return valueFrom(expression, inputs, collect(binder, expression, scope, inputs));
}

/** For what flows into no column, such as a WHERE. */
export function bindCondition(binder: Binder, expression: Expression | undefined, scope: Scope | undefined): void {
  if (!expression) return;
  const inputs: Input[] = [];
  collect(binder, expression, scope, inputs);
  binder.noteCondition(inputs);
}

function collect(binder: Binder, node: Expression, scope: Scope | undefined, inputs: Input[]): SqlType | undefined {
  switch (node.kind) {
    case 'column': {
      const found = bindColumn(binder, node, scope);
      inputs.push(found);
      return found.kind === 'column' && found.key === node.parts.at(-1)?.key ? found.type : undefined;
    }
    case 'variable': {
      const found = bindVariable(binder, node, 'read');
      if (found?.kind === 'variable') inputs.push(found);
      else if (!found && !node.key.startsWith('@@')) inputs.push(unfollowed(node, `${node.text} isn't declared here`));
      return found?.type;
    }
    case 'operation': {
      const [operand] = node.operands;
      if (node.operators[0] === 'EXISTS' && operand?.kind === 'subquery') {
        binder.exists++;
        bindSubquery(binder, operand, scope);
        binder.exists--;
      } else collectAll(binder, node.operands, scope, inputs);
      return undefined;
    }
    case 'call':
      return collectCall(binder, node, scope, inputs);
    case 'member':
      if (node.of) collect(binder, node.of, scope, inputs);
      collectAll(binder, node.args, scope, inputs);
      return undefined;
    case 'cast':
      collectAll(binder, node.operands, scope, inputs);
      return sqlType(node.type, 30);
    case 'subquery':
      return collectSubquery(binder, node, scope, inputs);
    case 'next value':
      collectAll(binder, node.over, scope, inputs);
      return undefined;
    case 'unknown':
      inputs.push(unfollowed(node, 'it depends on the run'));
      return undefined;
    case 'missing':
      return undefined;
    default:
      if (binder.records && node.kind === 'string' && /sql:(column|variable)\s*\(/.test(binder.textOf(node)))
        inputs.push(unfollowed(node, 'its XQuery reads a column or a variable'));
      if (binder.records && node.kind === 'keyword' && NAMES_BY_ROLE.test(binder.textOf(node)))
        inputs.push(unfollowed(node, `${binder.textOf(node)} doesn't name its column`));
      return literalType(binder, node);
  }
}

/** Gives the type of the first. */
function collectAll(binder: Binder, nodes: Expression[] | undefined, scope: Scope | undefined, inputs: Input[]) {
  let first: SqlType | undefined;
  for (let at = 0; nodes && at < nodes.length; at++) {
    const type = collect(binder, nodes[at] as Expression, scope, inputs);
    if (at === 0) first = type;
  }
  return first;
}

function literalType(binder: Binder, node: Literal): SqlType | undefined {
  if (node.kind === 'string') noteText(binder, node);
  return node.kind === 'number' && node.end - node.start < 10 && /^\d+$/.test(binder.textOf(node)) ? INT : undefined;
}

function collectCall(binder: Binder, call: Call, scope: Scope | undefined, inputs: Input[]): SqlType | undefined {
  const { parts } = call.name;
  const key = parts.at(-1)?.key ?? '';
  const { length } = binder.outerNames;
  let type: SqlType | undefined;
  if (parts.length > 1) type = collectQualifiedCall(binder, call, scope, inputs);
  else if (TAKES_NAMES.test(key)) {
    const within = key === 'update' ? binder.locals.triggerScope : scope;
    for (const argument of call.args.flatMap((one) => (one.kind === 'operation' ? one.operands : one))) {
      const found = argument.kind === 'column' && findColumn(argument.parts, within);
      if (found) noteFound(binder, argument.parts, found);
      else if (argument.kind === 'variable') collect(binder, argument, scope, inputs);
      if (found && (key === 'contains' || key === 'freetext')) inputs.push(found.column);
    }
  } else {
    const aggregates = isAggregate(call) ? ++binder.aggregates : undefined;
    if (aggregates) binder.callsOverRows++;
    checkBuiltIn(binder, call, key);
    // The tree keeps no `*` among the arguments.
    if (call.args.length === 0 && (key === 'checksum' || key === 'binary_checksum'))
      for (const { columns, open } of scope?.sources ?? [])
        inputs.push(...columns, ...(open ? [unfollowed(call, "some of the columns of its * aren't known")] : []));
    if (key === 'session_context' || key === 'context_info') inputs.push(unfollowed(call, 'the session holds it'));
    type = resultType(key, collectAll(binder, call.args, scope, inputs));
    // In a nested query, the inner one may be the outer query's.
    if (aggregates && binder.aggregates > aggregates && !scope?.parent && !call.within && binder.isWhole) {
      const message = "An aggregate can't hold another. Select the inner one in a CTE or a subquery, or add OVER ().";
      binder.report('misplaced-aggregate', call.name, message);
    }
    // It takes its type from the other argument.
    if (call.args[0]?.kind === 'number' && key === 'nullif') type = undefined;
  }
  collectAll(binder, call.within, scope, inputs);
  collectAll(binder, call.over, scope, inputs);
  if (call.over) binder.callsOverRows++;
  if (binder.outerNames.length > length && (parts.length > 1 || isAggregate(call))) binder.outerNames.length = length;
  return type;
}

/** A method of a column, or a user's function. */
function collectQualifiedCall(binder: Binder, call: Call, scope: Scope | undefined, inputs: Input[]) {
  const owner = call.name.parts.slice(0, -1);
  const method = call.name.parts.at(-1)?.text ?? '';
  const object =
    owner[0]?.key === '$partition' || owner.at(-1)?.key === '$partition' ? undefined : binder.database.find(call.name);
  const found = object?.kind ? undefined : findColumn(owner, scope);
  const mayHaveMethods = found && (METHOD.test(method) || found.column.type?.name.includes('.'));
  if (found && mayHaveMethods) {
    noteFound(binder, owner, found);
    inputs.push(found.column);
  } else if (object && (object.kind || !METHOD.test(method))) {
    inputs.push(bindFunctionCall(binder, call, object, scope));
    return object.type;
  } else if (object) inputs.push(unfollowed(call.name, `it isn't known which table has ${owner.at(-1)?.text}`));
  collectAll(binder, call.args, scope, inputs);
  return undefined;
}

/** A function takes a value for each parameter, with DEFAULT for those that have one. */
export function bindFunctionCall(
  binder: Binder,
  call: Pick<Call, 'name' | 'args' | 'start' | 'end'>,
  of: FunctionResult['of'],
  scope: Scope | undefined,
): FunctionResult {
  const args = call.args.map((argument) => bindValue(binder, argument, scope));
  const { parameters, home, certain } = of;
  if (of.kind === 'function' && parameters && parameters.length !== args.length && binder.isWhole) {
    const names = parameters.map(({ name }) => name).join(', ');
    const message = `${home.label} takes ${counted(parameters.length, 'argument')}${names && ` (${names})`}, and is given ${args.length}.`;
    binder.report('wrong-arguments', call.name, message, certain);
  }
  return { kind: 'result', of, column: undefined, args, span: call };
}

function bindSubquery(binder: Binder, { query }: Subquery, scope: Scope | undefined): Rows {
  return binder.nested.query(binder, query, scope);
}

function collectSubquery(binder: Binder, node: Subquery, scope: Scope | undefined, inputs: Input[]) {
  const rows = bindSubquery(binder, node, scope);
  for (const column of rows.columns) inputs.push(column);
  if (rows.open) inputs.push(unfollowed(node, "the subquery's columns aren't known"));
  if (isCounted(binder, rows) && rows.columns.length > 1) {
    const message = `A subquery that stands for a value gives one column, and this one has ${rows.columns.length}.`;
    binder.report('column-count', rows.items[1] ?? node, message, rows.certain);
  }
  return rows.columns[0]?.type;
}

/** Whether it is known how many columns there are. */
export function isCounted(binder: Binder, { open, columns }: Pick<Rows, 'open' | 'columns'>): boolean {
  return binder.isWhole && !open && !columns.some(({ doubt }) => doubt === 'maybe');
}
