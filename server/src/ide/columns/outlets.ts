// Who gets to see the name of each item of a select list.
import { eachChild, type ParsedScript, type SelectItem, type TreeNode } from '../../tsql';

/**
 * `position`: nobody, as in INSERT … SELECT. `script`: the rest of the script, through a CTE, a derived table or a temporary
 * table. `object`: those who read a view, function or table. `result`: the caller. `data`: it is part of XML or JSON.
 */
export type Outlet = 'position' | 'script' | 'object' | 'result' | 'data';

export function outletsOf({ batches }: ParsedScript, isModel: boolean): Map<SelectItem, Outlet> {
  const outlets = new Map<SelectItem, Outlet>();

  function visit(node: TreeNode, outlet: Outlet): void {
    if (node.kind === 'star' || node.kind === 'value')
      outlets.set(node, node.kind === 'value' && node.assigns ? 'position' : outlet);
    const ofParts = outletsOfParts(node, outlet);
    eachChild(node, (child) => visit(child, ofParts.get(child) ?? ('broken' in child ? ofStatement : 'position')));
  }

  const ofStatement = isModel ? 'object' : 'result';
  for (const { statements } of batches) for (const statement of statements) visit(statement, ofStatement);
  return outlets;
}

/** Of the children whose names count. */
function outletsOfParts(node: TreeNode, outlet: Outlet): Map<TreeNode | undefined, Outlet> {
  const parts = new Map<TreeNode | undefined, Outlet>();
  if ('ctes' in node) for (const { query, columns } of node.ctes) if (!columns) parts.set(query, 'script');
  if ('outputs' in node)
    for (const { items, into } of node.outputs) for (const item of into ? [] : items) parts.set(item, outlet);
  if (node.kind === 'query') parts.set(node.arms[0], node.format ? 'data' : outlet);
  else if (node.kind === 'select') {
    const into = node.into?.parts.at(-1)?.text;
    for (const item of node.items)
      parts.set(item, into === undefined ? outlet : /^#(?!#)/.test(into) ? 'script' : 'object');
  } else if (node.kind === 'derived' && !node.columns) parts.set(node.rows, 'script');
  else if (
    (node.kind === 'create view' || node.kind === 'create table') &&
    (node.kind === 'create table' || !node.columns)
  )
    parts.set(node.query, 'object');
  else if (node.kind === 'create routine' && node.returns && 'query' in node.returns)
    parts.set(node.returns.query, 'object');
  return parts;
}
