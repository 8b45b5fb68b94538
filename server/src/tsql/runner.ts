// A script as the sqlcmd tool goes through it: the files that it runs with :r, and its own SQL between them.

import type { Span } from '../base';
import { type SessionUse, sessionUseOf, TRANSACTION, wordsOf } from './effects/session';
import { headOf } from './head';
import { firstFindings, SCAN_LIMITS } from './limits';
import { parse } from './parser/parse';
import { eachRegion } from './syntax/regions';
import { type SqlcmdUse, sqlcmdUses } from './syntax/sqlcmd';
import { Tokens } from './syntax/tokens';
import { type ParsedBatch, type Statement, statementsHeldBy } from './tree';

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
const IDLE = /^(?:PRINT|USE|SET|DECLARE|IF|ELSE|END)(?: |$)/;
const CONTROL = /^(?:block|if|while|try)$/;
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
  const lastUse = uses[SCAN_LIMITS.distinct - 1];
  const script = lastUse ? undefined : parse(sql);
  const unread = lastUse?.span ?? script?.unread;
  const runs = commands.filter(({ name }) => name === ':r');
  const walk = new RunnerWalk(sql, lines, runs);
  if (!unread) for (const batch of script?.batches ?? []) walk.batch(batch);
  lines.sort((a, b) => a.span.start - b.span.start);
  return { lines, tie: unread ? { span: unread, why: TOO_LARGE } : walk.tie };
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

/** Adds the lines of the statements, and notes the first `:r` that shares something with what lies beyond it. */
class RunnerWalk {
  tie: RunnerScript['tie'];
  private passedRuns = 0;
  private inTransaction = false;
  private jump: string | undefined;
  private readonly guardsSqlcmdMode: boolean;

  constructor(
    private readonly sql: string,
    private readonly lines: RunnerLine[],
    private readonly runs: Command[],
  ) {
    this.guardsSqlcmdMode = /__IsSqlCmdEnabled/i.test(sql);
  }

  batch({ statements, end }: ParsedBatch): void {
    for (const statement of statements) {
      this.passRunsBetweenStatements(statement.start);
      const why = `this :r stands inside ${CONTROL.test(statement.kind) ? 'an IF, a loop or a block' : 'a statement'}`;
      this.passRuns(statement === statements.at(-1) && awaitsMore(statement) ? end : statement.end, why);
      this.statement(statement, false, false);
    }
    this.passRunsBetweenStatements(end);
    if (this.jump !== 'SET NOEXEC ON') this.jump = undefined;
  }

  private statement(statement: Statement, isConditional: boolean, inRoutine: boolean): void {
    const { kind, start } = statement;
    const held = statementsHeldBy(statement);
    const { tokens, span } = headOf(this.sql, statement);
    const text = wordsOf(tokens).join(' ');
    const line = kind === 'block' ? undefined : statementLine(tokens, text, span);
    if (line) this.lines.push(line);
    if (!inRoutine && !(this.guardsSqlcmdMode && text.startsWith('SET NOEXEC '))) {
      const own = kind === 'if' ? new Tokens(ownText(this.sql, statement, held)) : tokens;
      const use = sessionUseOf(statement, own, line?.kind === 'work', isConditional);
      this.lines.push({ kind: 'session', use, span });
      const transaction = use.leaves.find(({ key }) => key === TRANSACTION);
      if (transaction) this.inTransaction = transaction.what !== undefined;
      if (/^(RETURN|GOTO)$/.test(tokens.key(0))) this.jump ??= tokens.key(0);
      else if (text.startsWith('SET NOEXEC ')) this.jump = tokens.key(2) === 'ON' ? 'SET NOEXEC ON' : undefined;
    }
    const conditionalFrom = kind === 'if' || kind === 'while' ? start : kind === 'try' && statement.handler?.start;
    for (const inner of held) {
      const isUnder = typeof conditionalFrom === 'number' && inner.start > conditionalFrom;
      this.statement(inner, isConditional || isUnder, inRoutine || kind === 'create routine');
    }
  }

  private passRunsBetweenStatements(offset: number): void {
    const skipped = this.jump && `${this.jump} may skip this :r`;
    this.passRuns(offset, this.inTransaction ? 'this :r stands inside a transaction' : skipped);
  }

  private passRuns(offset: number, why: string | undefined): void {
    const { runs } = this;
    for (let run = runs[this.passedRuns]; run && run.span.start < offset; run = runs[++this.passedRuns])
      if (why) this.tie ??= { span: run.span, why };
  }
}

function statementLine(tokens: Tokens, text: string, span: Span): RunnerLine | undefined {
  if (tokens.key(0) === 'USE' && tokens.isName(1)) return { kind: 'use', database: tokens.lexeme(1).name, span };
  if (/^(EXIT|QUIT)$/.test(text)) return { kind: 'exit', span };
  return IDLE.test(text) || PROGRESS_MESSAGE.test(text) ? undefined : { kind: 'work', text, span };
}

/** With each ELSE IF. */
function ownText(sql: string, { start, end }: Span, held: readonly Span[]): string {
  return [start, ...held.map((inner) => inner.end)]
    .map((from, at) => sql.slice(from, held[at]?.start ?? end))
    .join(' ');
}

/** A branch with no body, or a block with no END, takes in what follows it. */
function awaitsMore(statement: Statement): boolean {
  const last = statementsHeldBy(statement).at(-1);
  const endsInBody = (statement.kind === 'if' || statement.kind === 'while') && last?.end === statement.end;
  return endsInBody ? awaitsMore(last) : CONTROL.test(statement.kind) && statement.broken;
}
