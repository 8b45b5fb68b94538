// What each tool's conventions are read from, and what they say.
import { type FileSpan, weaklyMemoized } from '../../base';
import { codeOnly, isRunner, sqlcmdUses } from '../../tsql';
import type { ReadSource, Source } from '../files/source';
import { LOADING_TAG } from '../templates/templates';

export interface ToolFolder {
  /** The files that would be tasks or runners, in the order of the listing. */
  scripts: string[];
  /** Those of the listing, with the ones that are switched off. */
  sqlFiles: string[];
  projectFiles: string[];
  read: ReadSource;
}

export interface Conventions {
  /** The files that don't run as they are, with the one message for them all. Its code is `other-tool` unless it has one. */
  refusal?: { files: string[]; at: FileSpan; message: string; tool: string; code?: 'undo-section' };
  /** The files that the tool would never run. `why` ends a sentence. With `doubt`, a warning says so. */
  leftOut?: { files: string[]; why: string; doubt?: string }[];
  /** The files of one step run side by side. */
  orders?: { kind: 'written' | 'numbered'; by: string; steps: { files: string[]; at: FileSpan }[] }[];
}

const DBT_CALL = /\{[{%][^}]{0,200}?\b(?:(?:ref|source)\s*\(\s*['"]|config\s*\(\s*\w+\s*=|is_incremental\s*\(\s*\))/;
const DBT_NAME_DEFINED = /\bmacro\s+(?:ref|source|config|is_incremental)\b/;
const BRUIN_HEADER = /^[ \t]*(?:\/\*\s*@bruin\b|--\s*@bruin\.)/im;
const UP_MARK = /^[ \t]*--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:)up\b/im;
const DOWN_MARKS = Object.entries({
  goose: /^[ \t]*--[ \t]*\+goose[ \t]+down\b/im,
  dbmate: /^[ \t]*--[ \t]*migrate:down\b/im,
  'sql-migrate': /^[ \t]*--[ \t]*\+migrate[ \t]+down\b/im,
  'MyBatis Migrations': /^[ \t]*--[ \t]*\/\/[ \t]*@undo\b/im,
  'Play Evolutions': /^[ \t]*(?:# )?--+[ \t]*!downs\b/im,
});

/** The tool whose comment opens a section with SQL that undoes the rest of the file. */
function toolOfDownSection(text: string): string | undefined {
  if (!/down|@undo/i.test(text)) return undefined;
  return DOWN_MARKS.find(([, mark]) => {
    const start = text.search(mark);
    return start >= 0 && /\w/.test(codeOnly(text.slice(start).split(UP_MARK)[0] ?? ''));
  })?.[0];
}

/** All that the tools look at in a script. */
export const signsOf = weaklyMemoized(({ text, header }: Source) => ({
  dbt: text.includes('{') && DBT_CALL.test(text) && !LOADING_TAG.test(text) && !DBT_NAME_DEFINED.test(text),
  bruin: header.end === 0 && text.includes('@bruin') && BRUIN_HEADER.test(text),
  sqlcmdVariable: text.includes('$(') && !isRunner(text) && sqlcmdUses(text).some(({ kind }) => kind === 'variable'),
  flywayPlaceholder: /\$\{[\w.:-]+\}/.test(text),
  downSection: toolOfDownSection(text),
  dbUpVariable: /\$\w+\$/.test(text),
}));

export function having(sign: keyof ReturnType<typeof signsOf>, files: string[], read: ReadSource): string[] {
  return files.filter((file) => {
    const source = read(file);
    return source && signsOf(source)[sign];
  });
}

export function below(folder: string, files: string[]): string[] {
  return folder ? files.filter((file) => file.startsWith(`${folder}/`)) : files;
}
