// Lists of statements, the flow of control, and where the parser finds its feet again after an error.
import { PARSE_LIMITS } from '../limits';
import { wordSet } from '../syntax/keywords';
import type { Block, If, Statement, StatementBody, TryCatch, While } from '../tree';
import { endsStatement, isUnknownBeforeCte, opensQuery, wordStartsStatement } from './boundaries';
import { change } from './changes';
import { command, commandOf, label } from './commands';
import { type Cursor, NONE } from './cursor';
import { definition } from './definitions';
import { execute } from './execute';
import { condition, withStrays } from './expressions';
import { qualify } from './names';
import { afterLast, batchStarter, checkSemicolon, notFirst } from './placement';
import { cteList, query, queryAfter } from './queries';
import { correct, correctNext, expected, nearestKeyword, noStatement, STATEMENT_WORDS, unexpected } from './slips';
import { passOptions } from './sources';
import { declare, fetch, setVariable } from './variables';

/** What holds a statement. A routine's body is the rest of its batch. */
type Holder = 'batch' | 'routine' | 'block' | 'branch';

const NOT_A_BLOCK = wordSet('TRAN TRANSACTION DISTRIBUTED DIALOG CONVERSATION');
const ROUTINES = wordSet('PROC PROCEDURE FUNCTION TRIGGER');
/** Where a statement starts, these words need nothing after them to be its verb. */
const UNRESERVED_VERBS = wordSet('THROW RECEIVE LINENO DUMP LOAD DISK');
const CHANGES = wordSet('INSERT UPDATE DELETE MERGE');

export function statementList(p: Cursor, holder: Holder): Statement[] {
  const list: Statement[] = [];
  let previous: Statement | undefined;
  // A schema's tables, views and grants follow it with no semicolon.
  let schema: string | undefined;
  for (;;) {
    if (takeSemicolons(p)) schema = undefined;
    if (p.kind === 'end' || (holder === 'block' && endsBlock(p))) return list;
    if (holder === 'routine' && startsRoutine(p)) return list;
    previous = statement(p, holder, previous, schema !== undefined);
    if (previous.kind === 'command' && previous.verb === 'CREATE SCHEMA')
      schema = previous.objects[0]?.name.parts[0]?.text;
    else if (schema && (previous.kind === 'create table' || previous.kind === 'create view'))
      qualify(previous.name, schema);
    list.push(previous);
  }
}

function takeSemicolons(p: Cursor): boolean {
  if (p.key !== ';') return false;
  while (p.take(';'));
  p.inDoubt = false;
  return true;
}

function endsBlock(p: Cursor): boolean {
  return p.key === 'END' && p.peek(1) !== 'CONVERSATION';
}

/** One routine after another lacks a GO, and is no part of the first. */
function startsRoutine(p: Cursor): boolean {
  return (p.key === 'CREATE' || p.key === 'ALTER') && ROUTINES.has(p.peek(p.peek(1) === 'OR' ? 3 : 1));
}

function statement(p: Cursor, holder: Holder, previous: Statement | undefined, inSchema: boolean): Statement {
  const { broken, hasUnknown, fault, inDoubt, at: first } = p;
  p.broken = p.hasUnknown = p.endsLoosely = false;
  p.fault = undefined;
  p.openParentheses = 0;
  p.descend();
  p.spend(6);
  const found = statementBody(p, holder === 'batch' && !previous) as Statement;
  p.depth--;
  if (!holdsStatements(found)) endStatement(p, found);
  found.broken = p.broken;
  found.hasUnknown = p.hasUnknown;
  if (!p.broken) checkPlace(p, found, first, holder, previous, inSchema);
  report(p, inDoubt || p.lexeme.hasUnknown);
  if (!holdsStatements(found)) p.inDoubt = leavesDoubt(p, found);
  p.broken = broken;
  p.hasUnknown = hasUnknown;
  p.fault = fault;
  return found;
}

function holdsStatements({ kind }: StatementBody): boolean {
  return kind === 'block' || kind === 'if' || kind === 'while' || kind === 'try' || kind === 'create routine';
}

function report(p: Cursor, inDoubt: boolean): void {
  if (!p.fault) return;
  if (!inDoubt && !p.hasUnknown && !p.script.unread && p.errors.length < PARSE_LIMITS.errors) p.errors.push(p.fault);
  p.fault = undefined;
}

function leavesDoubt(p: Cursor, found: Statement): boolean {
  if (found.broken) p.blocksInDoubt = true;
  if (p.key === ';') return false;
  if (found.hasUnknown || found.broken) return true;
  return p.endsLoosely && (p.key === 'SET' || p.key === 'WITH' || !p.startsLine());
}

function checkPlace(
  p: Cursor,
  found: Statement,
  first: number,
  holder: Holder,
  previous: Statement | undefined,
  inSchema: boolean,
): void {
  if (found.kind === 'merge' && p.key !== ';') {
    const { end } = found;
    p.fail('MERGE must end with a semicolon. Add one.', p.at - 1, {
      title: 'Add a semicolon',
      span: { start: end, end },
      text: ';',
    });
  }
  checkSemicolon(p, found, first, previous);
  if (p.tokens.hasUnknown && hasUnknownBefore(p, first)) return;
  const words = batchStarter(found);
  if (words === undefined) {
    if (previous?.kind === 'create view' && !inSchema && holder === 'batch' && !previous.broken)
      p.fault = afterLast(p, 'view', found);
  } else if ((previous || holder !== 'batch') && !(inSchema && found.kind === 'create view'))
    p.fault = notFirst(p, words, first, holder !== 'batch');
}

/** Unknown text may be nothing, or hold a GO. */
function hasUnknownBefore(p: Cursor, first: number): boolean {
  let at = first - 1;
  while (p.tokens.key(at) === ';') at--;
  return p.tokens.lexeme(at).hasUnknown;
}

/** Passes over stray text. What may name a table is left for the next statement, which is then in doubt. */
function endStatement(p: Cursor, found: StatementBody): void {
  if (endsStatement(p) || opensQuery(p) || (p.lexeme.hasUnknown && p.startsLine())) return;
  if (found.kind === 'command' && found.verb === ':') return;
  if (p.kind === 'word' && p.startsLine() && !p.broken && nearestKeyword(p.key, STATEMENT_WORDS)) return;
  unexpected(p);
  const { at } = p;
  passStrays(p);
  if (p.at > at) found.end = p.lastEnd;
}

function passStrays(p: Cursor): void {
  // The actions of a MERGE are no statements.
  const isAction = () =>
    (p.peek(-1) === 'THEN' && CHANGES.has(p.key) && p.peekKind(1) !== 'word') ||
    (p.key === 'SET' && p.peek(-1) === 'UPDATE');
  while ((!endsStatement(p) || isAction()) && p.key !== 'FROM' && p.key !== 'JOIN' && !opensQuery(p)) p.next();
}

function statementBody(p: Cursor, opensBatch: boolean): StatementBody {
  if (p.kind !== 'reserved') return p.key === '(' ? query(p) : unreserved(p, opensBatch);
  switch (p.key) {
    case 'SELECT':
      return query(p);
    case 'WITH': {
      const { start } = p;
      p.next();
      return afterCtes(p, start);
    }
    case 'INSERT':
      return p.peek(1) === 'BULK' ? command(p) : change(p);
    case 'UPDATE':
      return p.peek(1) === 'STATISTICS' ? command(p) : change(p);
    case 'DELETE':
    case 'MERGE':
      return change(p);
    case 'SET':
      return p.peekKind(1) === 'variable' ? setVariable(p) : command(p);
    case 'DECLARE':
      return declare(p);
    case 'IF':
      return ifStatement(p);
    case 'WHILE':
      return whileStatement(p);
    case 'BEGIN':
      correctNext(p, ['TRANSACTION', 'TRAN', 'TRY', 'CATCH']);
      return NOT_A_BLOCK.has(p.peek(1)) ? command(p) : p.peek(1) === 'TRY' ? tryCatch(p) : block(p);
    case 'EXEC':
    case 'EXECUTE':
      return p.peek(1) === 'AS' ? command(p) : execute(p, false);
    case 'CREATE':
    case 'ALTER':
    case 'DROP':
      return definition(p);
    case 'FETCH':
      return fetch(p);
    case 'END':
      return endsBlock(p) ? strayMarker(p, 'This END closes nothing. Remove it, or add its BEGIN.') : command(p);
    case 'ELSE':
      return strayMarker(
        p,
        'This ELSE follows no IF. If the IF has several statements, put BEGIN and END around them.',
      );
    default:
      return endsStatement(p) ? command(p) : strays(p);
  }
}

function afterCtes(p: Cursor, start: number): StatementBody {
  const ctes = cteList(p);
  if (p.kind === 'word') correct(p, ['SELECT', ...CHANGES]);
  return CHANGES.has(p.key) ? change(p, start, ctes) : queryAfter(p, start, ctes);
}

function unreserved(p: Cursor, opensBatch: boolean): StatementBody {
  if (p.isName() && p.peek(1) === ':') return label(p);
  if (isUnknownBeforeCte(p, p.at)) return afterCtes(p, p.start);
  if (p.kind === 'word' && (UNRESERVED_VERBS.has(p.key) || wordStartsStatement(p))) return command(p);
  const mayCall = p.isName() || p.kind === 'variable' || p.key === '.';
  const call = opensBatch && mayCall && !p.lexeme.isUnknown && p.key !== 'GO' ? bareCall(p) : undefined;
  if (call) return call;
  return correct(p, STATEMENT_WORDS) ? statementBody(p, false) : strays(p);
}

/** The first statement of a batch may be a procedure's name and its arguments. Nothing else is ever read twice. */
function bareCall(p: Cursor): StatementBody | undefined {
  const { at, lastEnd } = p;
  const isMisspelt = nearestKeyword(p.key, STATEMENT_WORDS) !== undefined;
  const call = execute(p, true);
  const isWhole = !p.broken && endsStatement(p) && !(isMisspelt && p.key === 'SET' && p.peekKind(1) !== 'variable');
  const isHalfTyped =
    !isMisspelt &&
    /^(variable|string|number)$/.test(call.args[0]?.parameter ? 'variable' : (call.args[0]?.value.kind ?? ''));
  if (isWhole || isHalfTyped || p.script.unread) return call;
  p.moveTo(at);
  p.lastEnd = lastEnd;
  p.broken = p.hasUnknown = false;
  p.fault = undefined;
  return undefined;
}

/** Unknown text, or text that starts no statement. A FROM in it is taken for that of a query. */
function strays(p: Cursor): StatementBody {
  const { start, lexeme } = p;
  if (!lexeme.hasUnknown) noStatement(p);
  if (p.key !== 'FROM' && p.key !== 'JOIN') p.next();
  const isAlone = lexeme.isUnknown && endsStatement(p);
  p.broken = !isAlone;
  passStrays(p);
  if (p.key === 'FROM' || p.key === 'JOIN') return queryAfter(p, start, NONE);
  const found = commandOf(start, '');
  found.end = p.lastEnd;
  return found;
}

function strayMarker(p: Cursor, message: string): StatementBody {
  const found = commandOf(p.start, '');
  failBlock(p, message, p.at);
  p.next();
  if (!p.take('TRY')) p.take('CATCH');
  found.end = p.lastEnd;
  return found;
}

/** One slip can put every later block out of step, so only the first is reported. */
function failBlock(p: Cursor, message: string, index: number): void {
  if (!p.blocksInDoubt) p.fail(message, index);
  p.broken = p.blocksInDoubt = true;
}

function ifStatement(p: Cursor): If {
  const { start } = p;
  const found: If = { kind: 'if', start, end: start, arms: [], otherwise: undefined };
  for (;;) {
    const arm = guardedBranch(p);
    found.arms.push(arm);
    found.end = arm.body?.end ?? p.lastEnd;
    let ahead = 0;
    while (p.peek(ahead) === ';') ahead++;
    if (p.peek(ahead) !== 'ELSE') return found;
    p.skip(ahead + 1);
    if (p.key === 'IF') continue;
    found.otherwise = branch(p);
    found.end = found.otherwise?.end ?? p.lastEnd;
    return found;
  }
}

function whileStatement(p: Cursor): While {
  const { start } = p;
  const { condition, body } = guardedBranch(p);
  return { kind: 'while', start, end: body?.end ?? p.lastEnd, condition, body };
}

/** From IF or WHILE to the end of the statement that it governs. */
function guardedBranch(p: Cursor): If['arms'][number] {
  p.next();
  const { start } = p;
  const test = condition(p);
  if (p.key === 'THEN') {
    p.fail('IF takes no THEN in T-SQL. Remove it, and put BEGIN and END around several statements.');
    p.next();
  }
  const isMisspelt = p.kind === 'word' && nearestKeyword(p.key, STATEMENT_WORDS) !== undefined;
  const found = isMisspelt || p.lexeme.isUnknown || p.key === 'THROW' ? test : withStrays(p, start, test);
  if (p.broken) p.blocksInDoubt = true;
  p.inDoubt = p.broken || p.hasUnknown;
  return { condition: found, body: branch(p) };
}

function branch(p: Cursor): Statement | undefined {
  if (p.key === ';' && (p.peek(1) === 'WITH' || p.peek(1) === 'THROW')) p.next();
  if (p.kind !== 'end' && p.key !== ';' && p.key !== 'ELSE' && !endsBlock(p))
    return statement(p, 'branch', undefined, false);
  if (!p.blocksInDoubt) expected(p, 'a statement');
  p.broken = true;
  return undefined;
}

function block(p: Cursor): Block {
  const { start, at } = p;
  p.next();
  if (p.key === 'CATCH') {
    failBlock(p, 'BEGIN CATCH must come right after END TRY. Move what stands between them.', at);
    p.next();
  } else if (p.take('ATOMIC')) passOptions(p);
  const body = blockBody(p, at, p.tokens.key(at + 1) === 'CATCH' ? 'CATCH' : '');
  return { kind: 'block', start, end: p.lastEnd, body };
}

/** The statements after the BEGIN at `begin`, and their END, which `word` follows. */
function blockBody(p: Cursor, begin: number, word: 'TRY' | 'CATCH' | ''): Statement[] {
  const suffix = word && ` ${word}`;
  if (word !== 'CATCH' && endsBlock(p) && !p.blocksInDoubt)
    p.fail(`BEGIN${suffix} and END${suffix} need a statement between them. Add one, or remove the block.`, begin);
  const body = statementList(p, 'block');
  if (word && p.key === 'END') correctNext(p, [word]);
  const follower = p.peek(1) === 'TRY' || p.peek(1) === 'CATCH' ? p.peek(1) : '';
  if (p.kind === 'end' || follower !== word)
    failBlock(p, `This BEGIN${suffix} has no END${suffix}. Add one after its last statement.`, begin);
  // The END of a TRY or CATCH further out is left for that.
  if (p.kind !== 'end' && (word !== '' || follower === '')) p.skip(follower ? 2 : 1);
  else p.lastEnd = Math.max(p.lastEnd, body.at(-1)?.end ?? 0);
  p.inDoubt &&= p.blocksInDoubt && !p.startsLine();
  return body;
}

function tryCatch(p: Cursor): TryCatch {
  const { start, at } = p;
  p.skip(2);
  const body = blockBody(p, at, 'TRY');
  if (p.peek(1) === 'CATCH') correct(p, ['BEGIN']);
  if (p.key === 'BEGIN') correctNext(p, ['CATCH']);
  let ahead = 0;
  while (p.peek(ahead) === ';') ahead++;
  if (p.peek(ahead) !== 'BEGIN' || p.peek(ahead + 1) !== 'CATCH') {
    failBlock(p, 'END TRY needs BEGIN CATCH right after it. Add a CATCH block.', p.at - 1);
    p.inDoubt = true;
    return { kind: 'try', start, end: p.lastEnd, body, handler: undefined };
  }
  p.skip(ahead);
  const { start: handlerStart, at: begin } = p;
  p.skip(2);
  const handled = blockBody(p, begin, 'CATCH');
  return {
    kind: 'try',
    start,
    end: p.lastEnd,
    body,
    handler: { kind: 'block', start: handlerStart, end: p.lastEnd, body: handled },
  };
}
