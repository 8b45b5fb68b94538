// What shows that a script was written for another tool.
import { codeOnly, isRunner, sqlcmdUses } from '../../tsql';
import { LOADING_TAG } from '../templates/loads';
import type { Source } from './source';

const DBT_CALL = /\{[{%][^}]{0,200}?\b(?:(?:ref|source)\s*\(\s*['"]|config\s*\(\s*\w+\s*=|is_incremental\s*\(\s*\))/;

const DBT_NAME_DEFINED = /\bmacro\s+(?:ref|source|config|is_incremental)\b/;

const BRUIN_HEADER = /^[ \t]*(?:\/\*\s*@bruin\b|--\s*@bruin\.)/im;

const UP_MARK = /^[ \t]*--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:)up\b/im;

/** How each of the marks goes on after its dashes. */
const DOWN_SIGN = /--[ \t]*(?:[+/!]|migrate:)/i;

const DOWN_MARKS = Object.entries({
  goose: /^[ \t]*--[ \t]*\+goose[ \t]+down\b/im,
  dbmate: /^[ \t]*--[ \t]*migrate:down\b/im,
  'sql-migrate': /^[ \t]*--[ \t]*\+migrate[ \t]+down\b/im,
  'MyBatis Migrations': /^[ \t]*--[ \t]*\/\/[ \t]*@undo\b/im,
  'Play Evolutions': /^[ \t]*(?:# )?--+[ \t]*!downs\b/im,
});

/** The tool whose comment opens a section with SQL that undoes the rest of the file. */
function toolOfDownSection(text: string): string | undefined {
  if (!text.includes('--') || !DOWN_SIGN.test(text)) return undefined;
  return DOWN_MARKS.find(([, mark]) => {
    const start = text.search(mark);
    return start >= 0 && /\w/.test(codeOnly(text.slice(start).split(UP_MARK)[0] ?? ''));
  })?.[0];
}

/** All that the tools look at in a script. */
export const signsOf = ({ text, header }: Source) => ({
  dbt: text.includes('{') && DBT_CALL.test(text) && !LOADING_TAG.test(text) && !DBT_NAME_DEFINED.test(text),
  bruin: header.end === 0 && text.includes('@bruin') && BRUIN_HEADER.test(text),
  sqlcmdVariable: text.includes('$(') && !isRunner(text) && sqlcmdUses(text).some(({ kind }) => kind === 'variable'),
  flywayPlaceholder: text.includes('$') && /\$\{[\w.:-]+\}/.test(text),
  downSection: toolOfDownSection(text),
  dbUpVariable: text.includes('$') && /\$\w+\$/.test(text),
});
