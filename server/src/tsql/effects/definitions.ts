// What the statements that define, drop and look after objects do themselves. Their queries and bodies are not here.

import type { AlterTable, Command, CreateRoutine, CreateTable, Declaration, Name, TableBody, TypeName } from '../tree';
import { textsOf } from '../tree';
import { isSame, nameOf } from './names';
import type { EffectRecorder } from './recorder';
import type { Creation, Tie } from './script';

const TRIGGER_EVENTS = ['insert', 'update', 'delete'] as const;

export function recordTable(recorder: EffectRecorder, statement: CreateTable | AlterTable): void {
  const { name, history } = statement;
  if (statement.kind === 'create table') {
    recorder.create(name, 'table', statement);
    if (statement.query) recorder.write(name, 'into');
  } else if (statement.switchTo) {
    recorder.write(name, 'switch');
    recorder.readImplied(name);
    recorder.write(statement.switchTo, 'switch');
  } else {
    recorder.write(name, 'alter');
    needType(recorder, statement.altered?.type);
  }
  needColumnTypes(recorder, statement);
  for (const { name, object } of statement.storage) recorder.need(name, object);
  for (const { references } of statement.constraints) {
    if (!references) continue;
    const { table, onDelete, onUpdate } = references;
    recorder.given?.add(table.start);
    const parent = isSame(table, name) ? undefined : recorder.read(table, true);
    if (!parent) continue;
    parent.tie = tieOf('foreign key', name, {});
    if (onDelete) parent.tie.passes.delete = onDelete === 'cascade' ? 'delete' : 'update';
    if (onUpdate) parent.tie.passes.update = 'update';
  }
  const made = history && recorder.create(history, 'table', statement);
  if (!made) return;
  // The server creates it if it is missing.
  made.conditional = true;
  made.implied = true;
  made.tie = tieOf('history', name, { delete: 'insert', update: 'insert' });
}

/** With what must exist when it is created: its table and its types. */
export function recordRoutine(recorder: EffectRecorder, routine: CreateRoutine): Creation | undefined {
  const { name, object, verb, trigger, returns } = routine;
  const creation = recorder.create(name, object, routine, verb === 'alter');
  if (creation) creation.deferred = !routine.schemaBound && !(returns && 'query' in returns);
  if (creation && trigger) {
    creation.target = recorder.need(trigger.table, 'table');
    creation.events = TRIGGER_EVENTS.filter((event) => trigger.events.includes(event));
  }
  needTypes(recorder, routine.parameters);
  if (returns && 'variable' in returns) needTypes(recorder, [returns.variable]);
  if (returns && 'type' in returns) needType(recorder, returns.type);
  return creation;
}

export function recordCommand(recorder: EffectRecorder, command: Command): void {
  let old: Name | undefined;
  for (const { role, object, name } of command.objects) {
    if (role === 'need') recorder.need(name, object);
    else if (role === 'create') recorder.create(name, object ?? 'table', command);
    else if (role === 'from') old = name;
    else if (role !== 'to') recorder.write(name, role);
    // What the new name leaves out stays as it was.
    else if (old) recorder.rename(old, nameOf([...textsOf(old).slice(0, -name.parts.length), ...textsOf(name)], name));
  }
  const database = command.verb === 'USE' ? command.objects[0]?.name.parts[0] : undefined;
  if (database?.text) recorder.database = database.text;
}

export function needTypes(recorder: EffectRecorder, declarations: Declaration[]): void {
  for (const { type, table } of declarations) {
    needType(recorder, type);
    if (table) needColumnTypes(recorder, table);
  }
}

export function needColumnTypes(recorder: EffectRecorder, { columns }: TableBody): void {
  for (const { type } of columns) needType(recorder, type);
}

/** One with no schema is most likely the server's own. */
function needType(recorder: EffectRecorder, type: TypeName | undefined): void {
  if (type && type.name.parts.length > 1) recorder.need(type.name, 'type');
}

function tieOf(kind: Tie['kind'], table: Name, passes: Tie['passes']): Tie {
  return { kind, table: textsOf(table), passes };
}
