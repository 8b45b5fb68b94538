// Which statements raise an error, and what a CATCH that raises none does instead.
import { allStatements, type Block, type Command, firstSelectOf } from '../tree';

/** A severity of 10 or less is only a message. */
export function mayRaise(sql: string, { verb, values: [, severity] }: Command): boolean {
  if (verb !== 'RAISERROR') return verb === 'THROW';
  return severity?.kind !== 'number' || !(Number(sql.slice(severity.start, severity.end)) <= 10);
}

/** How a handler lets its caller, or the code after it, know of the error. */
export function signalsOf(sql: string, handler: Block): { returnsCode: boolean; tellsLaterCode: boolean } {
  let returnsCode = false;
  let jumps = false;
  const declared = new Set<string>();
  const set: string[] = [];
  for (const statement of allStatements(handler.body)) {
    if (statement.kind === 'command') {
      const { verb, start, end } = statement;
      jumps ||= verb === 'GOTO';
      returnsCode ||= verb === 'RETURN' && !/^RETURN[\s(0)]*$/i.test(sql.slice(start, end));
    } else if (statement.kind === 'declare') for (const { name } of statement.variables) declared.add(name.key);
    else if (statement.kind === 'set') set.push(statement.variable.key);
    else if (statement.kind === 'query')
      for (const item of firstSelectOf(statement)?.items ?? [])
        if (item.kind === 'value' && item.assigns) set.push(item.assigns.variable.key);
  }
  return { returnsCode, tellsLaterCode: jumps || set.some((key) => !declared.has(key)) };
}
