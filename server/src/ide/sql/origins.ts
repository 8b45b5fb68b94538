// Where a value comes from, as far as one script tells.
import { groupBy, weaklyMemoized } from '../../base';
import type { Binding, Column, Flow, Input, Variable } from '../../tsql';
import { columnType, shown, spaced } from './names';

/** The stored columns, parameters and functions that flow into some inputs, and what can't be followed. Each is plain text. */
export function originsOf(binding: Binding, inputs: Input[]): string[] {
  const parameters = new Set<unknown>([...binding.routines.values()].flatMap((routine) => routine.parameters));
  const origins = new Set<string>();
  const seen = new Set(inputs);
  const follow = (more: Input[]): void => {
    for (const input of more) seen.add(input);
  };
  for (const input of seen) {
    if (input.kind === 'unknown') origins.add(`something unknown, since ${input.why}`);
    else if (input.kind === 'result') {
      origins.add(spaced(`the function ${input.of.home.label}`, input.column && `(${input.column.name})`));
      follow(input.args.flatMap((argument) => argument.inputs));
    } else if (input.kind === 'column' && !input.home) follow(input.value?.inputs ?? []);
    else {
      const flows = input.kind === 'column' && input.home?.kind === 'stored' ? [] : flowsInto(binding, input);
      follow(flows.flatMap(({ value }) => value.inputs));
      if (parameters.has(input)) origins.add(`the parameter ${input.name}`);
      if (input.kind === 'column' && !flows.length)
        origins.add(spaced(`${input.home?.label}.${input.name}`, columnType(input)));
    }
  }
  return [...origins].map(shown);
}

/** All that the script stores in a variable or a table's column, wherever it does so. */
export function flowsInto(binding: Binding, target: Column | Variable): Flow[] {
  return flowsByTarget(binding).get(identityOf(target)) ?? [];
}

const flowsByTarget = weaklyMemoized(({ flows }: Binding) =>
  groupBy(
    [...flows.values()].flat().filter(({ isReset }) => !isReset),
    ({ target }) => identityOf(target),
  ),
);

function identityOf(target: Column | Variable): unknown {
  return target.kind === 'column' && target.home ? `${target.home.id}\n${target.key}` : target;
}
