// Near misses in rendered SQL, placed in the files that wrote them.
import { type Diagnostic, type FileSpan, groupBy, replacement, reporter, weaklyMemoized } from '../../base';
import { MANIFEST } from '../../config';
import { pieceAt, type Template } from '../../jinja';
import { isGiven, newlineOf, type Pipeline, type Task } from '../../project';
import { paramsOf } from '../../render';
import { isOddSpace, mayHoldNearMiss, type NearMiss, nearMisses } from '../../tsql';
import type { Check, SqlSubject } from '../check';
import { isWritten } from './written';

const { codes, diagnostic } = reporter({
  'go-near-miss': { severity: 'error' },
  'unfilled-placeholder': { severity: 'error' },
  'placeholder-in-string': { severity: 'warning' },
  'split-tag': { severity: 'error' },
  'stray-character': { severity: 'error' },
});

export const nearMissesInSql: Check = { codes, sql: lintNearMisses };

type Placed<Kind = NearMiss['kind']> = NearMiss & {
  kind: Kind;
  at: FileSpan;
  written: string;
  /** It stands in a file just as it is sent, so it can be edited there. */
  isEditable: boolean;
};

const hasNearMissSign = weaklyMemoized(({ text, headerEnd }: Template) => mayHoldNearMiss(text.slice(headerEnd)));

function lintNearMisses(subject: SqlSubject): Diagnostic[] {
  if (!isWritten(subject, hasNearMissSign)) return [];
  const { pipeline, task, rendering } = subject;
  const placed = nearMisses(rendering.sql).flatMap((miss) => place(subject, miss) ?? []);
  // A loop writes the same place many times.
  const misses = [...new Map(placed.map((miss) => [`${miss.at.file}:${miss.at.span.start}`, miss])).values()];
  const ofKind = <Kind extends NearMiss['kind']>(...kinds: Kind[]) =>
    misses.filter((miss): miss is Placed<Kind> => kinds.includes(miss.kind as Kind));
  const firsts = <Miss extends Placed>(all: Miss[], keyOf: (miss: Miss) => string) =>
    [...groupBy(all, (miss) => `${miss.at.file}:${keyOf(miss)}`).values()] as [Miss, ...Miss[]][];
  return [
    ...ofKind('go').map((miss) => strayGo(pipeline, miss)),
    ...ofKind('bind', 'text').map((miss) => placeholder(pipeline, task, miss)),
    ...firsts(ofKind('tag'), () => '').map((tags) => splitTags(pipeline, tags)),
    ...firsts(ofKind('character'), ({ name }) => name).map(lookalikes),
  ];
}

function place({ pipeline, rendering, sourceOf }: SqlSubject, miss: NearMiss): Placed | undefined {
  const written = rendering.sql.slice(miss.span.start, miss.span.end);
  const at = sourceOf(miss.span);
  const isVerbatim = pieceAt(rendering.pieces, miss.span.start)?.verbatim;
  if ('inString' in miss && miss.inString) {
    // A value may hold any text, and so may a string that no template's name is in.
    if (!isVerbatim || (miss.kind === 'tag' && !isGiven(/^\{\{ (\w+)/.exec(miss.mended)?.[1] ?? ''))) return undefined;
  }
  const source = pipeline.text(at.file)?.slice(at.span.start, at.span.end);
  return { ...miss, at, written, isEditable: source?.replace(/\r\n?/g, '\n') === written };
}

function strayGo(pipeline: Pipeline, { at, mended, isEditable }: Placed<'go'>): Diagnostic {
  const message =
    "This GO doesn't end a batch, so the server would get it as SQL. " +
    'GO must start its line, with no semicolon, and with only a count from 1 and comments after it.';
  const lineBreak = newlineOf(pipeline.text(at.file) ?? '');
  const text = isEditable ? mended?.replaceAll('\n', lineBreak) : undefined;
  return diagnostic('go-near-miss', at, message, text ? [replacement('Put GO alone on its line', at, text)] : []);
}

function placeholder(pipeline: Pipeline, task: Task, miss: Placed<'bind' | 'text'>): Diagnostic {
  const { kind, name = '', at, written, inString } = miss;
  const isName = /^[A-Za-z_]\w*$/.test(name);
  const isDeclared = isName && paramsOf(pipeline, task).has(name);
  const tag = `{{ params.${isName ? name : 'NAME'}${kind === 'bind' ? ' | sql' : ''} }}`;
  const whose = kind === 'bind' ? "a driver's bound parameter" : 'a tool such as Flyway, Liquibase or DbUp';
  const advice = isDeclared ? 'Write' : `Declare ${isName ? name : 'it'} under 'params' in ${MANIFEST}, and write`;
  const quotes = inString && kind === 'bind' ? ', without the quotes' : '';
  const [first, rest] = [advice.slice(0, 1), advice.slice(1)];
  const offer = kind === 'bind' && parametersAdvice(task, written);
  const ways = offer ? `${offer}, or ${first.toLowerCase()}${rest}` : advice;
  const message = `${written} is a placeholder for ${whose}, and nothing will fill it. ${ways} ${tag}${quotes}.`;
  const isSure = isDeclared && !inString && isInTemplate(pipeline, miss);
  const code = inString ? 'placeholder-in-string' : 'unfilled-placeholder';
  return diagnostic(code, at, message, isSure ? [replacement(`Use ${tag}`, at, tag)] : []);
}

function parametersAdvice({ model, parameters }: Task, written: string): string | undefined {
  if (model || written.includes(':')) return undefined;
  const name = /\((.+)\)/.exec(written)?.[1];
  if (parameters)
    return `Write it as the task's 'parameters' need, which is ${parameters.isNamed ? '%(name)s' : 'all as ? or all as %s'}`;
  return `Give the task ${name ? `'parameters: { ${name}: VALUE }'` : "'parameters: [VALUE]'"}`;
}

/** One fix for all of a file's, since half of a mended `if` would not parse. */
function splitTags(pipeline: Pipeline, tags: [Placed<'tag'>, ...Placed<'tag'>[]]): Diagnostic {
  const [{ at, mended }] = tags;
  const message =
    'This is no Jinja tag, so it would be sent as it is: it has blanks between its braces, as a SQL formatter leaves them. ' +
    `Write ${mended.replace(/\s+/g, ' ')}.${others(tags)}`;
  const edits = tags.map((tag) => ({ ...tag.at, text: tag.mended }));
  const isSure = tags.every((tag) => isInTemplate(pipeline, tag));
  return diagnostic('split-tag', at, message, isSure ? [{ title: "Join the braces of this file's tags", edits }] : []);
}

function lookalikes(runs: [Placed<'character'>, ...Placed<'character'>[]]): Diagnostic {
  const [{ at, name, written, mended }] = runs;
  const code = written.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  const isSpace = isOddSpace(runs[0]);
  const advice = mended ? `Type a plain ${isSpace ? 'space' : mended[0]} instead.` : 'Remove it.';
  const harm = isSpace ? '. SQL Server takes it for a space, but Babelfish does not' : ', and a server may refuse it';
  const message = `This is ${name} (U+${code}), as pasted text often has${harm}. ${advice}${others(runs)}`;
  // Between curly quotes, the others may be meant as text.
  const isSure = runs.every(({ isEditable }) => isEditable) && (name !== 'a curly quote' || runs.length % 2 === 0);
  const edits = runs.map((run) => ({ ...run.at, text: run.mended }));
  const title = `${mended ? 'Replace' : 'Remove'} ${runs.length > 1 ? "them all in this file's SQL" : 'it'}`;
  const found = diagnostic('stray-character', at, message, isSure ? [{ title, edits }] : []);
  return isSpace ? { ...found, severity: 'warning' } : found;
}

function isInTemplate(pipeline: Pipeline, { at, isEditable }: Placed): boolean {
  return isEditable && !pipeline.template(at.file)?.plain;
}

function others({ length }: Placed[]): string {
  return length > 1 ? ` This file has ${length - 1} more.` : '';
}
