// Procedures, functions and triggers.
import type { CreateRoutine, Declaration, Name } from '../tree';
import { endsStatement, opensQuery, passToken } from './boundaries';
import { type Cursor, NONE } from './cursor';
import { name, typeName } from './names';
import { afterLast, batchStarter } from './placement';
import { query } from './queries';
import { close, expect, expected, open, takeComma } from './slips';
import { tableBody } from './tables';
import { declaration, lacksComma } from './variables';

type Head = Pick<CreateRoutine, 'start' | 'verb' | 'object' | 'name' | 'guarded'>;

/** It goes on after the name. */
export function routine(p: Cursor, { start, verb, object, name, guarded }: Head): CreateRoutine {
  const found: CreateRoutine = {
    kind: 'create routine',
    start,
    end: start,
    verb,
    object,
    name,
    guarded,
    parameters: NONE,
    returns: undefined,
    trigger: undefined,
    schemaBound: false,
    headEnd: start,
    body: NONE,
  };
  if (p.key === ';' && p.peekKind(1) === 'number') p.skip(2);
  if (object === 'trigger') triggerHead(p, found);
  else {
    if (object === 'function' && p.key !== '(') expected(p, "'(', even with no parameters");
    found.parameters = parameters(p);
    if (object === 'function' && expect(p, 'RETURNS')) found.returns = returned(p);
  }
  options(p, found);
  // Only a function can do without its AS.
  if (!p.take('AS') && object !== 'function') expected(p, 'AS');
  found.headEnd = p.lastEnd;
  if (p.key === 'EXTERNAL') while (!endsStatement(p)) p.next();
  else if (found.returns && 'query' in found.returns && (p.take('RETURN') || p.key === 'SELECT' || opensQuery(p)))
    found.returns.query = query(p);
  else if (p.kind === 'end' && object !== 'procedure') expected(p, 'its body');
  found.end = p.lastEnd;
  found.body = p.rules.routineBody(p);
  found.end = found.body.at(-1)?.end ?? found.end;
  const extra = object === 'function' ? found.body[found.returns && 'query' in found.returns ? 0 : 1] : undefined;
  if (extra && !p.broken && !p.blocksInDoubt && !batchStarter(extra)) p.fault = afterLast(p, object, extra);
  return found;
}

function parameters(p: Cursor): Declaration[] {
  const found: Declaration[] = [];
  const opener = p.key === '(' ? open(p) : -1;
  if (p.kind === 'variable' || (p.isName() && p.key !== 'RETURNS')) {
    do found.push(declaration(p, true));
    while (takeComma(p) || lacksComma(p));
  }
  close(p, opener);
  return found;
}

function returned(p: Cursor): CreateRoutine['returns'] {
  if (p.kind === 'variable') return { variable: declaration(p) };
  if (!p.take('TABLE')) return { type: typeName(p) };
  // That of a CLR function.
  if (p.key === '(') tableBody(p);
  return { query: undefined };
}

/** Passes over all up to the AS that ends the head. */
function options(p: Cursor, found: CreateRoutine): void {
  if (p.key !== 'WITH' && p.key !== 'FOR' && p.key !== 'ORDER' && p.key !== 'NOT' && p.key !== 'COLLATE') {
    if (p.key !== 'AS' && !endsStatement(p)) expected(p, 'AS');
  }
  while (p.key !== 'AS' && !endsHead(p)) option(p, found);
}

function endsHead(p: Cursor): boolean {
  return endsStatement(p) && !((p.key === 'EXEC' || p.key === 'EXECUTE') && p.peek(1) === 'AS');
}

function option(p: Cursor, found: CreateRoutine): void {
  if (p.key === 'SCHEMABINDING') found.schemaBound = true;
  if (!p.takeBoth('EXECUTE', 'AS') && !p.takeBoth('EXEC', 'AS')) passToken(p);
}

function triggerHead(p: Cursor, found: CreateRoutine): void {
  expect(p, 'ON');
  const table: Name | undefined = p.take('DATABASE') || p.takeBoth('ALL', 'SERVER') ? undefined : name(p, 'a table');
  while (!/^(FOR|AFTER|INSTEAD|AS)$/.test(p.key) && !endsHead(p)) option(p, found);
  if (!p.take('FOR') && !p.take('AFTER') && !p.takeBoth('INSTEAD', 'OF')) expected(p, 'AFTER, FOR or INSTEAD OF');
  const events: NonNullable<CreateRoutine['trigger']>['events'] = [];
  do {
    const event = p.lexeme.lower;
    if (event === 'insert' || event === 'update' || event === 'delete') events.push(event);
    else if (!p.isName()) {
      expected(p, 'INSERT, UPDATE or DELETE');
      break;
    }
    p.next();
  } while (p.take(',') || /^(INSERT|UPDATE|DELETE)$/.test(p.key));
  if (table) found.trigger = { table, events };
}
