// What dynamic SQL may define or alter, as far as a script's strings tell. The SQL itself is not bound.
import type { Span } from '../../base';
import { nameParts } from '../syntax/quoting';
import type { Execute } from '../tree';
import type { Binder } from './binder';
import { loosened } from './shapes';

/** `parts` is undefined where it may be any table. */
export type Alteration = { parts: string[] | undefined };

const SHORTEST_STATEMENT = 8;
const STATEMENT =
  /\b(select|insert|update|delete|merge|truncate|exec|execute|create|alter|drop|backup|restore|dbcc|grant|use|print|kill|set)\b/i;
const DEFINING = /\b(create|alter|into|add|sp_rename)\b/i;
const DEFINITION =
  /\b(?:(alter)\s+table|(?:create|alter)\s+(?:table|view|proc|procedure|function|synonym)|(?<!(?:insert|merge)\s{1,200})into)\b\s*((?:\[[^\]']{0,128}\]|[^\s(;',]){0,600})('?)/gi;
const CHANGES_COLUMNS =
  /\badd\b(?!\s+(?:constraint|primary|foreign|unique|check|default|period|member|file|event)\b)|\b(?:drop|alter)\s+column\b/i;

/** The last argument of sp_rename. */
const NAMES_NO_COLUMN = /'(index|object|statistics)'/i;
/** What REPLACE, FORMATMESSAGE or sp_MSforeachtable may put a name in the place of. */
const PLACEHOLDER = /[?\ufffc<{%@$]|\w#/;
export const ALTER_TABLE = /\balter\s+table\b/i;

/** Every string that is a value is noted, since any may reach an EXEC. */
export function noteText(binder: Binder, span: Span): void {
  if (span.end - span.start < SHORTEST_STATEMENT) return;
  const text = binder.textOf(span);
  binder.locals.hasSqlText ||= STATEMENT.test(text);
  if (DEFINING.test(text)) binder.locals.definingTexts.push(text);
}

export function runsText({ text, procedure }: Execute): boolean {
  return text !== undefined || /^sp_(executesql|msforeachtable|msforeachdb)$/.test(procedure?.parts.at(-1)?.key ?? '');
}

/** A procedure may run the SQL that it is handed, or alter a temporary table whose name it is given. */
export function runProcedure(binder: Binder, { args }: Execute): void {
  const { database, locals } = binder;
  if (args.length > 0 && locals.definingTexts.some((text) => ALTER_TABLE.test(text))) runText(binder);
  else database.noteCall(false);
  for (const { value } of args) {
    const name = value.kind === 'string' && /^N?'(?:tempdb\.\w*\.)?(#[#\w]+)'$/i.exec(binder.textOf(value))?.[1];
    if (name) database.set(loosened(database.at([name])));
  }
}

/** What follows from running text that is made of the batch's strings. */
export function runText(binder: Binder): void {
  const { database, locals } = binder;
  const alterations = alterationsIn(locals.definingTexts.splice(0), locals.alterations);
  binder.spend(1000 * alterations.length);
  database.noteCall(!locals.hasSqlText || alterations.some(({ parts }) => !parts));
  for (const { parts } of alterations) if (parts) database.set(loosened(database.at(parts)));
}

/** Adds to `found` the objects that these strings, with their quotes, may give other columns or parameters. */
export function alterationsIn(texts: string[], found: Alteration[] = []): Alteration[] {
  const changesColumns = texts.some((text) => CHANGES_COLUMNS.test(text));
  const add = (parts: string[] | undefined): void => {
    if (!found.some((known) => known.parts?.join() === parts?.join()))
      found.push({ parts: found.length < MOST_NAMES ? parts : undefined });
  };
  for (const text of texts) {
    if (/\bsp_rename\b/i.test(text) && (/\bcolumn\b/i.test(text) || !NAMES_NO_COLUMN.test(text))) add(undefined);
    for (const { 0: whole, 1: alters, 2: written = '', 3: isCut, index } of text.matchAll(DEFINITION)) {
      const goesOn = /^\s*'?$/.test(text.slice(index + whole.length, index + whole.length + 20));
      if (alters && !changesColumns && !goesOn) continue;
      const parts = isCut && /[._[]$|^$/.test(written) ? undefined : nameParts(written);
      if (parts && !PLACEHOLDER.test(written)) add(parts);
      else if (alters && changesColumns) add(undefined);
    }
    if (found.length > MOST_NAMES) break;
  }
  return found;
}

/** Past this many, it may as well be any. */
const MOST_NAMES = 1000;
