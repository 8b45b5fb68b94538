// What only the sqlcmd tool understands. The server would refuse it, or take it literally.

import type { Span } from '../../base';
import { splitBatches } from './batches';
import { SQLCMD_VARIABLE, Tokens } from './tokens';

export type SqlcmdUse =
  /** `name` is in lower case: `:r`, `:on error`, `!!`. `span` is the whole command, and `argument` what follows its name. */
  | { kind: 'command'; name: string; argument: string; span: Span }
  /** `$(name)` */
  | { kind: 'variable'; name: string; inString: boolean; span: Span };

const MAY_BE_COMMAND = /[:!](?<=(?:^|\n)[^!-~\n]*.)/;

/** In the order of the text. */
export function sqlcmdUses(sql: string): SqlcmdUse[] {
  if (!sql.includes('$(') && !MAY_BE_COMMAND.test(sql)) return [];
  const uses: SqlcmdUse[] = [];
  for (const { text, start } of splitBatches(sql)) {
    const tokens = new Tokens(text);
    const addVariables = (piece: string, offset: number, inString: boolean) => {
      for (const { 0: use, index } of piece.includes('$(') ? piece.matchAll(VARIABLES) : []) {
        const span = { start: start + offset + index, end: start + offset + index + use.length };
        uses.push({ kind: 'variable', name: use.slice(2, -1), inString, span });
      }
    };
    for (const command of tokens.commands) {
      const line = text.slice(command.start, command.end);
      uses.push(commandOf(line, start + command.start));
      addVariables(line, command.start, false);
    }
    for (let at = 0; at < tokens.length; at++) {
      addVariables(tokens.text(at), tokens.start(at), tokens.kind(at) === 'string');
    }
  }
  return uses.sort((one, other) => one.span.start - other.span.start);
}

const VARIABLES = new RegExp(SQLCMD_VARIABLE.source, 'g');

function commandOf(line: string, start: number): SqlcmdUse {
  const written = /^(?::?!!|:on\s+error|:[a-z]+)/i.exec(line)?.[0] ?? '';
  const name = written.endsWith('!!') ? '!!' : written.toLowerCase().replace(/\s+/, ' ');
  return {
    kind: 'command',
    name,
    argument: line.slice(written.length).trim(),
    span: { start, end: start + line.length },
  };
}
