// The SQL that a script runs from text, as far as its literals spell it. The Airflow operators read it alike.
import { eachRegion, regionAt } from '../syntax/regions';

/** Text of dynamic SQL. With `at`, it is what a literal holds, whose first character stands there in the script. */
export interface Fragment {
  text: string;
  at?: number;
}

/** A word or sign in lower case, or the offset of a literal. A script can have millions, so it is no object. */
type Token = string | number;

/** It skips the tags that mark what values wrote. */
const WORD = /[@#$\w\u0080-\u2bbf\u2bcb-\uffff]+|\+=|[!-~]/g;
/** What only the server knows. It ends a line comment, since it may be a line break. */
const SERVER_VALUE: Fragment[] = [{ text: '\n' }];
const BEFORE_COMPARISON = ['if', 'while', 'where', 'having', 'on', 'when', 'and', 'or', 'not', '('];
/** Any other function, such as QUOTENAME or REPLACE, may escape what it is given. */
const PASSES_FIRST = ['', 'cast', 'isnull', 'coalesce', 'ltrim', 'rtrim', 'trim', 'upper', 'lower'];
const DEEPEST = 40;
const MOST_FRAGMENTS = 5000;

/** What each EXEC (…), sp_executesql and OPENQUERY is given. Variables are followed in the order of the text. */
export function dynamicSql(sql: string): Fragment[][] {
  if (!/exec|openquery|sp_msforeach/i.test(sql)) return [];
  const tokens = tokensOf(sql);
  const variables = new Map<string, Fragment[]>();
  /** What a variable held before, which an IF may have left in it. */
  const replaced = new Map<string, Fragment[][]>();
  const found: Fragment[][] = [];
  let at = 0;
  const peek = (ahead = 0): string => {
    const token = tokens[at + ahead] ?? '';
    return typeof token === 'string' ? token : "'";
  };

  function sum(depth = 0): Fragment[] {
    const terms = [term(depth)];
    while (peek() === '+') {
      at++;
      terms.push(term(depth));
    }
    const fragments = terms.flat();
    return fragments.length > MOST_FRAGMENTS ? SERVER_VALUE : fragments;
  }

  function term(depth: number): Fragment[] {
    const word = tokens[at++] ?? '';
    if (typeof word === 'number')
      return [{ text: sql.slice(word + 1, regionAt(sql, word).end - 1).replaceAll("''", "'"), at: word + 1 }];
    if (word.startsWith('@')) return variables.get(word) ?? SERVER_VALUE;
    if (depth > DEEPEST) return SERVER_VALUE;
    if (word === 'case') return sumsUntil('end', ['then', 'else'], depth).flat();
    if (word === '(') at--;
    else if (peek() !== '(' || !/^\w/.test(word)) return SERVER_VALUE;
    const name = word === '(' ? '' : word;
    const code = peek(1);
    at++;
    const given = sumsUntil(')', ['(', ',', 'select'], depth);
    if (/^n?char$/.test(name) && /^\d\d$/.test(code)) return [{ text: String.fromCharCode(Number(code)) }];
    if (name === 'concat') return given.flat();
    if (name === 'convert') return given[1] ?? SERVER_VALUE;
    if (name === 'iif') return given.slice(1).flat();
    return (PASSES_FIRST.includes(name) && given[0]) || SERVER_VALUE;
  }

  /** Those that follow one of the `leaders`. */
  function sumsUntil(closer: string, leaders: string[], depth: number): Fragment[][] {
    const sums: Fragment[][] = [];
    while (at < tokens.length && peek() !== closer) {
      if ([',', 'select', 'when', 'then', 'else'].includes(peek())) at++;
      else if (leaders.includes(peek(-1))) sums.push(sum(depth + 1));
      else sum(depth + 1);
    }
    at++;
    return sums;
  }

  function execute(): void {
    const start = at;
    found.push(sum());
    const name = at === start + 1 ? peek(-1) : '';
    for (const earlier of replaced.get(name) ?? []) found.push(earlier);
    replaced.delete(name);
  }

  function assign(name: string): void {
    let sign = Number(peek() === 'as');
    if (/^n?(var)?char$|^sysname$/.test(peek(sign))) sign += peek(sign + 1) === '(' ? 4 : 1;
    const operator = peek(sign);
    if (operator !== '=' && operator !== '+=') return;
    at += sign + 1;
    const [start, before] = [at, variables.get(name)];
    const value = sum();
    const isAdded = operator === '+=';
    const isKept = isAdded || tokens.slice(start, at).includes(name);
    if (before && !isKept) replaced.set(name, [...(replaced.get(name) ?? []), before]);
    variables.set(name, isAdded ? [...(before ?? SERVER_VALUE), ...value] : value);
  }

  while (at < tokens.length) {
    const [previous, word] = [peek(-1), peek()];
    at++;
    if (/^exec(ute)?$/.test(word) && peek() === '(') {
      at++;
      execute();
    } else if (/^sp_(executesql|msforeachtable|msforeachdb)$/.test(word)) {
      if (peek(1) === '=') at += 2;
      execute();
    } else if (word === 'openquery' && peek(2) === ',') {
      at += 3;
      execute();
    } else if (word.startsWith('@') && !BEFORE_COMPARISON.includes(previous)) assign(word);
  }
  return found;
}

export function joined(fragments: Fragment[]): string {
  return fragments.map(({ text }) => text).join('');
}

/** Where a character of dynamic SQL stands in the script, or else the end of the literal before it. */
export function offsetInScript(fragments: Fragment[], offset: number): number {
  let [left, found] = [offset, 0];
  for (const { text, at } of fragments) {
    if (at !== undefined) found = at + text.slice(0, left).replaceAll("'", "''").length;
    left -= text.length;
    if (left < 0) break;
  }
  return found;
}

function tokensOf(sql: string): Token[] {
  const tokens: Token[] = [];
  let done = 0;
  const readTo = (end: number): void => {
    for (const [word] of sql.slice(done, end).matchAll(WORD)) tokens.push(word.toLowerCase());
  };
  for (const { kind, start, end } of eachRegion(sql)) {
    readTo(start);
    done = end;
    const inside = sql.slice(start + 1, end - 1);
    if (kind === 'string') {
      if (tokens.at(-1) === 'n') tokens.pop();
      tokens.push(start);
    } else if (!kind.endsWith('Comment')) tokens.push(/^sp_\w+$/i.test(inside) ? inside.toLowerCase() : '_');
  }
  readTo(sql.length);
  return tokens;
}
