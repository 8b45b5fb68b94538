// Finds a value that ends the string, name or comment that it is written into. The template is rendered a second time,
// with tags around the delimiters in its values, which shows where a delimiter of the SQL came from a value.
// Dynamic SQL is read in the same way as the script that runs it.
// The Airflow operators do the same, and test/cases/break-outs.json holds both to one result.

import { type Diagnostic, diagnostic } from '../../base';
import { type Data, dataToJson, type MappedSql, type Piece, parseData, type TemplateContext } from '../../jinja';
import type { Pipeline, Task } from '../../project';
import { dynamicSql, eachRegion, joined, offsetInScript, type Region } from '../../tsql';
import { renderWithParameters, type TaskRendering, withLiterals } from '../parameters';
import { type Breach, breachesByText, breachFinder, delimitersIn, hasDelimiter, withTags } from './breaches';
import { brokenSeam, mayQuoteTwice, withSeams } from './seams';

const ESCAPES = 'which adds the delimiters and escapes what is inside.';
const PROBLEMS: Record<Region['kind'], string> = {
  string: `a quote ('), which would end the string literal that it is written into. Write it with | sql, ${ESCAPES}`,
  bracket: `a bracket (]), which would end the bracketed name that it is written into. Write it with | ident, ${ESCAPES}`,
  quoted: `a double quote ("), which would end the quoted name that it is written into. Write it with | ident, ${ESCAPES}`,
  lineComment:
    'a line break, which would end the comment that it is written into. Take it out of the comment, or write it with | tojson.',
  blockComment:
    '/* or */, which would move the end of the comment that it is written into. Take it out of the comment.',
};

const IN_DYNAMIC_SQL =
  'That is inside dynamic SQL, where it must be escaped once more: add | replace("\'", "\'\'") after that filter, or pass it as a parameter of sp_executesql.';
const IN_PARAMETERS = "In a value of 'parameters', which is quoted for you, leave out | sql.";
/** Each level doubles the quotes, so nobody writes more. */
const DEEPEST = 4;

/** A script, or dynamic SQL that it runs. */
interface Script {
  sql: string;
  /** Gives an offset in the outermost script. */
  outermost(offset: number): number;
}

/** A text of the run with a delimiter in it. */
interface Suspect {
  source: string;
  value: string;
}

export function breakOuts(
  pipeline: Pipeline,
  task: Task,
  context: TemplateContext,
  rendering: TaskRendering,
): Diagnostic[] {
  // A parameter's value is safe where it stands, but may be joined into dynamic SQL.
  const real = withLiterals(rendering);
  const found = atSeams(pipeline, task, context, real) ?? inValues(pipeline, task, context, real);
  return found ? [found] : [];
}

function atSeams(pipeline: Pipeline, task: Task, context: TemplateContext, real: MappedSql): Diagnostic | undefined {
  const prints = (pattern: RegExp): boolean =>
    real.pieces.some(({ verbatim, output }) => !verbatim && pattern.test(real.sql.slice(output.start, output.end)));
  // What a macro prints has seams inside it too.
  const mayJoin = prints(/(^|')[-/*]|[-/*]('|$)|--|\/\*|\*\//);
  if (!mayJoin && !(prints(/N'/) && mayQuoteTwice(real.sql))) return undefined;
  const second = withLiterals(renderWithParameters(pipeline, task, context, { finalize: withSeams }));
  for (const { sql, outermost } of second.problems.length > 0 ? [] : levelsOf(second.sql).flat()) {
    const seam = brokenSeam(sql);
    const piece = seam && printedAt(second, outermost(seam.offset));
    if (piece) return diagnostic('value-breaks-out', piece, seam.problem);
  }
  return undefined;
}

function inValues(pipeline: Pipeline, task: Task, context: TemplateContext, real: MappedSql): Diagnostic | undefined {
  const printed = real.pieces.filter(({ verbatim }) => !verbatim);
  // With the next character, since a line break at the very end is no delimiter.
  if (!printed.some(({ output }) => hasDelimiter(`${real.sql.slice(output.start, output.end)}_`))) return undefined;
  const suspects: Suspect[] = [];
  const tagged = taggedContext(context, suspects);
  if (suspects.length === 0) return undefined;
  const second = withLiterals(renderWithParameters(pipeline, task, tagged));
  // A tag can spoil a value for what the template does with it.
  const taggedLevels = levelsOf(second.problems.length > 0 ? '' : second.sql);
  const values = suspects.map(({ value }) => value);

  for (const [level, scripts] of levelsOf(real.sql).entries()) {
    const known = breachesByText(taggedLevels[level]?.map(({ sql }) => sql) ?? []);
    for (const { sql, outermost } of scripts) {
      const [searchAll, searchJson] = [breachFinder(sql, values), breachFinder(sql, values.filter(jsonIn))];
      for (const region of eachRegion(sql)) {
        const text = sql.slice(region.start, region.end);
        // A region is unknown where the tags changed what the template does.
        const breach: Breach = known.get(text) ?? (known.has(text) ? searchJson : searchAll)(region);
        if (breach === undefined) continue;
        const offset = region.start + breach;
        const piece = printedAt(real, outermost(offset));
        if (!piece) continue;
        // What follows the first break is read the wrong way round.
        const message = `${sourceAt(sql, offset, region.kind, suspects)} holds ${PROBLEMS[region.kind]}`;
        const advice = level > 0 ? [IN_DYNAMIC_SQL, ...(task.parameters ? [IN_PARAMETERS] : [])] : [];
        return diagnostic('value-breaks-out', piece, [message, ...advice].join(' '));
      }
    }
  }
  return undefined;
}

/** The script, then the dynamic SQL that it runs, then what that runs. */
function levelsOf(script: string): Script[][] {
  const inside = ({ sql, outermost }: Script): Script[] =>
    dynamicSql(sql).map((fragments) => ({
      sql: joined(fragments),
      outermost: (offset) => outermost(offsetInScript(fragments, offset)),
    }));
  const levels: Script[][] = [[{ sql: script, outermost: (offset) => offset }]];
  while (levels.length < DEEPEST) levels.push(levels.at(-1)?.flatMap(inside) ?? []);
  return levels;
}

function printedAt({ pieces }: MappedSql, offset: number): Piece | undefined {
  return pieces.findLast(({ verbatim, output }) => !verbatim && output.start <= offset);
}

function taggedContext(context: TemplateContext, suspects: Suspect[]): TemplateContext {
  const taggedText = (value: string, source: string): string => {
    if (!hasDelimiter(value)) return value;
    suspects.push({ source, value });
    const data = jsonIn(value);
    // It stays JSON, which the template may read.
    return data === undefined ? withTags(value) : dataToJson(tagged(data, source));
  };
  const tagged = (value: Data, source: string): Data => {
    if (value instanceof Map)
      return new Map([...value].map(([key, item]) => [taggedText(key, source), tagged(item, source)]));
    if (Array.isArray(value)) return value.map((item) => tagged(item, source));
    return typeof value === 'string' ? taggedText(value, source) : value;
  };
  const each = <T>(values: Map<string, T>, change: (value: T, name: string) => T): Map<string, T> =>
    new Map([...values].map(([name, value]) => [name, change(value, name)]));
  const ofParams = (params: Map<string, Data>) =>
    new Map(
      [...params].map(([name, value]) => {
        const source = `The param '${name}'`;
        return [taggedText(name, source), tagged(value, source)];
      }),
    );
  return {
    ...context,
    params: ofParams(new Map([...context.params].filter(([name]) => !context.conf.has(name)))),
    conf: ofParams(context.conf),
    runId: taggedText(context.runId, 'The run id'),
    variables: each(context.variables, (value, name) => taggedText(value, `The variable '${name}'`)),
    xcoms: each(context.xcoms, (values, id) => each(values, (value) => tagged(value, `The XCom of '${id}'`))),
  };
}

/** Undefined unless it is a list, a mapping or a string. */
function jsonIn(text: string): Data | undefined {
  try {
    return /^\s*[[{"]/.test(text) ? parseData(text) : undefined;
  } catch {
    return undefined;
  }
}

function sourceAt(sql: string, offset: number, kind: Region['kind'], suspects: Suspect[]): string {
  const able = suspects.filter(({ value }) => delimitersIn(value, kind).length > 0);
  const standsThere = ({ value }: Suspect): boolean =>
    sql
      .slice(Math.max(offset + 1 - value.length, 0), offset + value.length)
      .toLowerCase()
      .includes(value.toLowerCase());
  const [only = 'A value', ...others] = new Set(able.map(({ source }) => source));
  return able.find(standsThere)?.source ?? (others.length === 0 ? only : 'A value');
}
