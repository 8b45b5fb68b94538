import type { Connection, WorkDoneProgressReporter } from 'vscode-languageserver';

export interface ShownProgress {
  /** From 0 to 1. It never goes back, as the protocol asks. */
  report(share: number): void;
  done(): void;
}

/** Shows nothing in an editor that can't, or won't. */
export function showProgress(connection: Connection, message: string): ShownProgress {
  let reporter: WorkDoneProgressReporter | undefined;
  let percentage = 0;
  const begun = connection.window.createWorkDoneProgress().then(
    (created) => {
      reporter = created;
      created.begin('SQL DAG', percentage, message);
    },
    () => {},
  );
  return {
    report(share) {
      if (Math.floor(share * 100) <= percentage) return;
      percentage = Math.floor(share * 100);
      reporter?.report(percentage);
    },
    done: () => void begun.then(() => reporter?.done()),
  };
}
