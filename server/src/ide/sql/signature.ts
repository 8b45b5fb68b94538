// The parameters of the procedure that an EXEC calls.
import type { Span } from '../../base';
import { codeOnly, type Execute, type ProcedureCall } from '../../tsql';
import { inScript } from '../cursor';
import type { Signature } from '../markdown';
import type { FileOffset, Snapshot } from '../snapshot';
import { boundAt } from './bound';
import { parameterType, shown, spaced } from './names';

export function executeSignature(snapshot: Snapshot, at: FileOffset): Signature | undefined {
  const inside = inScript(snapshot.pipeline, at);
  for (const { binding, rendering, offset } of inside ? boundAt(snapshot, inside) : []) {
    const calls = [...binding.calls.values()].filter(({ execute }) => (execute.procedure?.end ?? Infinity) < offset);
    const call = calls.sort((a, b) => a.execute.start - b.execute.start).at(-1);
    const parameters = call?.procedure?.parameters;
    if (!call?.procedure || !parameters || !holds(rendering.sql, call.execute, offset)) continue;
    let label = shown(call.procedure.home.label);
    const spans = parameters.map((parameter, index): Span => {
      label += index ? ', ' : ' ';
      const start = label.length;
      label += shown(spaced(parameter.name, parameterType(parameter)));
      return { start, end: label.length };
    });
    return { label, parameters: spans, active: activeParameter(rendering.sql, call, offset) };
  }
  return undefined;
}

/** Past its end, the cursor is in it on the same line, or after a comma. */
function holds(sql: string, { args, procedure, end }: Execute, offset: number): boolean {
  const last = args.findLast(({ start, end }) => start < end)?.end ?? procedure?.end ?? end;
  return offset <= last || /^(?:[ \t]*|\s*[,=]\s*)@?$/.test(codeOnly(sql.slice(last, offset)));
}

function activeParameter(sql: string, { execute, procedure }: ProcedureCall, offset: number): number {
  const parameters = procedure?.parameters ?? [];
  const { args } = execute;
  const isPassed = ({ start, end }: Span, index: number): boolean =>
    start < end && codeOnly(sql.slice(end, Math.min(offset, args[index + 1]?.start ?? offset))).includes(',');
  const index = args.filter(isPassed).length;
  const named = args[index]?.parameter;
  if (!named && !args.slice(0, index).some(({ parameter }) => parameter)) return Math.min(index, parameters.length);
  // After a named argument, only another can follow.
  const given = args.map(({ parameter }, at) => parameter?.key ?? (at < index ? parameters[at]?.key : undefined));
  const value = args[index]?.value;
  const typed = value?.kind === 'variable' ? value.key : '';
  const found = parameters.findIndex(({ key }) =>
    named ? key === named.key : !given.includes(key) && key.startsWith(typed),
  );
  return found < 0 ? parameters.length : found;
}
