// Reads test/cases/transactions.json, to which local runs and the Airflow operators are both held.
import { TRANSACTION_TEXTS } from '../../server/src/run/task/transaction';
import cases from '../cases/transactions.json';
import type { TdsServer } from '../support/tds-server';
import { numbers } from './support';

export const STATEMENTS = cases.statements;

const inTry = (sql: string) => `BEGIN TRY ${sql}\nEND TRY ${cases.catch}`;

export const STOPPING_CASES = cases.stopsAtError.map(([sql, stops]) => ({ sql, sent: stops ? inTry(sql) : sql }));

export const SCRIPTED_TRANSACTIONS = cases.runs.map(({ replies = [], sent, fate, ...rest }) => ({
  ...rest,
  sent: sent.map((one) => (typeof one === 'string' ? STATEMENTS[one] : (one.bare ?? inTry(one.try)))),
  fate: TRANSACTION_TEXTS[fate],
  /** Each reply answers one batch, in this order. */
  script(server: TdsServer) {
    for (const [match, ...steps] of replies.toReversed())
      server.once(match, ...steps.map((step) => (step.numbers ? numbers(step.numbers) : step)));
  },
}));

/** What a session sent of its task's own SQL. */
export function ownBatches(batches: string[]): string[] {
  const [opening, closing] = inTry('\0').split('\0');
  return batches
    .filter((sql) => !Object.values(STATEMENTS).includes(sql))
    .map((sql) => (sql.endsWith(closing) ? sql.slice(opening.length, -closing.length) : sql));
}
