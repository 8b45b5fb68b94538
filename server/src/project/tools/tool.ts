// What each tool's conventions are read from, and what they say.
import type { FileSpan } from '../../base';
import type { FileOutline } from '../files/traits';

export interface ToolFolder {
  /** The files that would be tasks or runners, in the order of the listing. */
  scripts: string[];
  /** Those of the listing, with the ones that are switched off. */
  sqlFiles: string[];
  projectFiles: string[];
  traits(file: string): FileOutline | undefined;
  text(file: string): string;
}

export interface Conventions {
  /** The files that don't run as they are, with the one message for them all. Its code is `other-tool` unless it has one. */
  refusal?: { files: string[]; at: FileSpan; message: string; tool: string; code?: 'undo-section' };
  /** The files that the tool would never run. `why` ends a sentence. With `doubt`, a warning says so. */
  leftOut?: { files: string[]; why: string; doubt?: string }[];
  /** The files of one step run side by side. */
  orders?: { kind: 'written' | 'numbered'; by: string; steps: { files: string[]; at: FileSpan }[] }[];
}

export function having(sign: keyof FileOutline['signs'], files: string[], traits: ToolFolder['traits']): string[] {
  return files.filter((file) => traits(file)?.signs[sign]);
}

export function below(folder: string, files: string[]): string[] {
  return folder ? files.filter((file) => file.startsWith(`${folder}/`)) : files;
}
