// `transaction: true`. The operators' `transaction.py` sends the same SQL and says the same; test/cases/transactions.json holds both to it.
import type { BatchEnd, ServerError, SessionEvent, Sink, SqlSession } from '../../sqlserver';
import { codeOnly, eachRegion, TRANSACTION_DEPTH } from '../../tsql';

const NEST = `WHILE @@TRANCOUNT < ${TRANSACTION_DEPTH} BEGIN TRANSACTION;`;
/** What the SQL writes after a ROLLBACK of its own then opens another transaction, and is rolled back too. */
const BEGIN = `${NEST} SET IMPLICIT_TRANSACTIONS ON;`;
const COMMIT = 'WHILE @@TRANCOUNT > 0 COMMIT TRANSACTION;';
const COUNT = 'SELECT @@TRANCOUNT';
/** It has an ELSE of its own, so an ELSE after the COMMIT still belongs to the SQL's IF. */
const UNLESS_OUTERMOST = 'IF @@TRANCOUNT = 1 ROLLBACK ELSE ';
const IMPLICIT_OFF = /\b(set\s+implicit_transactions\s+)off\b/gi;
/** Any write may have fired one. The hint keeps it from waiting for another task's DDL. */
const TRIGGERS = 'SELECT COUNT(*) FROM sys.triggers WITH (NOLOCK)';
const OWN_COMMIT = /(?<![\p{L}\p{N}_@#$])commit(?![\p{L}\p{N}_@#$])/giu;

/** Babelfish gives a rethrown error the line of the THROW. */
const TELL_LINE = `IF LEFT(@@VERSION, 9) = 'Babelfish' PRINT CONCAT('The error is in line ', ERROR_LINE(), ' of ', COALESCE(ERROR_PROCEDURE(), 'its batch'));`;
const TOLD_LINE = /^The error is in line (\d+) of (?:its batch|(.+))$/;
const CATCH = `BEGIN CATCH ${TELL_LINE} IF XACT_STATE() = -1 ROLLBACK; THROW; END CATCH`;

/** Any other first word is a procedure's name, which is a call only at the start of a batch. */
const STATEMENTS = `alter begin bulk checkpoint close commit create dbcc deallocate declare delete deny disable drop
  enable exec execute fetch goto grant if insert merge open print raiserror return revert revoke rollback save select
  set throw truncate update use waitfor while with`.split(/\s+/);
const STARTS_WITH_STATEMENT = new RegExp(String.raw`^[\s;(]*(${STATEMENTS.join('|')})(?![\p{L}\p{N}_@#$])`, 'iu');
const STANDS_ALONE =
  /^[\s;]*((create|alter)\s+(or\s+alter\s+)?(proc|procedure|view|function|trigger|materialized)\b|create\s+(schema|rule|default)\b|set\s+showplan)/i;
const MAY_COMMIT = /\b(exec|execute|sp_executesql|implicit_transactions|ansi_defaults)\b/i;

export const TRANSACTION_TEXTS = {
  committed: 'The transaction was committed.',
  rolledBack: 'The transaction was rolled back, so nothing was committed.',
  rolledBackUnlessEnded:
    'The transaction was rolled back, unless the SQL had ended it itself. In that case, whatever the SQL committed by itself stays.',
  inDoubt: "The server did not answer the COMMIT, so either all of the task's work was committed or none of it.",
  ended:
    "The SQL ended the task's transaction itself, as any ROLLBACK does. To undo only a part, roll back to a savepoint.",
  leftOpen: 'The SQL left a transaction of its own open. Is a COMMIT missing?',
  silent: 'The server would not say whether the transaction is still open.',
};

/** A step that the server took well, but that shows the task to have failed, has a `fault`. */
export type StepEnd = BatchEnd | { end: 'refused'; fault: string };

/**
 * The batch in a TRY block, on its own lines, so that its first error ends it. XACT_ABORT would pass over RAISERROR, and
 * doom the transaction at an error that the SQL handles. What can't stand in a block stays as it is.
 */
export function stoppingAtError(sql: string): string {
  const code = codeOnly(sql);
  if (!STARTS_WITH_STATEMENT.test(code) || STANDS_ALONE.test(code)) return sql;
  return `BEGIN TRY ${sql}\nEND TRY ${CATCH}`;
}

/**
 * A COMMIT that would commit, as one does after a ROLLBACK and a write, rolls back instead, and such a write doesn't commit
 * by itself. A definition stays as it is, since the server keeps its text.
 */
export function neverCommitting(sql: string): string {
  if (!/commit|implicit_transactions/i.test(sql) || STANDS_ALONE.test(codeOnly(sql))) return sql;
  const guarded = (code: string) => code.replace(OWN_COMMIT, `${UNLESS_OUTERMOST}$&`).replace(IMPLICIT_OFF, '$1ON ');
  let [result, done] = ['', 0];
  for (const { start, end } of eachRegion(sql)) {
    result += guarded(sql.slice(done, start)) + sql.slice(start, end);
    done = end;
  }
  return result + guarded(sql.slice(done));
}

/** Takes the line that the CATCH block tells out of the messages, and gives it to the error. */
export function withToldLine(sink: Sink<SessionEvent>): Sink<SessionEvent> {
  let place: Pick<ServerError, 'line' | 'procedure'> | undefined;
  return (event) => {
    const told = event.event === 'message' && TOLD_LINE.exec(event.text);
    if (!told) return sink(event.event === 'error' ? { ...event, ...place } : event);
    place = { line: Number(told[1]), procedure: told[2] ?? '' };
  };
}

export class Transaction {
  /** Undefined while the server doesn't say, as under SET NOEXEC ON. */
  private depth: number | undefined = TRANSACTION_DEPTH;
  /** The SQL that was sent has some way to commit. */
  private mayCommit = false;
  private isInDoubt = false;

  /** `report` takes the errors of the statements that are not the task's own. */
  constructor(
    private readonly session: SqlSession,
    private readonly report: Sink<SessionEvent>,
  ) {}

  begin(): Promise<BatchEnd> {
    return this.session.execute(BEGIN, this.report);
  }

  async execute(batch: string, send: (sql: string) => Promise<BatchEnd>): Promise<StepEnd> {
    const sql = neverCommitting(batch);
    const stopping = stoppingAtError(sql);
    // What is sent bare is a call, or a definition, such as that of a trigger which commits.
    const isSafe = stopping !== sql || (STANDS_ALONE.test(codeOnly(sql)) && sql.search(OWN_COMMIT) < 0);
    this.mayCommit ||= !isSafe || MAY_COMMIT.test(sql);
    const sent = await send(this.depth === undefined ? sql : stopping);
    return sent.end === 'done' ? this.check(COUNT) : sent;
  }

  /** After the last batch: whether all is well for a commit. */
  async finish(): Promise<StepEnd> {
    const checked: StepEnd = this.depth === undefined ? await this.check(`SET NOEXEC OFF; ${COUNT}`) : { end: 'done' };
    if (checked.end !== 'done' || this.depth === TRANSACTION_DEPTH) return checked;
    return { end: 'refused', fault: TRANSACTION_TEXTS[this.depth === undefined ? 'silent' : 'leftOpen'] };
  }

  /** A cancel doesn't interrupt it, since nobody could then tell what became of it. */
  async commit(): Promise<BatchEnd> {
    const ending = await this.session.execute(stoppingAtError(COMMIT), this.report, false);
    this.isInDoubt = ending.end === 'lost';
    return ending;
  }

  /** Says what became of the task's work. Where the server can't be told, closing the connection rolls back. */
  async rollBack(): Promise<'rolledBack' | 'rolledBackUnlessEnded' | 'inDoubt'> {
    if (this.isInDoubt) return 'inDoubt';
    const { depth } = await this.session.rollBack();
    if (isOurs(depth)) return 'rolledBack';
    return this.mayCommit || (await this.hasTriggers()) ? 'rolledBackUnlessEnded' : 'rolledBack';
  }

  private async hasTriggers(): Promise<boolean> {
    let count = 0;
    const noteCount: Sink<SessionEvent> = (event) => {
      if (event.event === 'row') count = Number(event.values[0]);
      return undefined;
    };
    await this.session.execute(TRIGGERS, noteCount, false);
    return count > 0;
  }

  private async check(query: string): Promise<StepEnd> {
    let depth: number | undefined;
    const asked = await this.session.execute(query, (event) => {
      if (event.event === 'row') depth = Number(event.values[0]);
      return this.report(event);
    });
    this.depth = depth;
    if (asked.end !== 'done' || depth === undefined || depth >= TRANSACTION_DEPTH) return asked;
    if (!isOurs(depth)) return { end: 'refused', fault: TRANSACTION_TEXTS.ended };
    this.depth = TRANSACTION_DEPTH;
    return this.session.execute(NEST, this.report);
  }
}

function isOurs(depth: number): boolean {
  return depth > TRANSACTION_DEPTH / 2;
}
