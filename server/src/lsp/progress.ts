import { basename } from 'node:path';
import type { Connection, WorkDoneProgressReporter } from 'vscode-languageserver';
import type { FromChecker } from './threads';

/** Shows nothing in an editor that can't, or won't. */
export function progressShownBy(connection: Connection): (progress: FromChecker['progress']) => void {
  const shown = new Map<string, Promise<WorkDoneProgressReporter>>();
  const begin = async (path: string): Promise<WorkDoneProgressReporter> => {
    const reporter = await connection.window.createWorkDoneProgress();
    reporter.begin('SQL DAG', 0, `Reading ${basename(path)}`);
    return reporter;
  };
  return ({ path, percentage }) => {
    const begun = shown.get(path) ?? begin(path);
    if (percentage === undefined) shown.delete(path);
    else shown.set(path, begun);
    begun
      .then((reporter) => (percentage === undefined ? reporter.done() : reporter.report(percentage)))
      .catch(() => {});
  };
}
