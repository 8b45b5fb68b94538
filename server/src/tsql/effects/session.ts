// What statements leave in their session, and what they take from it.

import type { Tokens } from '../syntax/tokens';
import type { Identifier, Statement } from '../tree';
import { firstSelectOf } from '../tree';
import { partOf } from './names';
import { targetOf } from './targets';

/** Something that lasts as long as the session. */
export interface SessionState {
  key: string;
  /** Such as `SET DATEFIRST 1` or `#keys`. Undefined once it is as in a new session. */
  what?: string;
  /** It bears only on statements that need it, as a variable does. */
  isNamed?: boolean;
}

export interface SessionUse {
  /** The keys of what it takes. */
  needs: string[];
  leaves: SessionState[];
  /** It does work that any option may bear on. */
  works: boolean;
}

export const TRANSACTION = 'TRANSACTION';

const valued = (value: string, options: string) => options.split(' ').map((option) => [option, value] as const);
/** The options that bear on results, each with its value in a task's session; '' where the login or the task decides. */
const OPTIONS = new Map<string, string>([
  ...valued('ON', 'ANSI_NULLS ANSI_NULL_DFLT_ON ANSI_PADDING ANSI_WARNINGS ARITHABORT'),
  ...valued('ON', 'CONCAT_NULL_YIELDS_NULL QUOTED_IDENTIFIER'),
  ...valued('OFF', 'ANSI_DEFAULTS ANSI_NULL_DFLT_OFF CURSOR_CLOSE_ON_COMMIT FMTONLY FORCEPLAN IMPLICIT_TRANSACTIONS'),
  ...valued('OFF', 'NOEXEC NUMERIC_ROUNDABORT PARSEONLY SHOWPLAN_ALL SHOWPLAN_TEXT SHOWPLAN_XML XACT_ABORT'),
  ...valued('0', 'QUERY_GOVERNOR_COST_LIMIT ROWCOUNT'),
  ...valued('', 'DATEFIRST DATEFORMAT LANGUAGE'),
  ['CONTEXT_INFO', '0X'],
  ['DEADLOCK_PRIORITY', 'NORMAL'],
  ['LOCK_TIMEOUT', '-1'],
  ['TEXTSIZE', '2147483647'],
  ['TRANSACTION ISOLATION LEVEL', 'READ COMMITTED'],
]);
/** A routine's body runs later, under its caller's options, but for these. */
const KEPT_WITH_ROUTINE = ['ANSI_NULLS', 'QUOTED_IDENTIFIER', 'NOEXEC', 'PARSEONLY', 'EXECUTE AS', TRANSACTION];

/** For a statement outside a routine's body. `tokens` are its own, without those of the statements that it holds. */
export function sessionUseOf(
  statement: Statement,
  tokens: Tokens,
  isWork: boolean,
  isConditional: boolean,
): SessionUse {
  if (statement.kind === 'create routine') return { needs: KEPT_WITH_ROUTINE, leaves: [], works: false };
  const leaves = settingsOf(tokens, isConditional);
  const use: SessionUse = { needs: [], leaves, works: isWork && leaves.every(({ key }) => key === TRANSACTION) };
  const target = statement.kind === 'insert' || statement.kind === 'merge' ? targetOf(statement)?.name : undefined;
  if (target) use.needs.push(identityKey(partOf(target)));
  const made = new Set(namesMadeBy(statement).map(({ key }) => key));
  const mayDrop = statement.kind === 'drop' && (isConditional || statement.guarded);
  const call = statement.kind === 'insert' ? statement.rows : statement;
  // The tree leaves out what an administrative statement names, so the tokens are asked.
  for (let at = 0; at < tokens.length; at++) {
    const name = tokens.kind(at) === 'variable' ? tokens.text(at) : tokens.isName(at) ? tokens.lexeme(at).name : '';
    // In `EXEC p @day = 1` it is the procedure's.
    if (!/^(#|@(?!@))/.test(name) || (call?.kind === 'execute' && tokens.key(at + 1) === '=')) continue;
    const key = name.toLowerCase();
    if (made.has(key)) leaves.push({ key, what: name, isNamed: true });
    else if (mayDrop) leaves.push({ key });
    else use.needs.push(key);
  }
  return use;
}

function namesMadeBy(statement: Statement): Identifier[] {
  if (statement.kind === 'declare') return statement.variables.map(({ name }) => name);
  if (statement.kind === 'create table') return statement.name.parts;
  return (statement.kind === 'query' && firstSelectOf(statement)?.into?.parts) || [];
}

function settingsOf(tokens: Tokens, isConditional: boolean): SessionState[] {
  const verb = tokens.key(0);
  if (verb === 'BEGIN' && /^(TRAN|DISTRIBUTED)/.test(tokens.key(1)))
    return [{ key: TRANSACTION, what: 'an open transaction' }];
  if (verb === 'COMMIT' || verb === 'ROLLBACK') return [{ key: TRANSACTION }];
  if (verb === 'REVERT') return [{ key: 'EXECUTE AS' }];
  if (!/^(SET|SETUSER|EXEC|EXECUTE|OPEN|CLOSE)$/.test(verb)) return [];
  const words = wordsOf(tokens);
  const text = words.join(' ').replace(/(-) | (\.) /g, '$1$2');
  if (verb === 'SETUSER') return [{ key: verb, what: words.length > 1 ? verb : undefined }];
  if (/^EXEC(UTE)? AS /.test(text)) return [{ key: 'EXECUTE AS', what: 'EXECUTE AS' }];
  if (/^(OPEN|CLOSE) (ALL )?SYMMETRIC /.test(text))
    return [{ key: 'SYMMETRIC KEY', what: verb === 'OPEN' ? 'OPEN SYMMETRIC KEY' : undefined }];
  const [, role] = /^EXEC[^']*\bsp_(set|unset)approle\b/i.exec(text) ?? [];
  if (role) return [{ key: 'APPLICATION ROLE', what: role.toLowerCase() === 'set' ? 'sp_setapprole' : undefined }];
  const [, entry, rest = ''] = /^EXEC[^']*\bsp_set_session_context\b\]?(?:[^']*('[^']*'))?(.*)/is.exec(text) ?? [];
  if (entry || rest) {
    const what = `the session context ${entry ?? ''}`.trim();
    return [{ key: what, what: /^ , (@value = )?NULL\b/i.test(rest) ? undefined : what }];
  }
  if (verb !== 'SET') return [];
  if (words[1] === 'IDENTITY_INSERT') {
    const key = identityKey(tokens.lexeme(tokens.length - 2).name);
    return [{ key, what: words.at(-1) === 'ON' ? text : undefined, isNamed: true }];
  }
  const [, options = '', value = ''] = /^SET (TRANSACTION ISOLATION LEVEL|\w+(?: , \w+)*) (.+)/s.exec(text) ?? [];
  return options
    .toUpperCase()
    .split(' , ')
    .filter((key) => OPTIONS.has(key))
    .map((key) => {
      const what = `${isConditional ? 'a conditional ' : ''}SET ${key} ${value}`;
      return { key, what: value.toUpperCase() === OPTIONS.get(key) ? undefined : what };
    });
}

/** Keywords in upper case, and all else as it is written. */
export function wordsOf(tokens: Tokens): string[] {
  return Array.from({ length: tokens.length }, (_, at) => tokens.key(at) || tokens.text(at));
}

function identityKey(table: string): string {
  return `IDENTITY_INSERT ${table.toLowerCase()}`;
}

/** What several statements do as a whole. `setsFirst` are the keys that they set before they do any work. */
export function sessionUseOfAll(uses: SessionUse[]): SessionUse & { setsFirst: string[] } {
  const needs = new Set<string>();
  const leaves = new Map<string, SessionState>();
  let setsFirst: string[] | undefined;
  for (const use of uses) {
    for (const key of use.needs) if (!leaves.has(key)) needs.add(key);
    if (use.works) setsFirst ??= [...leaves.keys()];
    for (const state of use.leaves) leaves.set(state.key, state);
  }
  return { needs: [...needs], leaves: [...leaves.values()], works: !!setsFirst, setsFirst: setsFirst ?? [] };
}
