import type { Span } from '../base';
import { ddlObjectOf } from './effects/definitions';
import { procedureAt } from './effects/execute';
import { changedTable, targetAt } from './effects/query';
import { SCAN_LIMITS } from './limits';
import { batchesOf, shifted } from './syntax/batches';
import { nameAt, type ObjectName, tableAt } from './syntax/names';
import { Nesting } from './syntax/nesting';
import { findKey } from './syntax/phrases';
import { isRoutine, type Statement, statementsOf } from './syntax/statements';
import { Tokens } from './syntax/tokens';
import type { ObjectKind } from './tree';

export interface OutlineBatch {
  /** From its first token to its last. */
  span: Span;
  statements: OutlineStatement[];
}

export interface OutlineStatement {
  /** One short line, such as `CREATE PROCEDURE load.orders` or `INSERT stg.Orders`. */
  label: string;
  /** What it creates or alters, or else what it does. A `block` is IF, WHILE, BEGIN or TRY with all that it governs. */
  kind: ObjectKind | 'drop' | 'write' | 'select' | 'call' | 'block' | 'other';
  span: Span;
  /** The name in its label, or else its first word. It lies inside `span`. */
  nameSpan: Span;
  /** The statements of a block or routine, at any depth, that are neither `block` nor `other`. */
  children: OutlineStatement[];
}

type Heading = Pick<OutlineStatement, 'kind'> & { words?: string; name?: ObjectName };

const LONGEST_LABEL = 60;

/** The batches that hold a statement, each with its top-level statements, up to the limit on findings. */
export function outline(sql: string): OutlineBatch[] {
  const batches: OutlineBatch[] = [];
  let left: number = SCAN_LIMITS.findings;
  for (const { text, start } of batchesOf(sql)) {
    const tokens = new Tokens(text);
    const nesting = new Nesting(tokens);
    const statements: OutlineStatement[] = [];
    let inRoutine = false;
    for (const statement of statementsOf(tokens)) {
      if (left-- <= 0) break;
      const entry = entryOf(tokens, statement, start);
      const opensRoutine = isRoutine(tokens, statement);
      const isInside = inRoutine || nesting.depth > 0 || statement.verb === 'ELSE' || statement.verb === 'BEGIN CATCH';
      const parent = isInside && !opensRoutine ? statements.at(-1) : undefined;
      if (parent) parent.span.end = entry.span.end;
      if (!parent) statements.push(entry);
      else if (entry.kind !== 'block' && entry.kind !== 'other') parent.children.push(entry);
      inRoutine ||= opensRoutine;
      nesting.pass(statement);
    }
    const [first, last] = [statements[0], statements.at(-1)];
    if (first && last) batches.push({ span: { start: first.span.start, end: last.span.end }, statements });
  }
  return batches;
}

function entryOf(tokens: Tokens, statement: Statement, offset: number): OutlineStatement {
  const { first, end } = statement;
  const spanOf = (from: number, to: number) => shifted(tokens.span(from, to), offset);
  const { kind, words, name: found } = headingOf(tokens, statement);
  const name = found && found.end <= end ? found : undefined;
  const label = name ? `${words ?? statement.verb} ${name.parts.join('.')}` : (words ?? opening(tokens, statement));
  return {
    label: shortened(label.replace(/\s+/g, ' '), name ? 4 * LONGEST_LABEL : LONGEST_LABEL),
    kind,
    span: spanOf(first, tokens.key(end) === ';' ? end + 1 : end),
    nameSpan: name ? spanOf(name.first, name.end) : spanOf(first, first + 1),
    children: [],
  };
}

function headingOf(tokens: Tokens, statement: Statement): Heading {
  const { verb, verbAt } = statement;
  switch (verb) {
    case 'CREATE':
    case 'ALTER':
    case 'DROP': {
      const subject = ddlObjectOf(tokens, statement);
      if (!subject) return { kind: 'other' };
      const words = `${verb} ${subject.object.toUpperCase()}`;
      return { kind: verb === 'DROP' ? 'drop' : subject.object, words, name: subject.name };
    }
    case 'UPDATE':
    case 'INSERT':
    case 'DELETE':
    case 'MERGE':
      if (tokens.key(verbAt + 1) === 'STATISTICS') return { kind: 'other' };
      return { kind: 'write', name: changedTable(tokens, statement) ?? tableAt(tokens, targetAt(tokens, verbAt)) };
    case 'TRUNCATE':
    case 'BULK':
    case 'COPY':
      return { kind: 'write', words: `${verb} ${tokens.key(verbAt + 1)}`.trim(), name: nameAt(tokens, verbAt + 2) };
    case 'EXEC':
    case 'EXECUTE':
      if (tokens.key(verbAt + 1) === 'AS') return { kind: 'other' };
      return { kind: 'call', name: nameAt(tokens, procedureAt(tokens, verbAt)) };
    case 'SELECT':
      return selectHeading(tokens, statement);
    default:
      return { kind: /^(IF|ELSE|WHILE|BEGIN|BEGIN TRY|BEGIN CATCH)$/.test(verb) ? 'block' : 'other' };
  }
}

function selectHeading(tokens: Tokens, { verbAt, end }: Statement): Heading {
  const into = findKey(tokens, 'INTO', verbAt, end);
  if (into) return { kind: 'write', words: 'SELECT INTO', name: nameAt(tokens, into + 1) };
  const from = findKey(tokens, 'FROM', verbAt, end);
  const name = from ? tableAt(tokens, from + 1) : undefined;
  return name ? { kind: 'select', words: 'SELECT FROM', name } : { kind: 'select' };
}

/** The statement's first tokens, without comments. */
function opening(tokens: Tokens, { first, end }: Statement): string {
  let text = '';
  for (let at = first; at < end && text.length <= LONGEST_LABEL; at++) {
    text +=
      (at > first && tokens.start(at) > tokens.end(at - 1) ? ' ' : '') + tokens.text(at).slice(0, 4 * LONGEST_LABEL);
  }
  return text;
}

function shortened(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff ]$/, '')}…`;
}
