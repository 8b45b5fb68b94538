// Variables, parameters, and the procedures, functions and triggers that have them.

import type { CreateRoutine, Declaration, Statement } from '../tree';
import { textsOf } from '../tree';
import { type Binder, Locals } from './binder';
import type { Routine } from './binding';
import { bindValue } from './expressions';
import { checkResultNames } from './names';
import type { Parameter, SqlObject, Variable } from './objects';
import { bindQuery } from './queries';
import { isComputed, nameOf, newColumn, unknownObject } from './shapes';
import { variableHome } from './sources';
import { declaredHome, declaredType, define, inSchemaOf, madeObject, sourceFor, withBody } from './tables';
import { isBuiltIn } from './types';

export function declareVariable(binder: Binder, declaration: Declaration): void {
  const value = declaration.value && bindValue(binder, declaration.value, undefined);
  const declared = declare(binder, declaration);
  // A DECLARE in a loop sets its variable only if it has a value.
  if (declared.kind === 'variable' && value) binder.flow(declared, value, { replaces: true });
}

function declare(binder: Binder, declaration: Declaration): Variable | SqlObject {
  const { name } = declaration;
  const declared = tableOf(binder, declaration) ?? {
    kind: 'variable',
    name: name.text,
    key: name.key,
    type: declaration.type && declaredType(binder, declaration.type),
    span: name,
  };
  const { variables, mayLackDeclarations } = binder.locals;
  const earlier = variables.get(name.key);
  const spelling = earlier?.kind === 'variable' ? earlier.name : earlier?.home.label;
  if (spelling === name.text && !mayLackDeclarations && !isComputed(spelling)) {
    const message = `${spelling} is already declared. A variable lasts until the next GO, whatever block it stands in.`;
    binder.report('duplicate-name', name, message);
  }
  variables.set(name.key, declared);
  binder.refer(name, declared, 'declaration');
  return declared;
}

function tableOf(binder: Binder, { name, table, type }: Declaration): SqlObject | undefined {
  const home = variableHome(name);
  if (table) return withBody(binder, madeObject(binder, home, 'table'), table);
  const found = type && !isBuiltIn(declaredType(binder, type)) ? binder.database.find(type.name) : undefined;
  if (found?.kind !== 'type' || found.columns.length === 0) return undefined;
  return { ...found, home, kind: 'table', columns: found.columns.map((column) => ({ ...column, home })) };
}

/** `temporaries` are those of its caller, where that is known. */
export function bindRoutine(
  binder: Binder,
  statement: CreateRoutine,
  temporaries: SqlObject[],
  bindBody: (body: Statement[]) => void,
): void {
  const { name, returns, trigger } = statement;
  const { database, locals } = binder;
  const object: SqlObject = { ...madeObject(binder, declaredHome(binder, name), statement.object), open: true };
  const routine: Routine = { object, parameters: [], columns: [], result: undefined, table: undefined };
  const isInline = returns !== undefined && 'query' in returns;
  binder.locals = Object.assign(new Locals(), { routine, mayLackDeclarations: !binder.isWhole });
  binder.database = isInline ? database : database.forRoutine();
  for (const table of isInline ? [] : temporaries) binder.database.set(table);
  inSchemaOf(binder, textsOf(name), () => {
    routine.parameters = statement.parameters.map((parameter) => declare(binder, parameter));
    // In `p;2`, one name stands for several procedures.
    if (binder.isWhole && binder.sql[name.end] !== ';')
      object.parameters = statement.parameters.map((one, at) => parameterFrom(one, routine.parameters[at]));
    bindResult(binder, statement, routine);
    if (trigger) {
      binder.locals.changedRows = { ...binder.database.find(trigger.table) };
      binder.locals.triggerScope = { sources: [sourceFor(binder.locals.changedRows)], parent: undefined };
    }
    routine.table = binder.locals.changedRows;
    if (binder.records) binder.binding.routines.set(statement, routine);
    bindBody(statement.body);
  });
  Object.assign(binder, { database, locals, statement });
  if (statement.object !== 'trigger') define(binder, object, name, statement.guarded);
  else if (trigger && insteadOfInsert(binder.sql, statement)) {
    // The trigger may fill what an INSERT leaves out.
    const table = database.find(trigger.table);
    database.set({
      ...table,
      columns: table.columns.map((column) => ({ ...column, filled: column.filled ?? 'default' })),
    });
  }
}

export function insteadOfInsert(sql: string, { trigger, start, headEnd }: CreateRoutine): boolean {
  return !!trigger?.events.includes('insert') && /\bINSTEAD\s+OF\b/i.test(sql.slice(start, headEnd));
}

/** A table that isn't passed is empty, and a type that isn't known may be a table's. */
function parameterFrom({ name, value, output }: Declaration, declared: Variable | SqlObject | undefined): Parameter {
  const type = declared?.type;
  return { name: name.text, key: name.key, type, optional: value !== undefined || !type || !isBuiltIn(type), output };
}

function bindResult(binder: Binder, { returns, name }: CreateRoutine, routine: Routine): void {
  const { object } = routine;
  if (object.kind === 'procedure')
    routine.result = { kind: 'variable', name: 'RETURN', key: '', type: undefined, span: name };
  if (!returns) return;
  if ('type' in returns) {
    object.type = declaredType(binder, returns.type);
    routine.result = { kind: 'variable', name: 'RETURN', key: '', type: object.type, span: name };
    return;
  }
  const declared = 'variable' in returns ? declare(binder, returns.variable) : undefined;
  const table = declared?.kind === 'variable' ? unknownObject(object.home) : declared;
  const result = 'query' in returns && returns.query ? bindQuery(binder, returns.query, undefined) : undefined;
  if (result) checkResultNames(binder, result, object.home.label);
  const rows = table ?? result;
  routine.columns = rows?.columns ?? [];
  object.columns = routine.columns.map((column) => ({
    ...newColumn(nameOf(column), column.type, object.home),
    doubt: column.doubt === 'maybe' ? column.doubt : undefined,
  }));
  object.open = rows?.open ?? true;
  object.certain = rows?.certain ?? false;
}
