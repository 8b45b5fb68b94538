// A syntax error or unknown text makes the parser pass over tokens. A table among them must still give its edge.
import type { Span } from '../../base';
import { shifted } from '../syntax/batches';
import { BUILT_IN_ROWSETS, wordSet } from '../syntax/keywords';
import { nameAt } from '../syntax/names';
import { Tokens } from '../syntax/tokens';
import type { Identifier, Name, Statement } from '../tree';
import { nameOf, partOf } from './names';

export interface SpottedName {
  role: 'source' | 'into' | 'insert' | 'parent' | 'sequence' | 'type' | 'function';
  name: Name;
  alias: Identifier | undefined;
}

/** The statement, or what one pair of parentheses holds. */
interface Level {
  verb: string;
  inFrom: boolean;
}

const VERBS = wordSet('SELECT INSERT UPDATE DELETE MERGE');
const AFTER_FROM = wordSet('WHERE GROUP HAVING ORDER UNION EXCEPT INTERSECT OPTION SET OUTPUT WINDOW');

/** Every name in the text that the word before it shows to be an object's, be it in the tree or not. */
export function namesAfterKeywords(sql: string, statement: Statement, text: Span): SpottedName[] {
  const tokens = new Tokens(sql.slice(text.start, text.end));
  const found: SpottedName[] = [];
  const ctes = new Set<string>();
  // GRANT, RESTORE and the like use the same words otherwise.
  const isCommand = statement.kind === 'command' && statement.verb !== '';
  const outer: Level[] = [];
  // Unknown text may be the start of a query.
  let level: Level = { verb: tokens.lexeme(0).hasUnknown ? 'SELECT' : '', inFrom: false };
  let awaited: SpottedName['role'] | undefined;
  for (let at = 0; at < tokens.length; at++) {
    const written = nameAt(tokens, at);
    const key = tokens.key(at);
    if (written && (awaited || written.parts.length > 1)) {
      const isCalled = tokens.key(written.end) === '(';
      const isType =
        !level.verb && tokens.kind(at - 1) === 'variable' && /^(declare|create routine)$/.test(statement.kind);
      const role = awaited ?? (isType ? 'type' : isCalled && (!isCommand || level.verb) ? 'function' : undefined);
      const name = nameOf(written.parts, shifted(tokens.span(at, written.end), text.start));
      const isCte = written.parts.length === 1 && ctes.has(partOf(name));
      const isBuiltIn = isCalled && (BUILT_IN_ROWSETS.has(key) || partOf(name) === 'nodes');
      if (role && !isCte && !isBuiltIn) found.push({ role, name, alias: aliasAt(tokens, written.end, name) });
      at = written.end - 1;
      awaited = undefined;
    } else if (key === '(') {
      outer.push(level);
      level = { verb: '', inFrom: awaited === 'source' };
      if (!level.inFrom) awaited = undefined;
    } else {
      if (key === ')') level = outer.pop() ?? level;
      else if (written && opensCte(tokens, at)) ctes.add(written.parts.join().toLowerCase());
      awaited = isCommand && !outer.length ? undefined : roleAfter(tokens, at, level);
      level.inFrom ||= awaited === 'source';
    }
  }
  return found;
}

function roleAfter(tokens: Tokens, at: number, level: Level): SpottedName['role'] | undefined {
  const [before, key] = [tokens.key(at - 1), tokens.key(at)];
  if (VERBS.has(key) && tokens.key(at + 1) !== 'JOIN') level.verb = key;
  if (level.verb === key || key === 'VALUES' || AFTER_FROM.has(key)) level.inFrom = false;
  switch (key) {
    case 'FROM': {
      const isOperator = before === 'SYSTEM_TIME' || (before === 'DISTINCT' && tokens.key(at - 2) !== 'SELECT');
      return level.verb && !isOperator ? 'source' : undefined;
    }
    case ',':
      return level.inFrom ? 'source' : undefined;
    case 'JOIN':
      return 'source';
    case 'APPLY':
      return before === 'CROSS' || before === 'OUTER' ? 'source' : undefined;
    case 'USING':
      return level.verb === 'MERGE' ? 'source' : undefined;
    case 'INTO':
      return level.verb === 'SELECT' ? 'into' : 'insert';
    case 'REFERENCES':
      return 'parent';
    case 'FOR':
      if (tokens.key(at + 1) !== 'SYSTEM_TIME') level.inFrom = false;
      return before === 'VALUE' ? 'sequence' : undefined;
    default:
      return undefined;
  }
}

function opensCte(tokens: Tokens, at: number): boolean {
  const as = tokens.key(at + 1) === '(' ? tokens.after(at + 1) : at + 1;
  return tokens.key(as) === 'AS' && tokens.key(as + 1) === '(';
}

function aliasAt(tokens: Tokens, at: number, table: Span): Identifier | undefined {
  const alias = nameAt(tokens, tokens.key(at) === 'AS' ? at + 1 : at);
  return alias && nameOf(alias.parts, table).parts[0];
}
