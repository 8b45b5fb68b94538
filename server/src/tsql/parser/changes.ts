// INSERT, UPDATE, DELETE and MERGE.
import { BUILT_IN_ROWSETS } from '../syntax/keywords';
import type {
  Assignment,
  Change,
  Cte,
  Delete,
  Expression,
  Insert,
  Merge,
  MergeClause,
  Output,
  Source,
  Update,
} from '../tree';
import { endsClause, endsStatement, opensCtes, opensQuery, passToken } from './boundaries';
import { type Cursor, NONE } from './cursor';
import { execute } from './execute';
import { argumentsOf, clauseCondition, listedValue, operation, unknownGap, withStrays } from './expressions';
import { alias, columnList, name, nameParts, tableName, variable } from './names';
import { assignmentLength, both, query, selectItems, takeAssignment, top } from './queries';
import { CLAUSE_WORDS, correct, expect, expected, takeComma, unexpected } from './slips';
import {
  builtInTarget,
  joinedSource,
  passGroup,
  row,
  sourceList,
  startsJoin,
  tableHints,
  tableSource,
  values,
} from './sources';

type Target = Change['target'];

export function change(p: Cursor, start = p.start, ctes: Cte[] = NONE): Change {
  const verb = p.key;
  p.next();
  p.spend(5);
  const limit = top(p) ?? (isUnknownTop(p, verb) ? unknownGap(p) : undefined);
  const preposition = verb === 'DELETE' ? 'FROM' : 'INTO';
  if (verb === 'DELETE' && p.key === '*') {
    p.fail("DELETE takes no '*'. Remove it.");
    p.next();
  }
  if (verb !== 'UPDATE') {
    if (p.kind === 'word' && p.tokens.isName(p.at + 1) && p.peek(2) === '.') correct(p, [preposition]);
    if (!p.take(preposition) && verb === 'INSERT') p.take('OVER');
  }
  const changed = target(p, verb);
  let found: Change;
  if (verb === 'INSERT') found = insert(p, start, ctes, limit, changed);
  else if (verb === 'UPDATE') found = update(p, start, ctes, limit, changed);
  else if (verb === 'DELETE') found = deletion(p, start, ctes, limit, changed);
  else found = merge(p, start, ctes, limit, changed);
  if (p.take('OPTION')) passGroup(p);
  found.end = p.lastEnd;
  return found;
}

/** Unknown text between a verb and its table stands for a TOP clause. */
function isUnknownTop(p: Cursor, verb: string): boolean {
  if (!p.lexeme.isUnknown) return false;
  if (p.peek(2) === '.' && p.tokens.isName(p.at + 1)) return true;
  return verb === 'UPDATE' ? p.tokens.isName(p.at + 1) : p.peek(1) === 'INTO' || p.peek(1) === 'FROM';
}

function target(p: Cursor, verb: string): Target {
  if (p.peek(1) === '(' && p.kind === 'reserved' && BUILT_IN_ROWSETS.has(p.key)) {
    const remote = builtInTarget(p);
    tableHints(p);
    if (verb === 'MERGE') remote.alias = alias(p, false);
    remote.end = p.lastEnd;
    return remote;
  }
  const named = tableName(p);
  // The arguments of an inline function, or old hints.
  const isColumns = verb === 'INSERT' && p.peek(1) !== ')' && !/^(number|string|variable)$/.test(p.peekKind(1));
  if (p.key === '(' && !isColumns && !opensQuery(p)) passToken(p);
  tableHints(p);
  const found = tableSource(p, named, verb === 'MERGE' ? alias(p, false) : misplacedAlias(p, verb));
  if (found.alias) tableHints(p);
  found.end = p.lastEnd;
  return found;
}

function misplacedAlias(p: Cursor, verb: string): Target['alias'] {
  if (verb === 'INSERT') return undefined;
  const next = p.peek(1);
  const isAlias = p.isName() && !p.lexeme.hasUnknown && !endsClause(p) && (next === 'SET' || next === 'WHERE');
  if (p.key !== 'AS' && !isAlias) return undefined;
  const shape = verb === 'UPDATE' ? 'UPDATE t SET … FROM table AS t' : 'DELETE t FROM table AS t';
  p.fail(`The table of ${verb} takes no alias here. Write ${shape}.`);
  return alias(p, false);
}

function outputs(p: Cursor): Output[] {
  if (p.key !== 'OUTPUT') return NONE;
  const found: Output[] = [];
  while (p.key === 'OUTPUT') {
    const { start } = p;
    p.next();
    const items = selectItems(p);
    const into = p.take('INTO') ? tableName(p) : undefined;
    if (into) tableHints(p);
    const columns = into && p.is('(') && !opensQuery(p) ? columnList(p) : undefined;
    found.push({ start, end: p.lastEnd, items, into, columns });
  }
  return found;
}

function insert(p: Cursor, start: number, ctes: Cte[], top: Expression | undefined, target: Target): Insert {
  const columns = p.key === '(' && !opensQuery(p) ? columnList(p) : undefined;
  return { kind: 'insert', start, end: 0, ctes, top, target, columns, outputs: outputs(p), rows: insertedRows(p) };
}

function insertedRows(p: Cursor): Insert['rows'] {
  if (p.takeBoth('DEFAULT', 'VALUES')) return undefined;
  if (p.kind === 'word') correct(p, ['VALUES', 'SELECT', 'EXEC']);
  const { start } = p;
  if (!startsRows(p) && !p.lexeme.isUnknown) expected(p, 'VALUES, SELECT or EXEC');
  while (!startsRows(p) && !endsClause(p)) passToken(p);
  if (p.key === 'VALUES') return values(p);
  if (p.key === 'EXEC' || p.key === 'EXECUTE') return execute(p, false);
  if (p.key === 'WITH') p.fail('CTEs go before INSERT. Move this WITH clause to the start of the statement.');
  if (startsRows(p) || p.key === 'FROM') return query(p);
  return p.start > start && p.hasUnknown ? { kind: 'unknown', start, end: p.lastEnd } : p.missing();
}

function startsRows(p: Cursor): boolean {
  const { key } = p;
  if (key === 'VALUES' || key === 'SELECT' || key === 'EXEC' || key === 'EXECUTE') return true;
  return key === 'WITH' ? opensCtes(p) : opensQuery(p);
}

function update(p: Cursor, start: number, ctes: Cte[], top: Expression | undefined, target: Target): Update {
  if (p.lexeme.isUnknown && p.peek(1) === 'SET') p.next();
  const assigned = expect(p, 'SET') || !endsClause(p) ? assignments(p) : NONE;
  const found: Update = {
    kind: 'update',
    start,
    end: 0,
    ctes,
    top,
    target,
    assignments: assigned,
    outputs: outputs(p),
    from: NONE,
    where: undefined,
  };
  fromAndWhere(p, found);
  return found;
}

function deletion(p: Cursor, start: number, ctes: Cte[], top: Expression | undefined, target: Target): Delete {
  const found: Delete = {
    kind: 'delete',
    start,
    end: 0,
    ctes,
    top,
    target,
    outputs: outputs(p),
    from: NONE,
    where: undefined,
  };
  fromAndWhere(p, found);
  return found;
}

function fromAndWhere(p: Cursor, found: Update | Delete): void {
  for (;;) {
    if (p.key === 'FROM' || startsJoin(p)) {
      if (p.key !== 'FROM') p.fail('A join belongs in the FROM clause. Add FROM and the table before it.');
      else if (found.where || found.from !== NONE) unexpected(p);
      p.take('FROM');
      found.from = sourceList(p, found.from === NONE ? [] : found.from);
    } else if (p.key === 'WHERE') {
      if (found.where) p.fail('This statement already has WHERE. Join the conditions with AND.');
      p.next();
      if (p.takeBoth('CURRENT', 'OF')) cursorName(p);
      else found.where = both(p, found.where, clauseCondition(p));
    } else if (p.key === 'OUTPUT' && found.outputs === NONE) {
      p.fail('OUTPUT is out of order. Move it before FROM and WHERE.');
      found.outputs = outputs(p);
    } else if (p.lexeme.isUnknown && !p.startsLine()) found.where = both(p, found.where, clauseCondition(p));
    else if (endsChange(p)) return;
    else if (!correct(p, CLAUSE_WORDS)) passStray(p, found);
  }
}

function endsChange(p: Cursor): boolean {
  if (endsStatement(p) || p.key === 'OPTION' || p.lexeme.isUnknown || opensQuery(p)) return true;
  return p.key === ')' && p.openParentheses > 0;
}

/** A FROM may still follow, and tell what the target is. */
function passStray(p: Cursor, found: Update | Delete): void {
  const { start } = p;
  unexpected(p);
  if (p.take('INTO')) {
    const into = tableName(p);
    if (found.outputs === NONE) found.outputs = [];
    found.outputs.push({ start, end: p.lastEnd, items: NONE, into, columns: undefined });
  } else p.next();
}

export function cursorName(p: Cursor) {
  if (p.key === 'GLOBAL' && (p.tokens.isName(p.at + 1) || p.peekKind(1) === 'variable')) p.next();
  return p.kind === 'variable' ? tableName(p) : name(p, 'a cursor');
}

function assignments(p: Cursor): Assignment[] {
  const found = [assignment(p)];
  while (takeComma(p)) found.push(assignment(p));
  return found;
}

function assignment(p: Cursor): Assignment {
  const { start } = p;
  p.spend(5);
  if (p.lexeme.isUnknown && assignmentLength(p, 1) === 0)
    return { start, targets: NONE, compound: false, value: listedValue(p), end: p.lastEnd };
  const targets: Assignment['targets'] = p.kind === 'variable' ? [variable(p)] : [];
  if (targets.length > 0 && p.key === '=' && assignsColumn(p)) p.next();
  else if (targets.length > 0)
    return { start, targets, compound: takeAssignment(p), value: listedValue(p), end: p.lastEnd };
  const columnStart = p.start;
  const parts = nameParts(p, 'a column');
  const isCall = p.key === '(' && parts.length > 1;
  if (isCall) parts.pop();
  targets.push({ kind: 'column', start: columnStart, end: parts.at(-1)?.end ?? columnStart, parts });
  if (!isCall) return { start, targets, compound: takeAssignment(p), value: listedValue(p), end: p.lastEnd };
  return { start, targets, compound: true, value: methodArguments(p), end: p.lastEnd };
}

/** Whether the `=` here is the first of `@v = a = 1`. */
function assignsColumn(p: Cursor): boolean {
  let ahead = 1;
  while (p.tokens.isName(p.at + ahead) && p.peek(ahead + 1) === '.') ahead += 2;
  return p.tokens.isName(p.at + ahead) && assignmentLength(p, ahead + 1) > 0;
}

/** Those of a method that changes its column or variable, as a list. */
export function methodArguments(p: Cursor): Expression {
  const { start } = p;
  return operation(p, start, ',', argumentsOf(p, '').args);
}

function merge(p: Cursor, start: number, ctes: Cte[], top: Expression | undefined, target: Target): Merge {
  if (p.lexeme.isUnknown) while (!endsClause(p)) p.next();
  const using: Source = expect(p, 'USING') || !endsClause(p) ? joinedSource(p) : p.missing();
  let on = expect(p, 'ON') ? clauseCondition(p) : p.missing();
  if (p.key === ',' || p.key === ')') on = withStrays(p, on.start, on);
  const clauses: MergeClause[] = [];
  if (p.key !== 'WHEN') expected(p, 'WHEN MATCHED or WHEN NOT MATCHED');
  while (p.key === 'WHEN') clauses.push(mergeClause(p));
  return { kind: 'merge', start, end: 0, ctes, top, target, using, on, clauses, outputs: outputs(p) };
}

function mergeClause(p: Cursor): MergeClause {
  const { start } = p;
  p.next();
  p.spend(4);
  let when: MergeClause['when'] = p.take('NOT') ? 'not matched' : 'matched';
  expect(p, 'MATCHED');
  if (p.take('BY')) {
    if (p.take('SOURCE')) when = 'not matched by source';
    else expect(p, 'TARGET');
  }
  const condition = p.take('AND') || p.lexeme.isUnknown ? clauseCondition(p) : undefined;
  expect(p, 'THEN');
  const actionAt = p.at;
  const action = mergeAction(p);
  if (action.kind !== 'unknown' && (action.kind === 'insert') !== (when === 'not matched')) {
    const allowed = when === 'not matched' ? 'INSERT' : 'UPDATE or DELETE';
    p.fail(`WHEN ${when.toUpperCase()} can only ${allowed}. Change the action, or its WHEN.`, actionAt);
  }
  const end = p.lastEnd;
  while (p.lexeme.isUnknown || (p.broken && !endsClause(p) && !opensQuery(p))) p.next();
  return { start, end, when, condition, action };
}

function mergeAction(p: Cursor): MergeClause['action'] {
  if (p.kind === 'word') correct(p, ['UPDATE', 'INSERT', 'DELETE']);
  if (p.take('DELETE')) return { kind: 'delete' };
  if (p.key === 'UPDATE' || p.key === 'SET' || p.peek(1) === 'SET') {
    if (!expect(p, 'UPDATE') && !p.is('SET')) p.next();
    expect(p, 'SET');
    return { kind: 'update', assignments: assignments(p) };
  }
  if (p.take('INSERT')) {
    const columns = p.key === '(' ? columnList(p) : undefined;
    if (p.takeBoth('DEFAULT', 'VALUES')) return { kind: 'insert', columns, row: undefined };
    expect(p, 'VALUES');
    return { kind: 'insert', columns, row: row(p) };
  }
  const { start } = p;
  if (!p.lexeme.isUnknown) {
    expected(p, 'UPDATE, INSERT or DELETE');
    return p.missing();
  }
  p.next();
  return { kind: 'unknown', start, end: p.lastEnd };
}
