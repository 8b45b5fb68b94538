// The text of a task's file.

import { SCHEMAS } from '../checks';
import { readHeader } from '../config';
import { parseTemplate } from '../jinja';
import { quotedAsNeeded } from '../tsql';
import type { Report } from './rows';

export interface TaskScript {
  text: string;
  /** It must not be read as a template. */
  isPlain?: boolean;
  /** PostgreSQL's CALL became EXEC. */
  isTranslated?: boolean;
}

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_$]*|"(?:[^"{]|"")+"`;
const TAG = String.raw`\{\{[^{}]*\}\}`;
const VALUE = String.raw`'(?:${TAG}|''|[^'{]|\{(?!\{))*'|-?\d+(?:\.\d+)?|null|true|false|${TAG}`;
const ARGUMENT = String.raw`(?:([\p{L}_][\p{L}\p{N}_]*)\s*(?:=>|:=)\s*)?(${VALUE})`;
const CALL = new RegExp(
  String.raw`CALL\s+(?<name>(?:${NAME})(?:\.(?:${NAME})){0,2})\s*\(\s*(?<list>${ARGUMENT}(?:\s*,\s*${ARGUMENT})*\s*)?\)\s*(?:;\s*|$)`,
  'giuy',
);
/** Of two headers the first counts, and this one lets the second be a comment. */
const EMPTY_HEADER = '/* sqldag\nallow: [misplaced-header]\n*/\n';

export function scriptOf(stored: string, report: Report): TaskScript {
  const sql = stored.replace(/\r\n/g, '\n').trim();
  const calls = [...sql.matchAll(CALL)];
  const isTranslated = calls.map(([whole]) => whole).join('') === sql;
  if (!isTranslated && /(^|;)\s*CALL\s/im.test(sql)) {
    report('Its CALL is no T-SQL, and too involved to rewrite. It is kept as it is: write it with EXEC.');
  }
  const body = `${isTranslated ? translated(sql, calls) : sql}\n`;
  const { end, diagnostics } = readHeader('', body, SCHEMAS.header);
  const header = end || diagnostics.length ? EMPTY_HEADER : '';

  // Airflow rendered the text as a template, but without our << >>.
  const { problems, aliases, nearMisses } = parseTemplate(body);
  const lookAlikes = [...new Set([...aliases, ...nearMisses.map(({ span }) => span)].map(({ start }) => start))];
  if (problems[0]) report(`It has 'jinja: false', since Airflow can't render its text: ${problems[0].message}`);
  if (problems[0] || (lookAlikes.length && !/\{[{%#]/.test(body))) {
    return { text: header + body, isPlain: true, isTranslated };
  }
  const escaped = lookAlikes
    .sort((a, b) => b - a)
    .reduce((text, at) => `${text.slice(0, at)}{{ '<<' }}${text.slice(at + 2)}`, body);
  return { text: header + escaped, isTranslated };
}

/** Why SQL can't be a task's, if it can't. */
export function whyNotSql(sql: string): string | undefined {
  if (!sql.trim()) return 'it has no SQL';
  if (sql.includes('\0')) return 'its SQL holds a NUL character';
  return /^[^\n;]*\.sql$/.test(sql) ? 'Airflow read its SQL from a file, which the tables only name' : undefined;
}

/** Holds the place of a task that can't be carried over, and fails so that what follows it doesn't run. */
export function failingScript(cmd: string): TaskScript {
  const lines = [
    '-- This task could not be imported. Its cmd was:',
    ...commented(cmd),
    "THROW 50000, N'This task could not be imported. Write its SQL, or give it an operator.', 1;",
  ];
  const text = `${lines.join('\n')}\n`;
  return { text, isPlain: /\{[{%#]|<</.test(text) };
}

function translated(sql: string, calls: RegExpExecArray[]): string {
  // A template would be rendered in the comment too.
  const original = /[{<]/.test(sql) ? [] : ['-- Rewritten from:', ...commented(sql)];
  return [...original, ...calls.map(execOf)].join('\n');
}

function commented(text: string): string[] {
  return text.split(/\r\n?|\n/).map((line) => `--   ${line}`.trimEnd());
}

function execOf({ groups: { name = '', list = '' } = {} }: RegExpExecArray): string {
  const parts = [...name.matchAll(new RegExp(NAME, 'gu'))].map(([part]) =>
    quotedAsNeeded(part.replace(/^"|"$/g, '').replaceAll('""', '"')),
  );
  const args = [...list.matchAll(new RegExp(ARGUMENT, 'giu'))].map(([, parameter, value = '']) => {
    const literal = value
      .replace(/^'/, "N'")
      .replace(/^true$/i, '1')
      .replace(/^false$/i, '0');
    return parameter ? ` @${parameter} = ${literal}` : ` ${literal}`;
  });
  return `EXEC ${parts.join('.')}${args.join(',')};`;
}
