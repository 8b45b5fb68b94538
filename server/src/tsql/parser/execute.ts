// EXEC, of a procedure or of text.
import type { Argument, Execute, Expression } from '../tree';
import { opensCtes, opensQuery, passToken, wordStartsStatement } from './boundaries';
import { type Cursor, NONE } from './cursor';
import { listedValue, literal, unknownGap, value } from './expressions';
import { identifier, name, nameOf, takeIdentifier, variable } from './names';
import { close, expect, expected, open, takeComma } from './slips';
import { passGroup } from './sources';

/** It starts at EXEC, or at the procedure's name if it is `bare`. */
export function execute(p: Cursor, bare: boolean): Execute {
  const found: Execute = {
    kind: 'execute',
    start: p.start,
    end: p.start,
    status: undefined,
    procedure: undefined,
    text: undefined,
    args: NONE,
    bare,
    remote: false,
  };
  if (!bare) p.next();
  if (p.key === '(') executeText(p, found);
  else {
    if (p.kind === 'variable' && p.peek(1) === '=') {
      found.status = variable(p);
      p.next();
    }
    found.remote = p.key === 'OPENDATASOURCE';
    if (found.remote) {
      p.next();
      passGroup(p);
    }
    found.procedure = p.kind === 'variable' ? nameOf([takeIdentifier(p)]) : name(p, 'a procedure');
    // A numbered procedure.
    if (p.key === ';' && p.peekKind(1) === 'number') p.skip(2);
    if (startsArgument(p)) found.args = argumentList(p);
    else if (p.is('(') && !opensQuery(p)) {
      p.fail("A procedure's arguments take no parentheses. Remove them.");
      passToken(p);
    }
  }
  options(p);
  found.end = p.lastEnd;
  return found;
}

function executeText(p: Cursor, found: Execute): void {
  const opener = open(p);
  found.text = listedValue(p);
  if (takeComma(p)) found.args = argumentList(p);
  close(p, opener);
  if (p.key === 'AS' && (p.peek(1) === 'USER' || p.peek(1) === 'LOGIN')) {
    p.skip(2);
    if (p.take('=')) value(p);
  }
  found.remote = p.take('AT');
  if (!found.remote) return;
  if (p.key === 'DATA_SOURCE' && p.tokens.isName(p.at + 1)) p.next();
  identifier(p, 'a linked server');
}

function startsArgument(p: Cursor): boolean {
  if (p.kind === 'word') return !wordStartsStatement(p);
  if (p.kind === 'reserved') return p.key === 'NULL' || p.key === 'DEFAULT';
  if (p.kind === 'mark') return p.key === '-' || p.key === '+' || p.key === '.' || p.key === '{' || p.key === '?';
  return p.kind !== 'end';
}

function argumentList(p: Cursor): Argument[] {
  const args: Argument[] = [];
  do args.push(argument(p));
  while (takeComma(p) || lacksComma(p));
  return args;
}

function lacksComma(p: Cursor): boolean {
  if (p.kind !== 'variable' && !(p.lexeme.isUnknown && !p.startsLine())) return false;
  expected(p, "',' between the arguments");
  return true;
}

function argument(p: Cursor): Argument {
  const { start } = p;
  const parameter = p.peek(1) === '=' && (p.kind === 'variable' || p.lexeme.hasUnknown) ? takeIdentifier(p) : undefined;
  if (parameter) p.next();
  const given = argumentValue(p);
  const output = p.take('OUTPUT') || p.take('OUT');
  p.spend(2);
  return { start, end: p.lastEnd, parameter, value: given, output };
}

function argumentValue(p: Cursor): Expression {
  const { at } = p;
  if (p.lexeme.isUnknown) return unknownGap(p);
  const isCalled = p.peek(1) === '(' && p.peek(2) !== 'SELECT';
  if (p.isName() && p.peek(1) !== '.' && !isCalled) return literal(p, 'keyword');
  const found = value(p);
  const isSigned = found.kind === 'operation' && found.operands.length === 1 && found.operands[0]?.kind === 'number';
  const isComputed = found.kind === 'operation' ? !isSigned : /^(call|cast|subquery)$/.test(found.kind);
  if (isComputed && p.tokens.key(at) !== '{')
    p.fail('An argument of EXEC must be a constant or a variable. Compute this one into a variable first.', at);
  return found;
}

/** RECOMPILE and RESULT SETS. */
function options(p: Cursor): void {
  if (p.key !== 'WITH' || opensCtes(p)) return;
  do {
    p.next();
    if (!p.takeBoth('RESULT', 'SETS')) expect(p, 'RECOMPILE');
    else if (!p.take('UNDEFINED') && !p.take('NONE')) passGroup(p);
  } while (p.is(','));
}
