// EXEC of a procedure or of text, and the triggers that a change fires.
import type { Span } from '../../base';
import type { Execute, Fragment, ProcedureCall, SqlObject, Argument as Written } from '../../tsql';
import { type Argument, enter } from './callee';
import { ANY, join, NOWHERE, onlyValueOf, type Point } from './cells';
import { type LiteralCall, literalCode, referencesIn, textOf } from './code';
import { type Frame, type Outcome, Update } from './frame';
import { type Node, nodeOf, originNode, originsOf } from './graph';
import { store } from './stores';
import type { UnknownSource } from './types';
import { type Evaluator, whyUnread } from './values';

interface Call {
  at: Span;
  args: (Argument & Pick<ProcedureCall['args'][number], 'passed' | 'output'>)[];
  temporaries: SqlObject[];
  into: ProcedureCall['into'];
  status: Execute['status'];
}

/** People name their own procedures `sp_…` too, so the prefix alone tells nothing. */
const SYSTEM_PROCEDURE = new RegExp(
  '^(xp_|sp_(add|drop|help|update_|delete_|refresh|xml_|oa|cdc_|babelfish_|describe_|who2?$|(get|release)applock$|rename(db)?$|' +
    'update(stats|extendedproperty)$|recompile$|set_session_context$|configure$|spaceused$|changedbowner$|tableoption$))',
  'i',
);

export function execute(frame: Frame, bound: ProcedureCall, evaluate: Evaluator, point: Point): Point {
  const { session } = frame;
  const { execute: statement, procedure, into } = bound;
  const args = bound.args.map(({ value, passed, output }, at) => {
    const parameter = statement.args[at]?.parameter;
    return { parameter, node: evaluate.value(value), span: value.span, passed, output };
  });
  const visible = new Map([...frame.inherited, ...bound.temporaries].map((table) => [table.home.id, table]));
  const call: Call = { at: statement, args, temporaries: [...visible.values()], into, status: statement.status };
  if (!procedure) return executeText(frame, statement, call, point);
  const outcomes = session.isTooDeep() ? [] : session.outcomesOf(procedure.home.id, call.temporaries);
  if (outcomes.length)
    return join(outcomes.map((outcome) => (outcome ? called(frame, outcome, call, point) : NOWHERE)));
  const isSystem = !procedure.kind && isServersOwn(procedure.home.parts);
  const why = isSystem ? `it comes from ${procedure.home.parts.at(-1)}` : whyUnread(frame, procedure.home);
  return notFollowed(frame, frame.unknown(statement, why), call, point, isSystem);
}

function isServersOwn(parts: string[]): boolean {
  const [name = '', schema = '', database = ''] = parts.toReversed().map((part) => part.toLowerCase());
  return schema === 'sys' || database === 'msdb' || (schema === 'dbo' && SYSTEM_PROCEDURE.test(name));
}

export function fireTriggers(frame: Frame, table: string, events: string[], at: Span, point: Point): Point {
  const { session } = frame;
  const call: Call = { at, args: [], temporaries: [], into: undefined, status: undefined };
  let after = point;
  for (const trigger of session.triggersOn(table, events)) {
    if (session.isTooDeep())
      return notFollowed(frame, frame.unknown(at, 'its triggers are nested too deeply'), call, after);
    const before = after;
    const outcomes = session.outcomesOf(trigger, []).filter((outcome) => outcome !== undefined);
    after = join([before, ...outcomes.map((outcome) => called(frame, outcome, call, before))]);
  }
  return after;
}

/** The literal text that a variable certainly holds. */
export function textHeld(frame: Frame, point: Point): (variable: Span) => Fragment[] | undefined {
  return (variable) => {
    const target = frame.texts.size ? referencesIn(frame.code, variable)[0]?.target : undefined;
    const value = target?.kind === 'variable' ? onlyValueOf(target, point) : undefined;
    return value && frame.texts.get(value);
  };
}

function executeText(frame: Frame, statement: Execute, call: Call, point: Point): Point {
  const [text, parameters] = statement.text ? [] : textArguments(statement.args);
  const own = call.args.filter((_, at) => statement.args[at] !== text && statement.args[at] !== parameters);
  const literal = frame.session.isTooDeep() ? undefined : literalOf(frame, statement, point);
  if (!literal) {
    const isNamed = statement.procedure?.parts[0]?.text.startsWith('@');
    const why = isNamed ? "the procedure's name is in a variable" : 'its SQL is put together at run time';
    return notFollowed(
      frame,
      frame.unknown(statement, statement.remote ? 'it runs on a linked server' : why),
      call,
      point,
    );
  }
  const code = literalCode(frame.code, literal, call.temporaries);
  const [first] = code.binding.routines;
  const holder = first?.[1].object.home.id === '#text' ? { code, statement: first[0], routine: first[1] } : undefined;
  return called(frame, frame.session.outcomeOf(code, holder, call.temporaries), { ...call, args: own }, point);
}

function literalOf(frame: Frame, { text, procedure, args, remote }: Execute, point: Point): LiteralCall | undefined {
  const parts = procedure?.parts ?? [];
  if (remote || (procedure && (parts.at(-1)?.key !== 'sp_executesql' || parts.length > 3))) return undefined;
  const held = textHeld(frame, point);
  const [statement, declarations] = textArguments(args);
  const sql = textOf(frame.code, text ?? statement?.value, held);
  const parameters =
    declarations && declarations.value.kind !== 'null' ? textOf(frame.code, declarations.value, held) : [];
  return sql && parameters && { text: sql, parameters, database: parts.at(-3)?.text || frame.database };
}

/** Those of sp_executesql that hold the SQL and its declarations. */
function textArguments(args: Written[]): (Written | undefined)[] {
  return [/^@(stmt|statement)$/, /^@(params|parameters)$/].map((name, position) =>
    args.find(({ parameter }, at) => (parameter ? name.test(parameter.key) : at === position)),
  );
}

function called(frame: Frame, outcome: Outcome, call: Call, point: Point): Point {
  const { seen, parameterOf } = enter(frame, outcome, call.args, point);
  const { cells, made, emptied, stored, unread } = outcome.frame;
  const update = new Update(frame, point);
  const isCallers = (table: string): boolean => table.startsWith('#') && (!made.has(table) || table.startsWith('##'));
  for (const table of emptied) {
    if (!isCallers(table)) continue;
    const isKept = originsOf(cells.read(cells.column(table, ANY), outcome.ended)).some(({ kind }) => kind === 'given');
    if (!isKept) update.empty(table);
    if (made.has(table)) frame.made.add(table);
  }
  for (const cell of stored)
    if (isCallers(cell.table))
      update.store(frame.cells.column(cell.table, cell.key), seen(cells.read(cell, outcome.ended)), true);
  for (const unknown of unread) mayFillAny(frame, update, unknown, call);
  for (const argument of call.args) {
    const parameter = parameterOf(argument);
    if (argument.output && argument.passed?.kind === 'variable' && parameter?.kind === 'variable')
      store(frame, update, argument.passed, seen(cells.read(parameter, outcome.returned)), argument.span, true);
  }
  storeStatus(frame, update, call, seen(outcome.returns(undefined)));
  const results = outcome.results.map(seen);
  // Such statements as DBCC and RESTORE give rows too.
  if (call.into && results.length < call.into.length && originsOf(outcome.unplaced).length === 0) {
    const unknown = originNode(frame.unknown(call.at, 'no query there gives this column'));
    while (results.length < call.into.length) results.push(unknown);
  }
  takeResults(frame, update, call, results, seen(outcome.unplaced));
  return update.after();
}

/** One of the server's own procedures gives values that aren't known, and is taken to write nothing. */
function notFollowed(frame: Frame, unknown: UnknownSource, call: Call, point: Point, isSystem = false): Point {
  const update = new Update(frame, point);
  const args = call.args.map(({ node }) => node);
  const value = originNode(unknown);
  if (!isSystem) {
    frame.unfollowed.add(unknown);
    mayFillAny(frame, update, unknown, call);
  }
  frame.conditions.push(nodeOf(args));
  for (const { output, passed, span } of call.args)
    if (output && passed?.kind === 'variable') store(frame, update, passed, value, span);
  storeStatus(frame, update, call, value);
  takeResults(frame, update, call, [], value);
  return update.after();
}

function mayFillAny(frame: Frame, update: Update, unknown: UnknownSource, { temporaries }: Call): void {
  frame.unread.add(unknown);
  // A global one that was dropped may be made again, and outlives the call.
  const globals = [...frame.emptied].filter((table) => table.startsWith('##'));
  for (const table of new Set([...temporaries.map(({ home }) => home.id), ...globals]))
    update.store(frame.cells.column(table, ANY), originNode(unknown), false);
}

function storeStatus(frame: Frame, update: Update, { status }: Call, value: Node): void {
  const target = status && referencesIn(frame.code, status)[0]?.target;
  if (status && target?.kind === 'variable') store(frame, update, target, value, status, true);
}

/** The rows go into the table of INSERT … EXEC, or else on to the caller's own caller. */
function takeResults(frame: Frame, update: Update, { into, at }: Call, results: Node[], unplaced: Node): void {
  into?.forEach((column, position) => {
    store(frame, update, column, nodeOf([unplaced, ...results.slice(position, position + 1)]), at);
  });
  if (into) return;
  results.forEach((node, position) => {
    frame.addResult(position, node);
  });
  frame.unplaced.push(unplaced);
}
