// DECLARE, SET and FETCH, of variables and cursors.
import type { Declaration, Declare, DeclareCursor, Fetch, Identifier, SetVariable, VariableName } from '../tree';
import { endsStatement } from './boundaries';
import { cursorName, methodArguments } from './changes';
import { type Cursor, NONE } from './cursor';
import { value } from './expressions';
import { identifier, partAfterDot, takeIdentifier, typeName, variable } from './names';
import { query, takeAssignment } from './queries';
import { expect, expected, replacing, takeComma } from './slips';
import { passOptions } from './sources';
import { tableBody } from './tables';

const FETCH_PLACES = /^(NEXT|PRIOR|FIRST|LAST|ABSOLUTE|RELATIVE)$/;

export function declare(p: Cursor): Declare | DeclareCursor {
  const { start } = p;
  p.next();
  if (p.isName() && /^(CURSOR|INSENSITIVE|SCROLL)$/.test(p.peek(1))) return cursor(p, start, takeIdentifier(p));
  const variables = [declaration(p)];
  while (takeComma(p) || lacksComma(p)) variables.push(declaration(p));
  return { kind: 'declare', start, end: p.lastEnd, variables };
}

export function lacksComma(p: Cursor): boolean {
  if (p.kind !== 'variable') return false;
  expected(p, "','");
  return true;
}

/** That of a variable or a parameter. */
export function declaration(p: Cursor, isParameter = false): Declaration {
  const { start } = p;
  if (p.isName() && !p.lexeme.hasUnknown) {
    const named = `@${p.lexeme.name}`;
    p.fail(`A variable's name starts with @. Write ${named}.`, p.at, replacing(p, p.at, `Use ${named}`, named));
  }
  const name = p.kind === 'variable' ? takeIdentifier(p) : identifier(p, 'a variable');
  const found: Declaration = {
    start,
    end: start,
    name,
    type: undefined,
    table: undefined,
    value: undefined,
    output: false,
  };
  p.spend(4);
  // Unknown text may be all of it, and an AS after that ends the head of a routine.
  if (!p.tokens.isUnknown(p.at - 1) || p.isName()) {
    p.take('AS');
    if (p.take('TABLE')) {
      found.table = tableBody(p);
      passOptions(p);
    } else found.type = typeName(p);
  }
  p.take('VARYING');
  nullability(p);
  if (p.take('=')) found.value = isParameter ? parameterDefault(p) : value(p);
  nullability(p);
  while (isParameter && (p.key === 'OUTPUT' || p.key === 'OUT' || p.key === 'READONLY')) {
    found.output ||= p.key !== 'READONLY';
    p.next();
  }
  found.end = p.lastEnd;
  return found;
}

/** Natively compiled modules say it of their variables. */
function nullability(p: Cursor): void {
  if (!p.take('NULL')) p.takeBoth('NOT', 'NULL');
}

/** A bare word is a string there. */
function parameterDefault(p: Cursor): Declaration['value'] {
  const found = value(p);
  return found.kind === 'column' ? { kind: 'keyword', start: found.start, end: found.end } : found;
}

function cursor(p: Cursor, start: number, name: Identifier): DeclareCursor {
  while (p.kind === 'word' || p.key === 'CURSOR') p.next();
  expect(p, 'FOR');
  return { kind: 'cursor', start, name, query: query(p), end: p.lastEnd };
}

export function setVariable(p: Cursor): SetVariable | DeclareCursor {
  const { start } = p;
  p.next();
  if (p.peek(1) === '=' && p.peek(2) === 'CURSOR') {
    const name = takeIdentifier(p);
    p.next();
    return cursor(p, start, name);
  }
  const changed = variable(p);
  let isMember = false;
  while (p.take('.') || p.take('::')) {
    isMember = true;
    partAfterDot(p);
  }
  if (isMember && p.key === '(')
    return { kind: 'set', start, variable: changed, compound: true, value: methodArguments(p), end: p.lastEnd };
  const compound = takeAssignment(p) || isMember;
  const found: SetVariable = { kind: 'set', start, variable: changed, compound, value: value(p), end: p.lastEnd };
  if (p.key === ',') p.fail('SET changes one variable. Use SELECT @a = …, @b = …, or a SET for each.');
  return found;
}

export function fetch(p: Cursor): Fetch {
  const { start } = p;
  p.next();
  if (FETCH_PLACES.test(p.key) && p.peek(1) !== 'INTO' && p.peek(1) !== ';' && p.peekKind(1) !== 'end') {
    const isCounted = p.key === 'ABSOLUTE' || p.key === 'RELATIVE';
    p.next();
    if (isCounted) value(p);
    if (!endsStatement(p)) expect(p, 'FROM');
  } else p.take('FROM');
  const named = cursorName(p).parts.at(-1) as Identifier;
  let into: VariableName[] = NONE;
  if (p.take('INTO')) {
    into = [variable(p)];
    while (takeComma(p)) into.push(variable(p));
  }
  return { kind: 'fetch', start, end: p.lastEnd, cursor: named, into };
}
