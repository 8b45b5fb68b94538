// Finds values that close the string literal or bracketed name that they are written into.
import { type Data, dataToJson, type MappedSql, type Piece, parseData, render, type TemplateContext } from '../jinja';
import { type Region, regions } from '../tsql/regions';
import { diagnostic } from './diagnostic';
import { regionHolding } from './facts';
import type { Diagnostic, Pipeline, Task } from './model';

/** Private-use characters stand in for the two closers, so that a second render shows what the author meant. */
const HARMLESS = { "'": '\ue027', ']': '\ue05d' };
const CLOSER = /['\]]/;
const DELIMITED = {
  string: { closer: "'", noun: 'string literal', filter: 'sql' },
  bracket: { closer: ']', noun: 'bracketed name', filter: 'ident' },
} as const;

type Delimited = (typeof DELIMITED)[keyof typeof DELIMITED];

export function breakOuts(pipeline: Pipeline, task: Task, context: TemplateContext, real: MappedSql): Diagnostic[] {
  if (!printsCloser(real)) return [];
  const risky: Risky[] = [];
  const harmless = harmlessContext(context, risky);
  if (!risky.length) return [];
  const meant = render(task.scriptPath, harmless, pipeline);
  const counterparts = new Map(keyed(meant.pieces));
  const [realRegions, meantRegions] = [regions(real.sql), regions(meant.sql)];
  for (const [key, piece] of keyed(real.pieces)) {
    const text = real.sql.slice(piece.output.start, piece.output.end);
    const counterpart = counterparts.get(key);
    const meantText = counterpart && meant.sql.slice(counterpart.output.start, counterpart.output.end);
    if (text === meantText) continue;
    const culprit = risky.find(({ value }) => text.includes(value));
    // Where the value also chose the branch, there is nothing to compare with.
    const broken =
      counterpart && meantText
        ? brokenBetween(openerAt(meantRegions, counterpart), meantText, text)
        : culprit && brokenBetween(openerAt(realRegions, piece), text.replaceAll(culprit.value, neutral), text);
    if (!broken) continue;
    const subject = culprit?.source ?? (risky.length === 1 ? risky[0]?.source : undefined) ?? 'A value';
    const message =
      `${subject} holds ${broken.closer === ']' ? 'a bracket' : 'a quote'} (${broken.closer}), which would end the ${broken.noun} that it is written into. ` +
      `Write it with | ${broken.filter}, which adds the delimiters and escapes what is inside.`;
    // What follows the first break is read the wrong way round.
    return [diagnostic('value-breaks-out', piece, message)];
  }
  return [];
}

export function printsCloser({ sql, pieces }: MappedSql): boolean {
  return pieces.some(({ verbatim, output }) => !verbatim && CLOSER.test(sql.slice(output.start, output.end)));
}

interface Risky {
  source: string;
  value: string;
}

function harmlessContext(context: TemplateContext, risky: Risky[]): TemplateContext {
  const harmlessText = (value: string, source: string): string => {
    if (CLOSER.test(value)) risky.push({ source, value });
    return neutral(value);
  };
  const harmless = (value: Data, source: string): Data => {
    if (value instanceof Map)
      return new Map([...value].map(([key, item]) => [harmlessText(key, source), harmless(item, source)]));
    if (Array.isArray(value)) return value.map((item) => harmless(item, source));
    return typeof value === 'string' ? harmlessText(value, source) : value;
  };
  const each = <T>(values: Map<string, T>, change: (value: T, name: string) => T): Map<string, T> =>
    new Map([...values].map(([name, value]) => [name, change(value, name)]));
  const variable = (value: string, name: string): string => {
    const source = `The variable '${name}'`;
    try {
      // A list's own brackets must stay for `var.json`.
      return value.includes(']') ? dataToJson(harmless(parseData(value), source)) : harmlessText(value, source);
    } catch {
      return harmlessText(value, source);
    }
  };
  return {
    ...context,
    runId: harmlessText(context.runId, 'The run id'),
    conf: each(context.conf, (value, name) => harmless(value, `The param '${name}'`)),
    params: each(context.params, (value, name) => harmless(value, `The param '${name}'`)),
    variables: each(context.variables, variable),
    xcoms: each(context.xcoms, (values, id) => each(values, (value) => harmless(value, `The XCom of '${id}'`))),
  };
}

function neutral(text: string): string {
  return text.replaceAll("'", HARMLESS["'"]).replaceAll(']', HARMLESS[']']);
}

/** The pieces that expressions wrote, each under its place and how many times that place wrote before. */
function keyed(pieces: Piece[]): [string, Piece][] {
  const counts = new Map<string, number>();
  return pieces
    .filter(({ verbatim }) => !verbatim)
    .map((piece) => {
      const place = `${piece.file}:${piece.span.start}`;
      counts.set(place, (counts.get(place) ?? 0) + 1);
      return [`${place}:${counts.get(place)}`, piece];
    });
}

/** What is open where a piece starts, as text that opens the same. */
function openerAt(all: Region[], { output }: Piece): string {
  const kind = regionHolding(all, output.start)?.kind;
  return kind ? { string: "'", bracket: '[', quoted: '"', lineComment: '--', blockComment: '/*' }[kind] : '';
}

/** The kind of delimiter that a value sits inside in `meant`, if `real` doesn't keep it there. */
function brokenBetween(opener: string, meant: string, real: string): Delimited | undefined {
  const text = opener + meant;
  const holder = regions(text).find(
    ({ kind, start, end }) =>
      (kind === 'string' || kind === 'bracket') && text.slice(start, end).includes(HARMLESS[DELIMITED[kind].closer]),
  );
  if (!holder || skeleton(text) === skeleton(opener + real)) return undefined;
  return holder.kind === 'string' ? DELIMITED.string : DELIMITED.bracket;
}

/** SQL without the insides of its strings, names and comments. The space keeps a final quote from being doubled. */
function skeleton(fragment: string): string {
  const sql = `${fragment} `;
  let done = 0;
  const parts = regions(sql).map(({ kind, start, end, closed }) => {
    const before = sql.slice(done, start);
    done = end;
    return `${before}<${kind} ${closed}>`;
  });
  return parts.join('') + sql.slice(done);
}
