// A value of the run that stands where a column of the table may.
import type { Span } from '../../../base';
import { eachChild, type Identifier, type TreeNode } from '../../../tsql';
import { COMPUTED, mayBe } from '../words';
import { type Doubt, type Subject, scopeAt } from './doubt';

export function inUnknownText({ search, reading, isOurs }: Subject): Doubt[] {
  const { pipeline, word, name } = search;
  if (!COMPUTED.test(reading.rendering.sql)) return [];
  const variables = pipeline.environments.flatMap((environment) =>
    Object.entries(environment.variables).flatMap(([key, value]) => (word.isIn(value) ? key : [])),
  );
  const doubts: Doubt[] = [];
  const seesOurs = (span: Span, qualifier?: string): boolean => {
    for (let scope = scopeAt(reading, span); scope; scope = scope.parent)
      if (scope.sources.some((one) => (qualifier ?? one.key) === one.key && isOurs(one, span.start))) return true;
    return false;
  };
  const checkName = (names: Identifier[], qualifier?: string): void => {
    for (const one of names.filter(
      (one) => COMPUTED.test(one.text) && mayBe(one.text, name) && seesOurs(one, qualifier),
    ))
      doubts.push({ at: reading.placeOf(one), why: 'names a column by a value of the run, which may be this one' });
  };
  const visit = (node: TreeNode, parent?: TreeNode): void => {
    if (node.kind === 'column') checkName(node.parts.slice(-1), node.parts.at(-2)?.key);
    else if (node.kind === 'insert') checkName(node.columns?.names ?? []);
    else if (node.kind === 'unknown' && seesOurs(node)) {
      const at = reading.placeOf(node);
      const tag = pipeline.template(at.file)?.text.slice(at.span.start, at.span.end) ?? '';
      const variable = variables.find((key) => tag.includes(key));
      if (variable) doubts.push({ at, why: `prints the variable '${variable}', which has the name in an environment` });
      else if (parent && /^(value|select|query)$/.test(parent.kind))
        doubts.push({ at, note: 'A value of the run may have the old name' });
    }
    eachChild(node, (child) => visit(child, node));
  };
  for (const { statements } of reading.script.batches) for (const statement of statements) visit(statement);
  return doubts;
}
