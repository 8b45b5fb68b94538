// What a task with `transaction: true` can't do, since the server refuses it or it ends the transaction.
import { type Diagnostic, reporter } from '../../base';
import { runnersOf, settingFix } from '../../project';
import { allStatements, firstWordsOf, parsed, type Statement, statementsHeldBy, WHOLE_ROLLBACK } from '../../tsql';
import type { Check, SqlSubject } from '../check';

const { codes, diagnostic } = reporter({
  'not-in-transaction': { severity: 'error' },
});

const REFUSED =
  /^((create|alter|drop)\s+(database(?!\s+(scoped|audit|encryption)\s+\w)|fulltext\s+(catalog|index))|(backup|restore)\s+(database|log)|dbcc\s+shrink(database|file)|reconfigure|kill)\b/i;

export const notInTransaction: Check = {
  codes,
  sql: (subject) => (subject.task.settings.transaction && subject.isPossible ? lintScript(subject) : []),
  pipeline: (pipeline) =>
    runnersOf(pipeline).flatMap((file) => {
      const yaml = pipeline.yaml(file);
      const message =
        "A runner is no one transaction: each of its scripts is a task of its own. To make them one, write {% include 'path' %} in place of :r.";
      return yaml?.dataAt(['transaction']) === true
        ? [diagnostic('ignored-setting', yaml.keyAt(['transaction']), message)]
        : [];
    }),
};

/** Its first words, if the server refuses it inside a transaction. */
export function refusedInTransaction(sql: string, statement: Statement): string | undefined {
  if (statement.kind !== 'command' && statement.kind !== 'drop') return undefined;
  return REFUSED.exec(firstWordsOf(sql, statement))?.[0];
}

export function isCommand(statement: Statement, verb: string): boolean {
  return statement.kind === 'command' && statement.verb === verb;
}

function lintScript({ pipeline, task, rendering, sourceOf }: SqlSubject): Diagnostic[] {
  const { sql, batches } = parsed(rendering);
  const found: Diagnostic[] = [];
  const begins = () => allStatements(batches.flatMap(({ statements }) => statements)).some(isBegin);
  let mayBeSkipped = false;

  function report({ start }: Statement, words: string, message: string, isCertain = true): void {
    const fixes = settingFix(pipeline, task.id, "Set 'transaction: false'", { transaction: 'false' });
    const error = diagnostic('not-in-transaction', sourceOf({ start, end: start + words.length }), message, fixes);
    found.push(isCertain ? error : { ...error, severity: 'warning' });
  }

  /** `loop` is the innermost one around it. */
  function visit(statement: Statement, isConditional: boolean, loop?: Statement): void {
    const isCertain = !isConditional && !mayBeSkipped;
    const refused = refusedInTransaction(sql, statement);
    if (refused) {
      const name = refused.toUpperCase().replace(/\s+/g, ' ');
      const message = `${name} can't run inside a transaction, and this task is one. Move it to a task with 'transaction: false'.`;
      report(statement, refused, message, isCertain);
    } else if (isCertain && isCommand(statement, 'ROLLBACK') && WHOLE_ROLLBACK.test(firstWordsOf(sql, statement))) {
      const message =
        'This would undo the whole task, which is one transaction, and fail it. Roll back to a savepoint.';
      report(statement, 'ROLLBACK', message);
    } else if (loop && isCommand(statement, 'COMMIT') && (countsTransactions(sql, loop) || !begins())) {
      const message =
        "A COMMIT in a loop can end the task's one transaction halfway. Remove it, or set 'transaction: false'.";
      report(statement, 'COMMIT', message);
    }
    mayBeSkipped ||= isCommand(statement, 'RETURN') || isCommand(statement, 'GOTO');
    const { kind } = statement;
    for (const held of kind === 'create routine' ? [] : statementsHeldBy(statement)) {
      const isHandler = kind === 'try' && !statement.body.includes(held);
      visit(held, isConditional || isHandler || kind === 'if' || kind === 'while', kind === 'while' ? statement : loop);
    }
  }

  for (const { statements } of batches) {
    mayBeSkipped = false;
    for (const statement of statements) visit(statement, false);
  }
  return found;
}

function isBegin(statement: Statement): boolean {
  return isCommand(statement, 'BEGIN TRANSACTION');
}

function countsTransactions(sql: string, loop: Statement): boolean {
  return loop.kind === 'while' && /@@trancount/i.test(sql.slice(loop.condition.start, loop.condition.end));
}
