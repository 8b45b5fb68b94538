import { distance } from 'fastest-levenshtein';
import { type Diagnostic, diagnostic, type Span } from '../base';
import { eachRegion, nextRegion, type Region } from '../tsql';
import type { Schemas, TaskKeys } from './schema/keys';
import { MANIFEST } from './settings';
import { parseYaml, type YamlText } from './yaml/text';
import { type Validated, validate } from './yaml/validate';

export interface Header {
  /** Where the SQL starts: 0 in a file with no header. */
  end: number;
  settings?: Validated<TaskKeys>;
  diagnostics: Diagnostic[];
}

type IsKey = (word: string | undefined) => boolean;

// A comment that only begins with the word, as in "sqldag runs this nightly", is no header.
const COMMENT_OPENER = /\/\*\s{0,20}sqldag(?=[ \t]*(?:[\r\n{]|\*\/|$)|[ \t]+\w+:)/y;
/** In other letter case it takes a key to tell a header from a comment. */
const LOOSE_OPENER = /\/\*\s{0,20}sqldag(?=\s[\s{]{0,40}(\w+):)/iy;
/** Any comment's first word, and the key that follows it. */
const ALMOST_OPENER =
  /((?:\/\*|--|\{#)[^\w'"]{0,100}(s[a-z]{2}[-_ ]?[a-z]{2,4})(?:[. ](?:header|config|ya?ml))?)\b\W{1,100}(\w+)["']?[ \t]*[:=]/iy;
const DASHES_OPENER = /---[ \t]*\r?\n/y;
/** The next line that is neither blank nor a YAML comment, and its key. */
const FIRST_LINE = /(?<=\n)[ \t]*(?:([A-Za-z_]\w*)[ \t]*:(?:\s|$)|[^ \t#\r\n])/g;
const DASHES_CLOSER = /^---[ \t]*$/gm;
const NOT_FIRST = 'A header must be the first thing in the file, and a file has one. Move these keys to the top.';
const ASTRO_KEYS = new Set(['conn_id', 'database', 'schema']);

/** `earlier` is that of the file before an edit, which seldom touches the header. */
export function readHeader(file: string, text: string, schema: Schemas['header'], earlier?: Header): Header {
  const start = text.length - text.trimStart().length;
  const isKey: IsKey = (word) => word !== undefined && Object.hasOwn(schema.shape, word);
  const found = headerAt(text, start, isKey);
  const end = found?.end ?? 0;
  const diagnostics = misplacedHeaders(file, text, end, isKey);
  if (!found) {
    const key = keyAfterDashes(text, start);
    const dashes = { file, span: { start, end: start + 3 } };
    if (isKey(key)) diagnostics.push(diagnostic('yaml-syntax', dashes, 'This header has no closing ---.'));
    return { end, diagnostics };
  }

  const opener = { file, span: { start, end: found.body.start } };
  // Without the SQL, it is the same header however that is edited.
  const own = text.slice(0, end);
  const settings =
    earlier?.settings?.yaml.text === own ? earlier.settings : validate(parseYaml(file, own, found.body), schema);
  for (const problem of settings.problems) diagnostics.push(problem.diagnostic);
  if (found.body.end === end) diagnostics.push(diagnostic('yaml-syntax', opener, 'This header has no closing */.'));
  if (impliesTable(settings.yaml)) settings.keys.materialize = 'table';
  return { end, settings, diagnostics };
}

/** For a file that is read as Airflow reads it, to which a header is a comment. */
export function ignoreHeader(file: string, text: string, schema: Schemas['header']): Header {
  const start = text.length - text.trimStart().length;
  const end = openerEnd(text, start, (word) => word !== undefined && Object.hasOwn(schema.shape, word));
  const message = `With 'discover: false', a header is only a comment. Move its keys to the task's entry in ${MANIFEST}.`;
  return { end: 0, diagnostics: end ? [diagnostic('misplaced-header', { file, span: { start, end } }, message)] : [] };
}

/** Whether a header is one that the Astro SQL CLI would read. */
export function impliesTable({ file, text, data }: YamlText): boolean {
  const hasDashes = file !== MANIFEST && text.trimStart().startsWith('---');
  return hasDashes && data instanceof Map && [...data.keys()].every((key) => ASTRO_KEYS.has(key));
}

/** The header that opens at `start`: its YAML, and where it ends. */
function headerAt(text: string, start: number, isKey: IsKey): { body: Span; end: number } | undefined {
  const opened = openerEnd(text, start, isKey);
  if (opened) {
    const close = text.indexOf('*/', opened);
    const body = { start: opened, end: close < 0 ? text.length : close };
    return { body, end: Math.min(body.end + 2, text.length) };
  }
  if (!keyAfterDashes(text, start)) return undefined;
  const closer = matchAt(DASHES_CLOSER, text, DASHES_OPENER.lastIndex);
  return closer
    ? { body: { start: DASHES_OPENER.lastIndex, end: closer.index }, end: DASHES_CLOSER.lastIndex }
    : undefined;
}

/** Where `/* sqldag` ends, if it opens a header at `start`. */
function openerEnd(text: string, start: number, isKey: IsKey): number | undefined {
  if (matchAt(COMMENT_OPENER, text, start)) return COMMENT_OPENER.lastIndex;
  return isKey(matchAt(LOOSE_OPENER, text, start)?.[1]) ? LOOSE_OPENER.lastIndex : undefined;
}

/** Settings that would be taken for a comment, so that a task that they switch off would run. */
function misplacedHeaders(file: string, text: string, from: number, isKey: IsKey): Diagnostic[] {
  const rest = text.slice(from);
  const first = rest.length - rest.trimStart().length;
  const isNamed = /sql[-_ ]?dag|^---[ \t]*$/im.test(rest) && nextRegion(rest, 0) !== undefined;
  const mayOpen = (start: number) =>
    keyAfterDashes(rest, start) ??
    openerEnd(rest, start, isKey) ??
    isOurName(matchAt(ALMOST_OPENER, rest, start)?.[2] ?? '');
  const kinds = new Map<number, Region['kind']>();
  for (const { kind, start } of isNamed ? eachRegion(rest) : []) if (mayOpen(start)) kinds.set(start, kind);
  const seen = new Set<number>();
  const ofJinja: number[] = [];
  for (const { index } of isNamed ? rest.matchAll(/\{#/g) : []) if (mayOpen(index)) ofJinja.push(index);
  return [...new Set([first, ...kinds.keys(), ...ofJinja])].flatMap((start) => {
    const error = (end: number, message: string): Diagnostic[] =>
      seen.has(end) || !seen.add(end)
        ? []
        : [diagnostic('misplaced-header', { file, span: { start: from + start, end: from + end } }, message)];
    const firstKey = kinds.get(start) === 'lineComment' && rest[start - 1] === '\n' && keyAfterDashes(rest, start);
    const end = firstKey ? isKey(firstKey) && start + 3 : openerEnd(rest, start, isKey);
    if (end) return error(end, NOT_FIRST);
    const [, opener = '', word = '', key = ''] = matchAt(ALMOST_OPENER, rest, start) ?? [];
    if (!isOurName(word) || !(isKey(key) || /^enabled$/i.test(key))) return [];
    const message = `This is not read as a header. Open the file with /* sqldag, then write '${key.toLowerCase()}: …' on a line of its own, and end with */.`;
    return error(start + opener.length, message);
  });
}

/** In any case, with its letters in any order, or with one wrong. */
function isOurName(word: string): boolean {
  const letters = word.toLowerCase().replace(/[-_ ]/, '');
  return [...letters].sort().join('') === 'adglqs' || distance(letters, 'sqldag') <= 1;
}

/** Lines of --- are also SQL comments, so they make a header only around something that starts as a mapping. */
function keyAfterDashes(text: string, start: number): string | undefined {
  return matchAt(DASHES_OPENER, text, start) ? matchAt(FIRST_LINE, text, DASHES_OPENER.lastIndex)?.[1] : undefined;
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}
