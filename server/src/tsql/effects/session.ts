// What statements leave in their session, and what they take from it.

import { wordSet } from '../syntax/keywords';
import { unquoted } from '../syntax/names';
import { isRoutine, type Statement } from '../syntax/statements';
import type { Tokens } from '../syntax/tokens';
import { changedTable } from './query';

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
const EXECUTE = wordSet('EXEC EXECUTE');

/** For a statement outside a routine's body. */
export function sessionUseOf(
  tokens: Tokens,
  statement: Statement,
  isWork: boolean,
  isConditional: boolean,
): SessionUse {
  if (isRoutine(tokens, statement)) return { needs: KEPT_WITH_ROUTINE, leaves: [], works: false };
  const { verb, first, end } = statement;
  const leaves = settingsOf(tokens, statement, isConditional);
  const use: SessionUse = { needs: [], leaves, works: isWork && leaves.every(({ key }) => key === TRANSACTION) };
  const target = verb === 'INSERT' || verb === 'MERGE' ? changedTable(tokens, statement)?.parts.at(-1) : undefined;
  if (target) use.needs.push(identityKey(target));
  const declared = new Set<number>();
  for (let at = first; verb === 'DECLARE' && at < end; at = tokens.after(at))
    if (at === first || tokens.key(at) === ',') declared.add(at + 1);
  let inCall = false;
  for (let at = first; at < end; at++) {
    inCall ||= EXECUTE.has(tokens.key(at));
    const name = tokens.kind(at) === 'variable' ? tokens.text(at) : tokens.isName(at) ? unquoted(tokens, at) : '';
    // In `EXEC p @day = 1` it is the procedure's.
    if (!/^(#|@(?!@))/.test(name) || (inCall && tokens.key(at + 1) === '=')) continue;
    const key = name.toLowerCase();
    const makesTable = verb === 'CREATE' ? at === first + 2 : verb === 'SELECT' && tokens.key(at - 1) === 'INTO';
    if (declared.has(at) || makesTable) leaves.push({ key, what: name, isNamed: true });
    else if (verb === 'DROP' && (isConditional || tokens.key(first + 2) === 'IF')) leaves.push({ key });
    else if (!leaves.some((made) => made.key === key)) use.needs.push(key);
  }
  return use;
}

function settingsOf(tokens: Tokens, { verb, first, end }: Statement, isConditional: boolean): SessionState[] {
  if (/^BEGIN (TRAN|DISTRIBUTED)/.test(verb)) return [{ key: TRANSACTION, what: 'an open transaction' }];
  if (verb === 'COMMIT' || verb === 'ROLLBACK') return [{ key: TRANSACTION }];
  if (verb === 'REVERT') return [{ key: 'EXECUTE AS' }];
  if (!/^(SET|SETUSER|EXEC|EXECUTE|OPEN|CLOSE)$/.test(verb)) return [];
  const words = Array.from({ length: end - first }, (_, at) => tokens.key(first + at) || tokens.text(first + at));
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
    const key = identityKey(unquoted(tokens, end - 2));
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
