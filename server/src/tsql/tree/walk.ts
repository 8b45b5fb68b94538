// Going through a tree. Only what has a `kind` and a span is a node: the children of a CTE, a join or a row are its holder's.
import type { Assignment, Change, Cte, Expression, MergeClause, Select, SelectItem, Source, Values } from './queries';
import type { Declaration, ParsedScript, Statement, StatementBody, TableBody } from './statements';

export type TreeNode = StatementBody | Expression | Select | SelectItem | Source | Values;

type Visit = (node: TreeNode) => void;

const NONE: readonly Statement[] = [];

/** A query, a change or an EXEC may also be a part of another statement. */
export function isStatement(node: TreeNode): node is Statement {
  return 'broken' in node;
}

/** Those directly in a block, a branch, a loop, a TRY and then its CATCH, or a routine. */
export function statementsHeldBy(statement: StatementBody): readonly Statement[] {
  switch (statement.kind) {
    case 'block':
    case 'create routine':
      return statement.body;
    case 'if':
      return [...statement.arms.map(({ body }) => body), statement.otherwise].filter((held) => held !== undefined);
    case 'while':
      return statement.body ? [statement.body] : NONE;
    case 'try':
      return statement.handler ? statement.body.concat(statement.handler.body) : statement.body;
    default:
      return NONE;
  }
}

/** Each statement and then those that it holds, at any depth, in the order of the text. */
export function allStatements(statements: readonly Statement[], found: Statement[] = []): Statement[] {
  for (const statement of statements) {
    found.push(statement);
    allStatements(statementsHeldBy(statement), found);
  }
  return found;
}

/** From a statement of a batch down to the smallest node that touches the offset. Of two that meet there, the later one. */
export function pathAt({ batches }: ParsedScript, offset: number): TreeNode[] {
  const path: TreeNode[] = [];
  let next: TreeNode | undefined;
  const consider = (node: TreeNode): void => {
    if (node.start <= offset && offset <= node.end) next = node;
  };
  each(batches.findLast(({ start }) => start <= offset)?.statements, consider);
  while (next) {
    const node: TreeNode = next;
    path.push(node);
    next = undefined;
    eachChild(node, consider);
  }
  return path;
}

/** Visits the nodes directly in this one, the statements that it holds among them, roughly in the order of the text. */
export function eachChild(node: TreeNode, visit: Visit): void {
  switch (node.kind) {
    case 'operation':
    case 'cast':
      each(node.operands, visit);
      break;
    case 'call':
      each(node.args, visit);
      each(node.within, visit);
      each(node.over, visit);
      break;
    case 'member':
      if (node.of) visit(node.of);
      each(node.args, visit);
      break;
    case 'next value':
      each(node.over, visit);
      break;
    case 'subquery':
    case 'cursor':
    case 'create view':
      if (node.query) visit(node.query);
      break;
    case 'query':
      inCtes(node.ctes, visit);
      each(node.arms, visit);
      each(node.orderBy?.items, visit);
      each(node.limits, visit);
      break;
    case 'select':
      if (node.top) visit(node.top);
      each(node.items, visit);
      each(node.from, visit);
      if (node.where) visit(node.where);
      each(node.groupBy, visit);
      if (node.having) visit(node.having);
      break;
    case 'value':
      if (node.assigns) visit(node.assigns.variable);
      visit(node.value);
      break;
    case 'table':
    case 'function':
      each(node.args, visit);
      break;
    case 'derived':
      visit(node.rows);
      break;
    case 'joins':
      visit(node.first);
      for (const { source, on } of node.joins) {
        visit(source);
        if (on) visit(on);
      }
      break;
    case 'pivot':
    case 'unpivot':
      visit(node.input);
      visit(node.value);
      visit(node.by);
      break;
    case 'values':
      for (const row of node.rows) each(row.values, visit);
      break;
    case 'insert':
    case 'update':
    case 'delete':
    case 'merge':
      inChange(node, visit);
      break;
    case 'execute':
      if (node.status) visit(node.status);
      if (node.text) visit(node.text);
      for (const { value } of node.args) visit(value);
      break;
    case 'block':
      each(node.body, visit);
      break;
    case 'if':
      for (const { condition, body } of node.arms) {
        visit(condition);
        if (body) visit(body);
      }
      if (node.otherwise) visit(node.otherwise);
      break;
    case 'while':
      visit(node.condition);
      if (node.body) visit(node.body);
      break;
    case 'try':
      each(node.body, visit);
      if (node.handler) visit(node.handler);
      break;
    case 'declare':
      inDeclarations(node.variables, visit);
      break;
    case 'set':
      visit(node.variable);
      visit(node.value);
      break;
    case 'fetch':
      each(node.into, visit);
      break;
    case 'create table':
      inTable(node, visit);
      if (node.query) visit(node.query);
      break;
    case 'alter table':
      inTable(node, visit);
      break;
    case 'create type':
      if (node.table) inTable(node.table, visit);
      break;
    case 'create routine': {
      const { returns } = node;
      inDeclarations(node.parameters, visit);
      if (returns && 'variable' in returns) inDeclarations([returns.variable], visit);
      if (returns && 'query' in returns && returns.query) visit(returns.query);
      each(node.body, visit);
      break;
    }
    case 'command':
      each(node.values, visit);
      if (node.filter) visit(node.filter);
  }
}

function each(nodes: readonly TreeNode[] | undefined, visit: Visit): void {
  if (nodes) for (const node of nodes) visit(node);
}

function inCtes(ctes: Cte[], visit: Visit): void {
  for (const { query } of ctes) if (query) visit(query);
}

function inChange(change: Change, visit: Visit): void {
  inCtes(change.ctes, visit);
  if (change.top) visit(change.top);
  visit(change.target);
  if (change.kind === 'update') inAssignments(change.assignments, visit);
  if (change.kind === 'merge') {
    visit(change.using);
    visit(change.on);
    for (const clause of change.clauses) inMergeClause(clause, visit);
  }
  for (const { items } of change.outputs) each(items, visit);
  if (change.kind === 'insert') {
    if (change.rows) visit(change.rows);
  } else if (change.kind !== 'merge') {
    each(change.from, visit);
    if (change.where) visit(change.where);
  }
}

function inMergeClause({ condition, action }: MergeClause, visit: Visit): void {
  if (condition) visit(condition);
  if (action.kind === 'update') inAssignments(action.assignments, visit);
  else if (action.kind === 'insert') each(action.row?.values, visit);
  else if (action.kind !== 'delete') visit(action);
}

function inAssignments(assignments: Assignment[], visit: Visit): void {
  for (const { targets, value } of assignments) {
    each(targets, visit);
    visit(value);
  }
}

function inDeclarations(declarations: Declaration[], visit: Visit): void {
  for (const { table, value } of declarations) {
    if (table) inTable(table, visit);
    if (value) visit(value);
  }
}

function inTable({ columns, constraints }: TableBody, visit: Visit): void {
  for (const { value } of columns) if (value) visit(value);
  for (const { value } of constraints) if (value) visit(value);
}
