// What to say of a token that can't stand where it does.
import { distance } from 'fastest-levenshtein';
import { wordSet } from '../syntax/keywords';
import type { Query, SyntaxFault } from '../tree';
import { endsClause, endsStatement } from './boundaries';
import type { Cursor } from './cursor';

export const STATEMENT_WORDS = wordSet(`
  SELECT INSERT UPDATE DELETE MERGE CREATE ALTER DROP DECLARE EXEC EXECUTE TRUNCATE BEGIN COMMIT ROLLBACK PRINT RETURN
  WHILE WITH RAISERROR THROW GRANT ELSE END SET`);
export const CLAUSE_WORDS = wordSet(`
  FROM WHERE GROUP ORDER HAVING JOIN INNER LEFT RIGHT CROSS OUTER UNION INTO VALUES AND WHEN THEN BETWEEN LIKE DESC
  ${[...STATEMENT_WORDS].join(' ')}`);

/** What other dialects have, by its first word. */
const FOREIGN = new Map([
  ['LIMIT', 'T-SQL has no LIMIT. Use SELECT TOP (n), or OFFSET 0 ROWS FETCH NEXT n ROWS ONLY after ORDER BY.'],
  ['ILIKE', 'T-SQL has no ILIKE. Use LIKE, which ignores case if the collation does.'],
  ['NULLS', 'T-SQL has no NULLS FIRST or NULLS LAST. Sort by CASE WHEN … IS NULL THEN 1 ELSE 0 END first.'],
  ['RETURNING', 'T-SQL has no RETURNING. Use an OUTPUT clause, before VALUES, FROM or WHERE.'],
  ['QUALIFY', 'SQL Server has no QUALIFY. Compute the value in a CTE, and filter on it with WHERE.'],
  ['USING', 'T-SQL has no JOIN … USING. Compare the columns after ON.'],
  ['MINUS', 'T-SQL has no MINUS. Use EXCEPT.'],
  ['ELSEIF', 'T-SQL has no ELSEIF. Write ELSE IF.'],
  ['ELSIF', 'T-SQL has no ELSIF. Write ELSE IF.'],
  ['AUTO_INCREMENT', 'T-SQL has no AUTO_INCREMENT. Use IDENTITY.'],
  ['CALL', 'T-SQL has no CALL. Use EXEC, with no parentheses around the arguments.'],
  ['::', "T-SQL doesn't convert with '::'. Use CAST(value AS type)."],
  ['`', "T-SQL doesn't quote names with backticks. Use [brackets]."],
]);
const BEFORE_TABLES = wordSet('FROM JOIN INTO REFERENCES WHERE');
/** Tokens passed over to find a `)`. It keeps deep nesting linear. */
const MOST_PASSED = 200;
const LONGEST_QUOTED = 40;

/** Reports that something else is awaited. If the clause ends here, it is the token before that lacks it. */
export function expected(p: Cursor, what: string): void {
  if (p.broken) return;
  const foreign = FOREIGN.get(p.key);
  if (foreign) p.fail(foreign);
  else if (p.at > 0 && (p.kind === 'end' || (endsClause(p) && p.startsLine())))
    p.fail(`Expected ${what} after ${shown(p, p.at - 1)}.`, p.at - 1);
  else p.fail(`Expected ${what}, but found ${shown(p, p.at)}.`);
}

/** Takes a keyword or mark that has to be here, even if it is misspelt. */
export function expect(p: Cursor, key: string): boolean {
  if (p.take(key)) return true;
  if (key.length > 2 && p.kind === 'word' && correct(p, [key])) return p.take(key);
  expected(p, key.length > 1 ? key : `'${key}'`);
  return false;
}

export function unexpected(p: Cursor): void {
  if (p.broken) return;
  const foreignAt = [p.at, p.at - 1].find((at) => FOREIGN.has(p.tokens.key(at)));
  if (foreignAt !== undefined) p.fail(FOREIGN.get(p.tokens.key(foreignAt)) as string, foreignAt);
  else if (p.key === ')') p.fail("This ')' closes nothing. Remove it, or add its '('.");
  else {
    const advice = p.isName() || p.kind === 'variable' ? 'a missing comma, operator or keyword' : 'a slip';
    p.fail(`${shown(p, p.at)} can't follow ${shown(p, p.at - 1)}. Look for ${advice} here or just before.`);
  }
}

/** The query of a CTE or a derived table has no order of its own. Unknown text may be a TOP. */
export function checkUnordered(p: Cursor, { orderBy, limits, format, arms }: Query): void {
  if (!orderBy || limits.length > 0 || format || p.hasUnknown) return;
  if (arms.some((arm) => arm.kind === 'query' || arm.top)) return;
  let at = p.at - 1;
  while (at > 0 && p.spanOf(at).start > orderBy.start) at--;
  p.fail('A CTE or a derived table takes ORDER BY only with TOP or OFFSET. Move it to the outer query.', at);
}

export function noStatement(p: Cursor): void {
  if (p.broken) return;
  if (FOREIGN.has(p.key) || p.key === ')') unexpected(p);
  else {
    const advice =
      p.peek(-1) === ';' && p.kind === 'reserved'
        ? 'If it belongs to the statement before, remove the semicolon between them.'
        : 'Begin with a keyword such as SELECT, or with EXEC to call a procedure.';
    p.fail(`No statement starts with ${shown(p, p.at)}. ${advice}`);
  }
}

/** Takes a comma of a list. One that nothing follows is reported, and the caller reads a gap. */
export function takeComma(p: Cursor): boolean {
  if (p.key !== ',') return false;
  p.next();
  if (!p.broken && p.kind !== 'word' && endsClause(p) && !isMeantAsName(p)) {
    const message = 'Nothing follows this comma. Remove it, or add the missing item.';
    p.fail(message, p.at - 1, replacing(p, p.at - 1, 'Remove the comma', ''));
  }
  return true;
}

/** Takes a `(`, and gives its index for `close`; or -1 if there is none. */
export function open(p: Cursor): number {
  if (!expect(p, '(')) return -1;
  p.openParentheses++;
  return p.at - 1;
}

export function close(p: Cursor, opener: number): void {
  if (opener < 0) return;
  if (!p.take(')')) {
    if (p.tokens.after(opener) === opener + 1) p.fail("This '(' is never closed. Add its ')'.", opener);
    else {
      expected(p, "')'");
      passToCloser(p, p.tokens.after(opener) - 1);
    }
  }
  p.openParentheses--;
}

/** Unless a table or a clause may come first, which shows that this `)` was meant for another `(`. */
function passToCloser(p: Cursor, closer: number): void {
  if (closer < p.at || closer - p.at > MOST_PASSED) return;
  for (let at = p.at; at < closer; at++)
    if (p.tokens.lexeme(at).isStarter || BEFORE_TABLES.has(p.tokens.key(at))) return;
  p.skip(closer + 1 - p.at);
}

/** If the word here is one slip away from one of the keywords, reports that, and reads it as the keyword from now on. */
export function correct(p: Cursor, keywords: Iterable<string>): boolean {
  // After an error, or unknown text, a guess is too likely to be wrong.
  if (p.kind !== 'word' || p.lexeme.hasUnknown || p.hasUnknown || (p.broken && p.fault?.fix === undefined))
    return false;
  const keyword = nearestKeyword(p.key, keywords);
  if (keyword === undefined) return false;
  const { name, lower } = p.lexeme;
  const fix = replacing(p, p.at, `Use ${keyword}`, name === lower ? keyword.toLowerCase() : keyword);
  p.fail(`'${name}' is no keyword. Did you mean ${keyword}?`, p.at, fix);
  p.tokens.correct(p.at, keyword);
  p.moveTo(p.at);
  return true;
}

/** The same for the word after this one, if it is on the same line. */
export function correctNext(p: Cursor, keywords: string[]): void {
  if (p.peekKind(1) !== 'word' || keywords.includes(p.peek(1)) || p.peek(2) === ':' || p.tokens.startsLine(p.at + 1))
    return;
  p.moveTo(p.at + 1);
  correct(p, keywords);
  p.moveTo(p.at - 1);
}

/** A letter is missing, added or wrong, or two are swapped. */
export function nearestKeyword(word: string, keywords: Iterable<string>): string | undefined {
  if (word.length < 3) return undefined;
  for (const keyword of keywords) {
    if (Math.abs(keyword.length - word.length) > 1) continue;
    const edits = distance(word, keyword);
    if (edits === 1 || (edits === 2 && [...word].sort().join() === [...keyword].sort().join())) return keyword;
  }
  return undefined;
}

const AFTER_NAME = wordSet(', = ) < > FROM AS IS IN');
const NEVER_MEANT = wordSet(
  'SELECT FROM WHERE AS AND OR NOT NULL ON THEN WHEN ELSE SET IS IN LIKE BETWEEN INTO DISTINCT',
);

/** Whether the reserved word here stands where only a name could, and isn't the start of what comes next. */
export function isMeantAsName(p: Cursor): boolean {
  if (p.kind !== 'reserved' || NEVER_MEANT.has(p.key)) return false;
  const next = p.peek(1);
  if (p.key === 'ORDER' || p.key === 'GROUP') return next !== 'BY';
  if (p.key === 'END') return p.peek(-1) === ',' && AFTER_NAME.has(next);
  if (endsStatement(p)) return next === ',' || next === '=' || next === ')';
  return AFTER_NAME.has(next) || (!endsClause(p) && p.key !== 'WITH' && p.key !== 'TABLE');
}

export function reservedAsName(p: Cursor): void {
  if (p.broken) return;
  const quoted = `[${p.lexeme.name}]`;
  const message = `${p.lexeme.name.toUpperCase()} is a reserved word. As a name, write it ${quoted}.`;
  p.fail(message, p.at, replacing(p, p.at, `Use ${quoted}`, quoted));
}

export function replacing(p: Cursor, index: number, title: string, text: string): SyntaxFault['fix'] {
  return { title, span: p.spanOf(index), text };
}

/** A fix that adds text after a token. */
export function appending(p: Cursor, index: number, title: string, text: string): SyntaxFault['fix'] {
  const { end } = p.spanOf(index);
  return { title, span: { start: end, end }, text };
}

/** A string may hold a secret, so it is never quoted. */
function shown(p: Cursor, index: number): string {
  const { kind, key } = p.tokens.lexeme(index);
  if (kind === 'string' || kind === 'unclosed') return 'a string';
  if (kind === 'reserved') return key;
  const text = p.tokens.text(index);
  return `'${text.length > LONGEST_QUOTED ? `${text.slice(0, LONGEST_QUOTED)}…` : text}'`;
}
