// EXEC: a procedure's arguments, and what the call may do to the objects.
import { counted, listed } from '../../base';
import type { Argument, Execute } from '../tree';
import type { Binder } from './binder';
import type { ProcedureCall } from './binding';
import { applyBoundDefault, boundDefaultIn } from './bound-defaults';
import { runProcedure, runsText, runText } from './dynamic';
import { bindCondition, bindValue } from './expressions';
import type { Column, Parameter, SqlObject } from './objects';
import { assignVariable } from './queries';
import { applyRename, renameIn } from './renames';
import { valueFrom } from './shapes';

export function bindExecute(binder: Binder, execute: Execute, into?: Column[]): void {
  const { database, locals } = binder;
  const first = execute.procedure?.parts[0];
  const isVariable = first?.text.startsWith('@');
  if (first && isVariable) bindCondition(binder, { ...first, kind: 'variable' }, undefined);
  bindCondition(binder, execute.text, undefined);
  const isText = runsText(execute);
  const procedure = execute.procedure && !isVariable && !isText ? database.find(execute.procedure) : undefined;
  const parameters = procedure ? matchArguments(binder, execute, procedure) : [];
  const args = execute.args.map(({ value, output }, at): ProcedureCall['args'][number] => ({
    parameter: parameters[at],
    value: bindValue(binder, value, undefined),
    passed: value.kind === 'variable' ? locals.variables.get(value.key) : undefined,
    output,
  }));
  if (execute.status) assignVariable(binder, execute.status, valueFrom(execute.status, []), true);
  if (binder.records && binder.statement)
    binder.binding.calls.set(binder.statement, { execute, procedure, args, temporaries: database.temporaries(), into });

  const rename = renameIn(binder.sql, execute);
  const boundDefault = boundDefaultIn(binder.sql, execute);
  if (rename) applyRename(binder, rename);
  else if (boundDefault) applyBoundDefault(binder, boundDefault);
  else if (isText && !execute.remote) runText(binder);
  else runProcedure(binder, execute);
}

/** The parameter of each argument. */
function matchArguments(binder: Binder, execute: Execute, procedure: SqlObject): (Parameter | undefined)[] {
  const { parameters, home, certain } = procedure;
  // `p;2` is another procedure than `p`.
  const { end } = execute.procedure ?? execute;
  if (end < execute.end && binder.sql[end] === ';') return [];
  if (!parameters || (procedure.kind !== 'procedure' && procedure.kind !== 'function')) return [];
  binder.spend(parameters.length * (1 + execute.args.length));
  const before = binder.binding.findings.length;
  const refuse = (at: Argument | Execute, message: string): void => {
    if (binder.isWhole && binder.binding.findings.length === before)
      binder.report('wrong-arguments', at, message, certain);
  };
  const given = new Set<Parameter>();
  let hasNamed = false;
  const matched = execute.args.map((argument, at) => {
    const name = argument.parameter;
    hasNamed ||= name !== undefined;
    const parameter = name ? parameters.find(({ key }) => key === name.key) : hasNamed ? undefined : parameters[at];
    if (name && parameter) binder.refer(name, { kind: 'parameter', of: procedure, parameter }, 'read');
    if (name && !parameter) {
      const names = parameters.map((one) => one.name);
      binder.misspelt('wrong-arguments', name, names, `${home.label} has no parameter ${name.text}.`, certain);
    } else if (!parameter) {
      const tooMany = `${home.label} takes ${counted(parameters.length, 'argument')}, and is given ${execute.args.length}.`;
      refuse(argument, hasNamed ? 'After an argument with a name, each needs one: write @name = value.' : tooMany);
    } else if (given.has(parameter)) refuse(argument, `${parameter.name} is given twice.`);
    else if (argument.output && !parameter.output)
      refuse(argument, `${parameter.name} of ${home.label} is not declared as OUTPUT, so it gives nothing back.`);
    if (parameter && argument.value.kind !== 'default') given.add(parameter);
    return parameter;
  });
  const missing = parameters.filter((one) => !one.optional && !given.has(one)).map(({ name }) => name);
  if (missing.length)
    refuse({ ...execute, ...execute.procedure }, `${home.label} needs a value for ${listed(missing, 'and')}.`);
  return matched;
}
