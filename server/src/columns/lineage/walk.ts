// Walks a body, and does to its cells what each statement would.
import { append, memoized, once } from '../../base';
import {
  type Column,
  type Expression,
  type Flow,
  nameParts,
  type SqlObject,
  type Statement,
  statementsHeldBy,
} from '../../tsql';
import { execute, fireTriggers, textHeld } from './calls';
import { join, type Point } from './cells';
import { type Code, referencesIn, textOf } from './code';
import { type Ends, follow } from './course';
import type { Definition } from './definitions';
import { Frame, type Outcome, type Session, Update } from './frame';
import { type Node, nodeOf, originNode } from './graph';
import { store } from './stores';
import { type Evaluator, evaluatorAt } from './values';

/** The columns that these name are those of keys and constraints. */
const DEFINITIONS = new Set<Statement['kind']>(['create table', 'alter table', 'create type']);

/** Without a definition, the body is the whole script. */
export function walk(
  session: Session,
  code: Code,
  definition: Definition | undefined,
  temporaries: SqlObject[],
): Outcome {
  const routine = definition && code.binding.routines.get(definition.statement);
  const frame = new Frame(session, code, routine, temporaries);
  const { script } = code;
  const { nesting } = session;
  const { entry } = frame.cells;
  const through = (statements: Statement[], from: Point): Ends =>
    follow(statements, script.sql, from, (statement, point, { isCertain, depth }) => {
      session.nesting = nesting + depth;
      return perform(frame, statement, point, isCertain);
    });
  let ends: Ends = { returned: entry, ended: entry };
  // What an inline function does is told of its definition.
  if (definition)
    ends = through(definition.statement.body, effects(frame, definition.statement as Statement, entry, true));
  for (const { statements, repeat } of definition ? [] : script.batches) {
    frame.batch++;
    // With `GO 2`, the batch finds what it has left itself.
    const head: Point = repeat > 1 ? { before: [ends.ended], isOpen: true } : ends.ended;
    ends = through(statements, head);
    if (repeat > 1) head.before.push(ends.ended);
  }
  const unread = code.binding.unbound ?? script.unread;
  if (unread && unread.start <= (definition?.statement.end ?? Infinity) + 1)
    frame.unfollowed.add(frame.unknown(unread, 'the script is too large or too deeply nested to read'));
  session.nesting = nesting;
  const returns = returnsOf(frame, definition, ends.returned);
  return {
    ...ends,
    frame,
    writes: new Map(Array.from(frame.writes, ([column, nodes]) => [column, nodeOf(nodes)])),
    conditions: nodeOf(frame.conditions),
    results: frame.results.map((nodes) => nodeOf(nodes)),
    unplaced: nodeOf(frame.unplaced),
    returns,
  };
}

function perform(frame: Frame, statement: Statement, point: Point, isCertain: boolean): Point {
  const { code, session } = frame;
  if (statement.kind === 'create routine') {
    const routine = code.binding.routines.get(statement);
    if (routine) session.define({ code, statement, routine });
    return point;
  }
  if (statement.kind === 'cursor') append(frame.cursors, statement.name.key, { statement, declared: point });
  if (statement.kind === 'command') {
    if (statement.verb === 'USE') frame.database = statement.objects[0]?.name.parts[0]?.text;
    if (statement.verb === 'OPEN') return opened(frame, statement.values[0], point);
    if (statement.verb === 'DEALLOCATE') frame.cursors.delete(cursorIn(frame, statement.values[0]));
  }
  if (statement.kind === 'set' && frame.cursors.size > 0 && /^(column|variable)$/.test(statement.value.kind))
    for (const one of [...(frame.cursors.get(cursorIn(frame, statement.value)) ?? [])])
      append(frame.cursors, statement.variable.key, one);
  return effects(frame, statement, point, isCertain);
}

function effects(frame: Frame, statement: Statement, point: Point, isCertain: boolean, variablesAt = point): Point {
  const { binding } = frame.code;
  const evaluate = evaluatorAt(frame, point, variablesAt);
  const doubt = doubtOf(frame, statement);
  noteReads(frame, statement, evaluate, doubt);
  const stray = binding.strayWrites.get(statement);
  if (stray) frame.unfollowed.add(frame.unknown(stray.span, stray.why));
  const call = binding.calls.get(statement);
  const before = call ? execute(frame, call, evaluate, point) : point;
  const update = new Update(frame, before);
  for (const flow of binding.flows.get(statement) ?? []) {
    const { target, value, replaces } = flow;
    if (target.kind === 'column' && flow.isReset) reset(frame, update, target, statement, isCertain);
    else if (target.kind === 'column' && flow.isComputed) noteFormula(frame, target, flow);
    // The call itself has stored its status.
    else if (!call || target.kind === 'column') {
      if (target.kind === 'column' && target.home?.kind === 'temporary' && copiesOnlyShape(frame, statement)) continue;
      // In `SELECT @a = …, @b = @a`, the server may use either value of @a.
      const pending = value.inputs.flatMap((input) => (input.kind === 'variable' ? update.pending(input) : []));
      const node = nodeOf([evaluate.value(value), ...pending, ...(doubt ? [doubt] : [])]);
      store(frame, update, target, node, value.span, replaces);
    }
  }
  let after = update.after();
  for (const flow of binding.flows.get(statement) ?? [])
    if (flow.target.kind === 'variable') noteText(frame, statement, flow, point, after);
  for (const { table, events } of binding.changes.get(statement) ?? []) {
    if (table.kind === 'stored' && events.some((event) => event !== 'update')) frame.rowsChanged.set(table.id, table);
    after = fireTriggers(frame, table.id, events, statement, after);
  }
  return after;
}

/** `SELECT TOP 0 … INTO` and `WHERE 1 = 0` make a table with no rows. */
function copiesOnlyShape({ code }: Frame, statement: Statement): boolean {
  const [select, other] = statement.kind === 'query' ? statement.arms : [];
  if (select?.kind !== 'select' || other) return false;
  const bare = (part?: Expression): string =>
    part ? code.script.sql.slice(part.start, part.end).replace(/[()\s]/g, '') : '';
  return bare(select.top) === '0' || /^(\d)=(?!\1)\d$/.test(bare(select.where));
}

/** A statement that the parser couldn't read whole may do more than its tree shows. */
function doubtOf(frame: Frame, statement: Statement): Node | undefined {
  const isUnknown = statement.kind === 'command' && statement.verb === '' && statement.hasUnknown;
  // A mix of Jinja branches that no run gives may well be broken.
  if (!isUnknown && (!statement.broken || frame.code.isContradictory)) return undefined;
  const unknown = frame.unknown(
    statement,
    isUnknown ? 'the statement depends on the run' : "the statement can't be read whole",
  );
  frame.unfollowed.add(unknown);
  return originNode(unknown);
}

function noteReads(frame: Frame, statement: Statement, evaluate: Evaluator, doubt: Node | undefined): void {
  const { binding } = frame.code;
  const isDefinition =
    DEFINITIONS.has(statement.kind) || (statement.kind === 'command' && statement.objects.length > 0);
  const inputs = binding.conditions.get(statement);
  if (inputs && (!isDefinition || ('query' in statement && statement.query))) {
    const node = evaluate.value({ inputs, span: statement });
    const view = statement.kind === 'create view' ? binding.flows.get(statement)?.[0]?.target : undefined;
    if (view?.kind === 'column' && view.home) append(frame.viewConditions, view.home.id, node);
    else frame.conditions.push(node);
  }
  const isOwn = !isDefinition && statement.kind !== 'block' && statementsHeldBy(statement).length === 0;
  for (const { target, role, name } of isOwn ? referencesIn(frame.code, statement) : [])
    if (role === 'read' && target.kind === 'column' && target.home?.kind === 'stored') evaluate.column(target, name);
  const result = binding.results.get(statement);
  if (!result) return;
  result.columns.forEach((column, position) => {
    const node = evaluate.column(column, statement);
    if (position < result.placed) frame.addResult(position, node);
    else frame.unplaced.push(node);
  });
  if (result.open)
    frame.unplaced.push(doubt ?? originNode(frame.unknown(statement, "some of the query's columns aren't known")));
}

function reset(frame: Frame, update: Update, { home }: Column, statement: Statement, isCertain: boolean): void {
  if (home?.kind === 'stored' && statement.kind === 'command') frame.rowsChanged.set(home.id, home);
  if (!home || home.kind === 'stored') return;
  update.empty(frame.tableOf(home));
  // One that it makes only under an IF is its caller's, if the caller has it.
  const isOwn = isCertain || !frame.inherited.some((table) => table.home.id === home.id);
  if (isOwn && (statement.kind === 'create table' || statement.kind === 'query')) frame.made.add(home.id);
}

/** A computed column is worked out when it is read, so no statement writes it. */
function noteFormula(frame: Frame, { home, name, key }: Column, { value }: Flow): void {
  if (!home) return;
  if (home.kind !== 'stored') {
    frame.session.formulas.set(`${home.id}\n${key}`, value);
    return;
  }
  const column = frame.session.column(home, name);
  const step = frame.step(() => `${column.tableLabel}.${name}`, value.span);
  const siblings = value.inputs.flatMap((input) =>
    input.kind === 'result' ? input.args.flatMap((one) => one.inputs) : input,
  );
  const inputs = siblings.flatMap((one) =>
    one.kind === 'column' ? originNode(frame.session.column(home, one.name)) : [],
  );
  frame.computed.set(column, { node: nodeOf(inputs, step), place: once(() => frame.code.place(value.span)) });
}

/** Keeps the text of a variable that is set to literals, for an EXEC to run. */
function noteText(frame: Frame, statement: Statement, { target, value }: Flow, point: Point, after: Point): void {
  let expression: Expression | undefined;
  if (statement.kind === 'set') {
    const { variable, value: term, compound } = statement;
    expression = compound ? { ...term, kind: 'operation', operators: ['+'], operands: [variable, term] } : term;
  } else if (statement.kind === 'declare')
    expression = statement.variables.find((one) => one.value === value.span)?.value;
  const text = textOf(frame.code, expression, textHeld(frame, point));
  const length = text?.reduce((sum, fragment) => sum + fragment.text.length, 0) ?? 0;
  // A longer one is cut off.
  const stored = target.kind === 'variable' && after.stored?.get(target);
  if (text && stored && !(length > (target.type?.sizes[0] ?? 0))) frame.texts.set(stored, text);
}

function opened(frame: Frame, name: Expression | undefined, point: Point): Point {
  const declarations = frame.cursors.get(cursorIn(frame, name));
  if (!declarations) return point;
  return join(declarations.map((one) => effects(frame, one.statement, point, false, one.declared)));
}

function cursorIn({ code }: Frame, name: Expression | undefined): string {
  const text = name ? code.script.sql.slice(name.start, name.end) : '';
  return (nameParts(text)?.at(-1) ?? text).toLowerCase();
}

/** They are read here, so that all a function's calls are known by the time that it has been walked. */
function returnsOf(frame: Frame, definition: Definition | undefined, end: Point): Outcome['returns'] {
  const { routine, cells } = frame;
  if (!routine || !definition) return () => nodeOf([]);
  const { name } = definition.statement;
  const evaluate = evaluatorAt(frame, end);
  const columns = new Map(routine.columns.map((column) => [column.key, evaluate.column(column, name)]));
  const value = routine.result ? cells.read(routine.result, end) : nodeOf([]);
  const unknown = once(() =>
    originNode(frame.unknown(name, `the columns of ${routine.object.home.label} aren't known`)),
  );
  return memoized((key) => (key === undefined ? value : (columns.get(key) ?? unknown())));
}
