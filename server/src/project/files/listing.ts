import type { Diagnostic } from '../../base';

export interface Listing {
  /** The files that may be tasks, in order. */
  sqlFiles: string[];
  /** The folders that were searched for them. */
  folders: Set<string>;
  /** The folders that were not, because they have a manifest of their own. */
  nested: string[];
  /** The files and folders that `exclude` leaves out. */
  excluded: string[];
  /** The others that are neither searched nor taken. */
  passedOver: string[];
  /** Those of them that say what another tool does with the scripts. */
  projectFiles: string[];
  diagnostics: Diagnostic[];
}
