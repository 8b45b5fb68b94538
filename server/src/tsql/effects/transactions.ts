// What a run of a task that is one transaction, and the checks of such a task, must agree on.
import type { Span } from '../../base';
import { codeOnly } from '../syntax/regions';

/** Nested this deep, a COMMIT too many commits nothing, and a low count shows that the SQL has ended the transaction. */
export const TRANSACTION_DEPTH = 100;

export const WHOLE_ROLLBACK = /^rollback(\s+(tran|transaction|work))?\s*$/i;

/** Enough of a statement to tell which it is, with blanks for comments. */
export function firstWordsOf(sql: string, { start, end }: Span): string {
  return codeOnly(sql.slice(start, Math.min(end, start + 200)));
}
