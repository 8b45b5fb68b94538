// Aggregates and window functions in the clauses that are worked out before there are groups or windows.
import type { Expression } from '../tree';
import type { Binder } from './binder';
import type { Scope } from './binding';
import { bindCondition, bindValue, isAggregate } from './expressions';
import { operandsOf } from './grouping';
import type { Value } from './objects';

type Clause = 'WHERE' | 'ON' | 'GROUP BY' | 'HAVING' | 'SET';

const IN_A_CTE = 'Give it a name in a CTE or a subquery, and use that name here.';

export function bindClause(binder: Binder, clause: Clause, node: Expression | undefined, scope: Scope): void {
  const { callsOverRows } = binder;
  bindCondition(binder, node, scope);
  if (node && binder.callsOverRows > callsOverRows) checkClause(binder, clause, node, scope);
}

/** The right side of an UPDATE's SET. */
export function bindAssignedValue(binder: Binder, node: Expression, scope: Scope): Value {
  const { callsOverRows } = binder;
  const value = bindValue(binder, node, scope);
  if (binder.callsOverRows > callsOverRows) checkClause(binder, 'SET', node, scope);
  return value;
}

function checkClause(binder: Binder, clause: Clause, node: Expression, scope: Scope): void {
  // In a nested query, an aggregate may be the outer query's.
  if (binder.isWhole) checkCalls(binder, clause, node, clause !== 'HAVING' && !scope.parent);
}

function checkCalls(binder: Binder, clause: Clause, node: Expression, barsAggregates: boolean): void {
  if (node.kind === 'call' && node.over) {
    binder.report('misplaced-aggregate', node.name, `A window function can't stand in ${clause}. ${IN_A_CTE}`, true);
  } else if (node.kind === 'call' && barsAggregates && isAggregate(node) && !node.within) {
    const advice = clause === 'WHERE' ? 'Test it in HAVING, or select it in a subquery.' : IN_A_CTE;
    binder.report('misplaced-aggregate', node.name, `An aggregate can't stand in ${clause}. ${advice}`, true);
  } else for (const operand of operandsOf(node)) checkCalls(binder, clause, operand, barsAggregates);
}
