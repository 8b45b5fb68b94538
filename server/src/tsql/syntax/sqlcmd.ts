// What only the sqlcmd tool understands. The server would refuse it, or take it literally.

import type { Span } from '../../base';
import { firstFindings } from '../limits';
import { batchesOf, shifted } from './batches';
import { SQLCMD_VARIABLE, Tokens } from './tokens';

export type SqlcmdUse =
  /** `name` is in lower case: `:r`, `:on error`, `!!`. `span` is the whole command, and `argument` what follows its name. */
  | { kind: 'command'; name: string; argument: string; span: Span }
  /** `$(name)` */
  | { kind: 'variable'; name: string; inString: boolean; span: Span };

const MAY_BE_COMMAND = /[:!](?<=(?:^|\n)[^!-~\n]*.)/;
const VARIABLES = new RegExp(SQLCMD_VARIABLE.source, 'g');

/** In the order of the text, and no more than SCAN_LIMITS allows. */
export function sqlcmdUses(sql: string): SqlcmdUse[] {
  return mayUseSqlcmd(sql) ? firstFindings(everyUse(sql)) : [];
}

function mayUseSqlcmd(sql: string): boolean {
  return sql.includes('$(') || MAY_BE_COMMAND.test(sql);
}

function* everyUse(sql: string): Generator<SqlcmdUse> {
  for (const { text, start } of batchesOf(sql)) {
    if (!mayUseSqlcmd(text)) continue;
    const tokens = new Tokens(text);
    for (const command of tokens.commands) {
      const line = text.slice(command.start, command.end);
      yield commandOf(line, start + command.start);
      yield* variablesIn(line, start + command.start, false);
    }
    for (let at = text.includes('$(') ? 0 : tokens.length; at < tokens.length; at++) {
      const token = tokens.text(at);
      if (token.includes('$(')) yield* variablesIn(token, start + tokens.start(at), tokens.kind(at) === 'string');
    }
  }
}

function* variablesIn(text: string, offset: number, inString: boolean): Generator<SqlcmdUse> {
  for (const { 0: use, index } of text.matchAll(VARIABLES)) {
    const span = shifted({ start: index, end: index + use.length }, offset);
    yield { kind: 'variable', name: use.slice(2, -1), inString, span };
  }
}

function commandOf(line: string, start: number): SqlcmdUse {
  const written = /^(?::?!!|:on\s+error|:[a-z]+)/i.exec(line)?.[0] ?? '';
  const name = written.endsWith('!!') ? '!!' : written.toLowerCase().replace(/\s+/, ' ');
  const span = { start, end: start + line.length };
  return { kind: 'command', name, argument: line.slice(written.length).trim(), span };
}
