// Goes through a batch's statements in the order of the text.

import { counted } from '../../base';
import type { Command, CreateType, DeclareCursor, Drop, Fetch, If, Query, SetVariable, Statement } from '../tree';
import { firstSelectOf, textsOf } from '../tree';
import type { Binder, Rows } from './binder';
import { bindChange } from './changes';
import { bindExecute } from './execute';
import { bindCondition, bindValue, isCounted } from './expressions';
import type { SqlObject, Variable } from './objects';
import { assignVariable, bindQuery } from './queries';
import { applyRename, moveIn } from './renames';
import { bindVariable } from './resolve';
import { bindRoutine, declareVariable } from './routines';
import { copyOf, unfollowed, unknownObject, valueFrom } from './shapes';
import { bindTable } from './sources';
import { reset } from './stores';
import {
  bindAlterTable,
  bindCreateTable,
  bindCreateView,
  bindKeyColumns,
  bindSelectInto,
  declaredHome,
  declaredType,
  define,
  madeObject,
  sourceFor,
  storeUnknown,
  withBody,
} from './tables';

export function bindStatements(binder: Binder, statements: Statement[]): void {
  for (const statement of statements) bindStatement(binder, statement);
}

export function begin(binder: Binder, statement: Statement): void {
  binder.statement = statement;
  if (binder.outerNames.length) binder.outerNames.length = 0;
  if (!binder.records) return;
  const { locals, database, binding } = binder;
  const last = binding.surroundings.at(-1);
  const isSame = last && locals.listed === locals.variables.size && locals.temporaries === database.temporaries();
  const declared = isSame ? [] : [...locals.variables.values()];
  binder.spend(isSame ? 0 : 10 * (declared.length + database.size));
  Object.assign(locals, { listed: locals.variables.size, temporaries: database.temporaries() });
  binding.surroundings.push({
    start: statement.start,
    end: statement.end,
    variables: isSame ? last.variables : declared.filter((one) => one.kind === 'variable'),
    tables: isSame ? last.tables : [...database.temporaries(), ...declared.filter((one) => one.kind !== 'variable')],
    ctes: [],
  });
}

function bindStatement(binder: Binder, statement: Statement | undefined): void {
  if (!statement) return;
  begin(binder, statement);
  binder.locals.mayLackDeclarations ||= statement.broken || (statement.hasUnknown && mayDeclare(binder, statement));
  switch (statement.kind) {
    case 'query':
      bindQueryStatement(binder, statement);
      break;
    case 'insert':
    case 'update':
    case 'delete':
    case 'merge':
      noteResult(binder, statement, bindChange(binder, statement));
      break;
    case 'execute':
      bindExecute(binder, statement);
      break;
    case 'block':
      bindStatements(binder, statement.body);
      break;
    case 'if':
      bindIf(binder, statement);
      break;
    case 'while':
      bindCondition(binder, statement.condition, undefined);
      binder.database.choose([() => bindStatement(binder, statement.body), () => {}]);
      break;
    case 'try':
      bindStatements(binder, statement.body);
      binder.database.doubt();
      binder.database.choose([() => bindStatements(binder, statement.handler?.body ?? []), () => {}]);
      break;
    case 'declare':
      for (const declaration of statement.variables) declareVariable(binder, declaration);
      break;
    case 'cursor':
      bindCursor(binder, statement);
      break;
    case 'set':
      bindSet(binder, statement);
      break;
    case 'fetch':
      bindFetch(binder, statement);
      break;
    case 'create table':
      bindCreateTable(binder, statement);
      break;
    case 'alter table':
      bindAlterTable(binder, statement);
      break;
    case 'create view':
      bindCreateView(binder, statement);
      break;
    case 'create routine':
      bindRoutine(binder, statement, binder.callersTables, (body) => bindStatements(binder, body));
      break;
    case 'create type':
      bindCreateType(binder, statement);
      break;
    case 'create synonym': {
      const synonym = madeObject(binder, declaredHome(binder, statement.name), 'synonym');
      define(binder, { ...synonym, open: true, target: textsOf(statement.target) }, statement.name);
      break;
    }
    case 'drop':
      bindDrop(binder, statement);
      break;
    case 'command':
      bindCommand(binder, statement);
      break;
  }
}

/** Unknown text that starts a line or a statement, or stands in a declaration, may be a DECLARE. */
function mayDeclare(binder: Binder, statement: Statement): boolean {
  return statement.kind === 'declare' || /(^|\n)[ \t]*(\ufffc|\$\()/.test(binder.textOf(statement));
}

function bindQueryStatement(binder: Binder, query: Query & Statement): void {
  const rows = bindQuery(binder, query, undefined);
  const first = firstSelectOf(query);
  if (first?.into) bindSelectInto(binder, query, first, rows);
  else noteResult(binder, query, rows);
}

function noteResult(binder: Binder, statement: Statement, { columns, open, placed }: Rows): void {
  if (!binder.records || (columns.length === 0 && !open)) return;
  binder.binding.results.set(statement, { columns, open, placed });
}

function bindIf(binder: Binder, statement: If & Statement): void {
  const arms = statement.arms.map(({ condition, body }) => () => {
    binder.statement = statement;
    bindCondition(binder, condition, undefined);
    bindStatement(binder, body);
  });
  binder.database.choose([...arms, () => bindStatement(binder, statement.otherwise)]);
}

function bindSet(binder: Binder, { variable, value, compound }: SetVariable): void {
  const { variables, cursors } = binder.locals;
  const other = value.kind === 'column' ? value.parts.at(-1) : value.kind === 'variable' ? value : undefined;
  const declared = other && variables.get(variable.key);
  if (!other || declared?.type?.name !== 'cursor') {
    assignVariable(binder, variable, bindValue(binder, value, undefined), !compound);
    return;
  }
  // `SET @c = other` gives a cursor a second name.
  bindVariable(binder, variable, 'write');
  if (value.kind === 'variable') bindVariable(binder, value, 'read');
  const cursor = cursors.get(other.key);
  if (cursor && !cursors.has(variable.key)) cursors.set(variable.key, { ...cursor, isSure: false });
  else cursors.delete(variable.key);
}

/** Its columns are kept in variables, for FETCH to read. */
function bindCursor(binder: Binder, { name, query }: DeclareCursor): void {
  if (name.text.startsWith('@')) bindVariable(binder, name, 'write');
  const rows = bindQuery(binder, query, undefined);
  const earlier = binder.locals.cursors.get(name.key);
  const fields = rows.columns.slice(0, rows.placed).map((column, at): Variable => {
    // Either of two declarations may be the one that a FETCH meets.
    const field: Variable = earlier?.fields[at] ?? {
      kind: 'variable',
      name: `${name.text}.${column.name || at + 1}`,
      key: '',
      type: column.type,
      span: name,
    };
    binder.flow(field, copyOf(rows.items[at] ?? query, column), { replaces: true });
    return field;
  });
  // Which of two declarations a FETCH meets depends on the branch.
  const isSure =
    isCounted(binder, rows) &&
    (!earlier || earlier.isOlder || (earlier.isSure && earlier.fields.length === fields.length));
  binder.locals.cursors.set(name.key, { fields, isSure, certain: rows.certain });
}

function bindFetch(binder: Binder, statement: Fetch): void {
  const { cursor: name, into } = statement;
  if (name.text.startsWith('@')) bindVariable(binder, name, 'read');
  const cursor = binder.locals.cursors.get(name.key);
  if (cursor?.isSure && binder.isWhole && into.length > 0 && into.length !== cursor.fields.length) {
    const message = `${name.text} has ${counted(cursor.fields.length, 'column')}, and this names ${counted(into.length, 'variable')}.`;
    binder.report('column-count', statement, message, cursor.certain);
  }
  into.forEach((variable, at) => {
    const input = cursor?.fields[at] ?? unfollowed(name, `the columns of the cursor ${name.text} aren't known`);
    assignVariable(binder, variable, valueFrom(variable, [input]), true);
  });
}

function bindCreateType(binder: Binder, { name, table, base, guarded }: CreateType): void {
  const made = madeObject(binder, declaredHome(binder, name), 'type');
  define(
    binder,
    table ? withBody(binder, made, table) : { ...made, type: base && declaredType(binder, base) },
    name,
    guarded,
  );
}

export function isDefinable(object: Drop['object']): boolean {
  return /^(table|view|procedure|function|synonym|type)$/.test(object);
}

function bindDrop(binder: Binder, statement: Drop): void {
  for (const name of isDefinable(statement.object) ? statement.names : []) {
    const object: SqlObject = binder.database.at(textsOf(name));
    const last = name.parts.at(-1);
    if (last && object.home.kind === 'temporary') binder.refer(last, object, 'write');
    reset(binder, object, statement);
    binder.database.set(unknownObject(object.home));
  }
}

function bindCommand(binder: Binder, command: Command & Statement): void {
  const { verb, objects, columns, filter } = command;
  const { database, locals } = binder;
  const values = command.values.map((value) => bindValue(binder, value, undefined));
  const name = objects[0]?.name;
  const move = moveIn(command);
  if (verb === 'RETURN' && values[0] && locals.routine?.result)
    binder.flow(locals.routine.result, values[0], { replaces: false });
  else if (verb === 'USE' && name) database.current = name.parts[0]?.text;
  else if (verb === '' && command.hasUnknown) database.noteCall(true);
  else if (verb === ':' || /^(ROLLBACK|SET NOEXEC)/.test(verb)) database.doubt();
  else if (move) applyRename(binder, move);
  else if (binder.records && (verb === 'RECEIVE' || verb === 'WAITFOR')) storeReceived(binder, command);
  for (const { role, name: named } of objects) {
    const table = role === 'truncate' || role === 'insert' ? bindTable(binder, named, 'write').object : undefined;
    if (table && role === 'truncate') reset(binder, table, command);
    else if (table) storeUnknown(binder, table.home, command, 'it is loaded from a file');
  }
  const table = name && (columns.length > 0 || filter) && bindTable(binder, name).object;
  if (!table) return;
  const source = sourceFor(table);
  bindKeyColumns(binder, source, columns);
  bindCondition(binder, filter, { sources: [source], parent: undefined });
}

/** The tree keeps nothing of a RECEIVE, so the variables that it fills are found in its text. */
function storeReceived(binder: Binder, command: Command): void {
  const why = 'it comes from a queue';
  for (const [, table, scalar] of binder.textOf(command).matchAll(/\bINTO\s+(@[^\s;),]+)|(@[^\s=,@]+)\s*=/gi)) {
    const found = binder.locals.variables.get((table ?? scalar ?? '').toLowerCase());
    if (found?.kind === 'variable')
      binder.flow(found, valueFrom(command, [unfollowed(command, why)]), { replaces: false });
    else if (found) storeUnknown(binder, found.home, command, why);
  }
}
