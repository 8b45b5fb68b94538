import type { DagExport, WrittenDag } from '../written';
import type { DagFiles } from './files';
import type { Findings } from './findings';
import type { Keys } from './keys';

/** What each part of a manifest is written from. */
export interface Context {
  exported: DagExport;
  dag: WrittenDag;
  files: DagFiles;
  findings: Findings;
  /** The manifest's, to which a template may add one. */
  macros: Keys;
  /** A task's SQL in each Jinja branch. There is none until a first draft has been loaded. */
  renderingsOf(id: string): string[];
}
