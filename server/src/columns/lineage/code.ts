// SQL that can be walked: a rendering of a task, or what a literal holds.
import { type FileSpan, lastIndexAtOrBefore, type Span, weaklyMemoized } from '../../base';
import { sourceSpanOf } from '../../jinja';
import type { Pipeline, Task } from '../../project';
import {
  type Binding,
  type BindOptions,
  bind,
  type Column,
  type CreateRoutine,
  type Expression,
  type Fragment,
  joined,
  type Lookup,
  offsetInScript,
  type ParsedScript,
  parse,
  type Reference,
  type SqlObject,
} from '../../tsql';
import { bindOptionsOf, boundRenderings } from '../bound';
import { schemaOf } from '../schema';

export interface Code {
  script: ParsedScript;
  binding: Binding;
  options: BindOptions;
  isContradictory?: boolean;
  /** Where the user wrote a span of the script. */
  place(span: Span): FileSpan;
}

/** The text that an EXEC is given, where its literals spell all of it. */
export interface LiteralCall {
  text: Fragment[];
  /** The declarations that sp_executesql is given. */
  parameters: Fragment[];
  database: string | undefined;
}

/** `SET @sql += @sql` doubles it with each line. */
const MOST_FRAGMENTS = 2000;

export function codeOf(pipeline: Pipeline, task: Task): Code[] {
  const schema = schemaOf(pipeline);
  return boundRenderings(pipeline, task, schema).map(({ rendering, script, binding }) => ({
    script,
    binding,
    options: bindOptionsOf(task, schema),
    isContradictory: rendering.isContradictory,
    place: (span) => pipeline.locate(sourceSpanOf(rendering.pieces, span) ?? task.declaration),
  }));
}

/** A routine of the code, bound again so that it sees its caller's temporary tables. */
export function withTemporaries(code: Code, routine: CreateRoutine, temporaries: SqlObject[]): Code {
  const batches = code.script.batches.filter(
    ({ statements: [first], start }) =>
      start <= routine.start && (first === routine || first?.kind !== 'create routine'),
  );
  const lookup = seeing(temporaries, code.options.lookup);
  return { ...code, binding: bind({ ...code.script, batches }, { ...code.options, lookup }) };
}

/** With parameters, it is made the body of a procedure, which is then its one statement. */
export function literalCode(outer: Code, { text, parameters, database }: LiteralCall, temporaries: SqlObject[]): Code {
  const head = joined(parameters).trim()
    ? [{ text: 'CREATE PROCEDURE #text ' }, ...parameters, { text: '\nAS\n' }]
    : [];
  const fragments = [...head, ...text];
  const script = parse(joined(fragments));
  // The script around it may have made the tables that it names.
  const later: Lookup = (parts, used) => outer.options.lookup(parts, used, true);
  const options = { lookup: later, records: true, database };
  return {
    script,
    binding: bind(script, { ...options, lookup: seeing(temporaries, later) }),
    options,
    place: ({ start, end }) => {
      const from = offsetInScript(fragments, start);
      return outer.place({ start: from, end: Math.max(from, offsetInScript(fragments, end - 1) + 1) });
    },
  };
}

/** The text of a string, or of a sum of strings and of the variables that `held` knows. */
export function textOf(
  { script: { sql } }: Code,
  expression: Expression | undefined,
  held: (variable: Span) => Fragment[] | undefined = () => undefined,
): Fragment[] | undefined {
  const text: Fragment[] = [];
  const add = (term: Expression | undefined): boolean => {
    if (term?.kind === 'operation') return term.operators.every((sign) => sign === '+') && term.operands.every(add);
    if (term?.kind === 'variable') {
      const known = held(term);
      return known !== undefined && text.push(...known) < MOST_FRAGMENTS;
    }
    if (term?.kind !== 'string' || sql[term.end - 1] !== "'") return false;
    const at = sql.indexOf("'", term.start) + 1;
    return text.push({ text: sql.slice(at, term.end - 1).replaceAll("''", "'"), at }) < MOST_FRAGMENTS;
  };
  return add(expression) ? text : undefined;
}

/** The names within a span, in the order of the text. */
export function referencesIn({ binding }: Code, { start, end }: Span): Reference[] {
  const sorted = sortedReferences(binding);
  const before = (offset: number): number => lastIndexAtOrBefore(sorted, offset - 1, ({ name }) => name.start) + 1;
  return sorted.slice(before(start), before(end));
}

/** Such as `recent.Total`, for a column of a CTE or a derived table. */
export function labelOf({ binding }: Code, column: Column): string {
  const owner = ownersIn(binding).get(column);
  return owner ? `${owner}.${column.name}` : column.name;
}

const sortedReferences = weaklyMemoized(({ references }: Binding) =>
  references.toSorted((a, b) => a.name.start - b.name.start),
);

const ownersIn = weaklyMemoized(({ references }: Binding) => {
  const owners = new Map<Column, string>();
  for (const { target, role } of references) {
    if (target.kind !== 'source' || role !== 'declaration') continue;
    for (const column of target.columns) if (!owners.has(column)) owners.set(column, target.name);
  }
  return owners;
});

function seeing(temporaries: SqlObject[], lookup: Lookup): Lookup {
  return (parts, database, later) => {
    const found = lookup(parts, database, later);
    return temporaries.find(({ home }) => home.id === found.home.id) ?? found;
  };
}
