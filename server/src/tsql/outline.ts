import type { Span } from '../base';
import { leavesOf, targetOf } from './effects/targets';
import { headOf } from './head';
import { parse } from './parser/parse';
import { endOf, type Tokens } from './syntax/tokens';
import {
  allStatements,
  type Command,
  firstSelectOf,
  type Name,
  type ObjectKind,
  type Query,
  type Statement,
  statementsHeldBy,
  textsOf,
} from './tree';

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

/** With a name, its label is `words` and that name. */
type Heading = Pick<OutlineStatement, 'kind'> & { words?: string; name?: Name };

const LONGEST_LABEL = 60;
const SEMICOLON = /\s*;/y;

/** The batches that hold a statement, each with its top-level statements. */
export function outline(sql: string): OutlineBatch[] {
  return parse(sql).batches.flatMap((batch) => {
    const statements = batch.statements.map((statement) => {
      const held = allStatements(statementsHeldBy(statement));
      const children = held.flatMap((inner) => {
        const heading = headingOf(sql, inner);
        return heading.kind === 'block' || heading.kind === 'other' ? [] : entryOf(sql, inner, heading, []);
      });
      return entryOf(sql, statement, headingOf(sql, statement), children);
    });
    const [first, last] = [statements[0], statements.at(-1)];
    return first && last ? { span: { start: first.span.start, end: last.span.end }, statements } : [];
  });
}

function entryOf(sql: string, statement: Statement, heading: Heading, children: OutlineStatement[]): OutlineStatement {
  const { start, end } = statement;
  const { kind, words, name } = heading;
  const span = { start, end: endOf(SEMICOLON, sql, end) ?? end };
  if (name && name.start < name.end) {
    const label = shortened(`${words} ${textsOf(name).join('.')}`, 4 * LONGEST_LABEL);
    return { label, kind, span, nameSpan: { start: name.start, end: name.end }, children };
  }
  const { tokens } = headOf(sql, statement);
  const label = shortened(opening(tokens), LONGEST_LABEL);
  return { label, kind, span, nameSpan: { start, end: start + tokens.end(0) }, children };
}

function headingOf(sql: string, statement: Statement): Heading {
  switch (statement.kind) {
    case 'create routine':
      return definition(statement.verb, statement.object, statement.name);
    case 'create view':
      return definition(statement.verb, 'view', statement.name);
    case 'create table':
    case 'alter table':
      return { kind: 'table', words: statement.kind.toUpperCase(), name: statement.name };
    case 'create type':
      return definition('create', 'type', statement.name);
    case 'create synonym':
      return definition('create', 'synonym', statement.name);
    case 'drop':
      return { kind: 'drop', words: `DROP ${statement.object.toUpperCase()}`, name: statement.names[0] };
    case 'insert':
    case 'update':
    case 'delete':
    case 'merge': {
      const { kind, target } = statement;
      const name = targetOf(statement)?.name ?? (target.kind === 'table' ? target.name : undefined);
      return { kind: 'write', words: kind.toUpperCase(), name };
    }
    case 'execute': {
      const { start, procedure } = statement;
      const words = /^EXECUTE\b/i.test(sql.slice(start, start + 8)) ? 'EXECUTE' : 'EXEC';
      return { kind: 'call', words, name: procedure && sql[procedure.start] !== '@' ? procedure : undefined };
    }
    case 'query':
      return queryHeading(statement);
    case 'command':
      return commandHeading(statement);
    default:
      return { kind: /^(?:block|if|while|try)$/.test(statement.kind) ? 'block' : 'other' };
  }
}

function definition(verb: string, kind: ObjectKind, name: Name): Heading {
  return { kind, words: `${verb === 'alter' ? verb : 'create'} ${kind}`.toUpperCase(), name };
}

function queryHeading(query: Query): Heading {
  const select = firstSelectOf(query);
  if (select?.into) return { kind: 'write', words: 'SELECT INTO', name: select.into };
  const [source] = leavesOf(select?.from ?? []);
  return { kind: 'select', words: 'SELECT FROM', name: source?.kind === 'derived' ? undefined : source?.name };
}

function commandHeading({ verb, objects: [first] }: Command): Heading {
  if (first?.role === 'truncate' || first?.role === 'insert') return { kind: 'write', words: verb, name: first.name };
  const kind = first?.object;
  const isOfIt = kind && /^(CREATE|ALTER) /.test(verb) && verb.endsWith(` ${kind.toUpperCase()}`);
  return isOfIt ? { kind, words: verb, name: first.name } : { kind: 'other' };
}

/** A statement's first tokens, without comments. */
function opening(tokens: Tokens): string {
  let text = '';
  for (let at = 0; at < tokens.length && text.length <= LONGEST_LABEL; at++)
    text += (at > 0 && tokens.start(at) > tokens.end(at - 1) ? ' ' : '') + tokens.text(at).slice(0, 4 * LONGEST_LABEL);
  return text;
}

function shortened(label: string, length: number): string {
  const text = label.replace(/\s+/g, ' ');
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff ]$/, '')}…`;
}
