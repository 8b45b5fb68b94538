// A script as the sqlcmd tool goes through it: the files that it runs with :r, and its own SQL between them.

import type { Span } from '../base';
import { type SessionUse, sessionUseOf } from './effects/session';
import { firstFindings, SCAN_LIMITS } from './limits';
import { batchesOf, shifted } from './syntax/batches';
import { wordSet } from './syntax/keywords';
import { unquoted } from './syntax/names';
import { Nesting } from './syntax/nesting';
import { eachRegion } from './syntax/regions';
import { type SqlcmdUse, sqlcmdUses } from './syntax/sqlcmd';
import { isRoutine, type Statement, statementsOf } from './syntax/statements';
import { Tokens } from './syntax/tokens';

export type RunnerLine = { span: Span } & (
  | { kind: 'run'; path: string; isCommentedOut: boolean }
  | { kind: 'setvar'; name: string; value: string }
  | { kind: 'use'; database: string }
  /** A statement that does more than print or set up the session. `text` has no comments, and single spaces. */
  | { kind: 'work'; text: string }
  | { kind: 'session'; use: SessionUse }
  /** sqlcmd stops here. */
  | { kind: 'exit' }
  /** Any other sqlcmd command, named as in `SqlcmdUse`. */
  | { kind: 'command'; name: string }
);

export interface RunnerScript {
  /** In the order of the text. */
  lines: RunnerLine[];
  /** The first place that shows that its parts can't run apart from each other, and why, as the end of a sentence. */
  tie?: { span: Span; why: string };
}

type Command = Extract<SqlcmdUse, { kind: 'command' }>;

const TOO_LARGE = "it is past the limits on a script's statements, commands or tokens";
const IDLE_VERBS = wordSet('PRINT USE SET DECLARE IF ELSE BEGIN END');
const PROGRESS_MESSAGE = /^RAISERROR \( .* , (?:\d|10) , \d+ (?:, .* )?\)(?: WITH NOWAIT)?$/is;
const COMMENTED_RUN = /^[ \t]*(?:(?:\/\*+[-+]?|-{2,})[ \t]*)?(:r[ \t]((?:(?!\*\/).){0,1000}))/gim;

/** Whether the script runs other files with `:r`, or did until all of those lines were commented out. */
export function isRunner(sql: string): boolean {
  if (!/:r[ \t"]/i.test(sql)) return false;
  const { lines } = readRunner(sql);
  const runs = lines.filter((line) => line.kind === 'run');
  return runs.some((run) => !run.isCommentedOut) || (runs.length > 0 && !lines.some(({ kind }) => kind === 'work'));
}

export function readRunner(saved: string): RunnerScript {
  // Jinja's comments become SQL's, of the same length.
  const sql = saved
    .replace(/\r(?!\n)/g, '\n')
    .replace(/\{#(.*?)(#\}|$)/gs, (all, inside: string, end: string) => (end ? `/*${inside}*/` : all));
  const uses = sqlcmdUses(sql);
  const commands = uses.filter((use) => use.kind === 'command');
  const lines = [...commands.flatMap(linesOf), ...firstFindings(commentedRuns(sql))];
  const runs = commands.filter(({ name }) => name === ':r');
  const guardsSqlcmdMode = /__IsSqlCmdEnabled/i.test(sql);
  const ties = tieFinder(runs, guardsSqlcmdMode);
  const finished = (tie: RunnerScript['tie']) => ({ lines: lines.sort((a, b) => a.span.start - b.span.start), tie });
  let count = 0;
  const lastUse = uses[SCAN_LIMITS.distinct - 1];
  if (lastUse) return finished({ span: lastUse.span, why: TOO_LARGE });
  for (const { text, start } of batchesOf(sql)) {
    const tokens = new Tokens(text);
    const nesting = new Nesting(tokens);
    let inRoutine = false;
    for (const statement of statementsOf(tokens)) {
      const span = shifted(tokens.span(statement.first, statement.end), start);
      if (tokens.isCut || ++count > SCAN_LIMITS.findings) return finished({ span, why: TOO_LARGE });
      const line = statementLine(tokens, statement, span);
      if (line) lines.push(line);
      const isGuard = guardsSqlcmdMode && tokens.key(statement.first + 1) === 'NOEXEC';
      if (!inRoutine && !isGuard) {
        const use = sessionUseOf(tokens, statement, line?.kind === 'work', nesting.conditional);
        lines.push({ kind: 'session', use, span });
      }
      inRoutine ||= isRoutine(tokens, statement);
      ties.pass(tokens, statement, span, nesting.depth > 0);
      nesting.pass(statement);
    }
    ties.endBatch(start + text.length, nesting.depth > 0);
  }
  return finished(ties.found());
}

function linesOf({ name, argument, span }: Command): RunnerLine | RunnerLine[] {
  if (name === ':exit' || name === ':quit') {
    const exit = { kind: 'exit', span } as const;
    return /^\(\s*[^\s)]/.test(argument) ? [{ kind: 'command', name: ':exit(query)', span }, exit] : exit;
  }
  if (name === ':r') return { kind: 'run', path: bareValue(argument), isCommentedOut: false, span };
  if (name !== ':setvar') return { kind: 'command', name, span };
  const [, variable = '', value = ''] = /^(\S*)\s*(.*)$/s.exec(argument) ?? [];
  const quoted = /^"((?:[^"]|"")*)"/.exec(value)?.[1];
  return { kind: 'setvar', name: variable, value: quoted?.replaceAll('""', '"') ?? bareValue(value), span };
}

/** Without quotes, wherever they stand, and without what people put after it: a semicolon or a comment. */
function bareValue(argument: string): string {
  const [value = ''] = /^(?:"[^"]*"|(?![ \t](?:--|\/\*))[^"])*/.exec(argument) ?? [];
  return value.replaceAll('"', '').trim().replace(/;$/, '');
}

function* commentedRuns(sql: string): Generator<RunnerLine> {
  for (const { kind, start, end } of eachRegion(sql)) {
    const matches = kind.endsWith('Comment') ? sql.slice(start, end).matchAll(COMMENTED_RUN) : [];
    for (const { 0: line, 1: command = '', 2: argument = '', index } of matches) {
      const at = start + index + line.indexOf(command);
      // Words may follow the file's name, to say why it is left out.
      const path = bareValue(argument.trim()).replace(/(\.sql)\s.*/i, '$1');
      yield { kind: 'run', path, isCommentedOut: true, span: { start: at, end: at + command.trimEnd().length } };
    }
  }
}

function statementLine(tokens: Tokens, { first, end, verb }: Statement, span: Span): RunnerLine | undefined {
  if (verb === 'USE' && tokens.isName(first + 1)) return { kind: 'use', database: unquoted(tokens, first + 1), span };
  if (end === first + 1 && /^(exit|quit)$/i.test(tokens.text(first))) return { kind: 'exit', span };
  if (IDLE_VERBS.has(verb)) return undefined;
  const text = Array.from({ length: end - first }, (_, at) => tokens.key(first + at) || tokens.text(first + at));
  const line = { kind: 'work', text: text.join(' '), span } as const;
  return verb === 'RAISERROR' && PROGRESS_MESSAGE.test(line.text) ? undefined : line;
}

/** Follows the statements, and notes the first that shares something with what lies beyond a `:r`. */
function tieFinder(runs: Command[], guardsSqlcmdMode: boolean) {
  let tie: RunnerScript['tie'];
  let passed = 0;
  let inTransaction = false;
  let jump: string | undefined;
  const passRuns = (offset: number, why: string | undefined): void => {
    for (let run = runs[passed]; run && run.span.start < offset; run = runs[++passed])
      if (why) tie ??= { span: run.span, why };
  };
  const passRunsBetweenStatements = (offset: number, isNested: boolean): void => {
    if (isNested) passRuns(offset, 'this :r stands inside an IF, a loop or a block');
    else if (inTransaction) passRuns(offset, 'this :r stands inside a transaction');
    else passRuns(offset, jump && `${jump} may skip this :r`);
  };
  return {
    pass(tokens: Tokens, { verb, first }: Statement, span: Span, isNested: boolean): void {
      passRunsBetweenStatements(span.start, isNested);
      passRuns(span.end, 'this :r stands inside a statement');
      if (/^BEGIN (TRAN|DISTRIBUTED)/.test(verb)) inTransaction = true;
      else if (verb === 'COMMIT' || verb === 'ROLLBACK') inTransaction = false;
      else if (verb === 'RETURN' || verb === 'GOTO') jump ??= verb;
      else if (verb === 'SET' && tokens.key(first + 1) === 'NOEXEC' && !guardsSqlcmdMode)
        jump = tokens.key(first + 2) === 'ON' ? 'SET NOEXEC ON' : undefined;
    },
    endBatch(end: number, isNested: boolean): void {
      passRunsBetweenStatements(end, isNested);
      if (jump !== 'SET NOEXEC ON') jump = undefined;
    },
    found: () => tie,
  };
}
