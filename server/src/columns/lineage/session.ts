// Runs one rendering of a task. Each routine is walked once, however often it is called.
import { append, type FileSpan, memoized } from '../../base';
import type { Pipeline, Task } from '../../project';
import { allStatements, type Home, PARSE_LIMITS, type SqlObject, UNKNOWN, type Value } from '../../tsql';
import { ANY } from './cells';
import { type Code, withTemporaries } from './code';
import { type Definition, definitionsFor, triggersOf } from './definitions';
import type { Outcome, Session } from './frame';
import { type Node, originsOf } from './graph';
import type { StoredColumn, UnknownSource } from './types';
import { walk } from './walk';

export type Names = Pick<Session, 'column' | 'unknown'>;

/** Twice what the server allows. */
export const DEEPEST_CALL = 64;
/** A routine is bound again for each set of temporary tables that it can see. After this many, it is shown none. */
export const MOST_VARIANTS = 16;

/** A routine as it is bound for some temporary tables. */
interface Variant {
  definition: Definition;
  code: Code;
  temporaries: SqlObject[];
}

export function newNames(): Names {
  const columns = new Map<string, StoredColumn>();
  const unknowns = new Map<string, UnknownSource>();
  const interned = <Item>(known: Map<string, Item>, key: string, item: Item): Item => {
    if (!known.has(key)) known.set(key, item);
    return known.get(key) as Item;
  };
  return {
    column({ id, label }: Home, name: string) {
      const key = name.toLowerCase();
      const column = {
        table: id,
        tableLabel: label.replaceAll(UNKNOWN, '…'),
        name: name.replaceAll(UNKNOWN, '…'),
        key,
      };
      return interned(columns, `${id}\n${key}`, { kind: 'column', ...column });
    },
    unknown: ({ file, span }: FileSpan, why: string) =>
      interned(unknowns, `${file}\n${span.start}\n${why}`, {
        kind: 'unknown',
        file,
        span,
        why: why.replaceAll(UNKNOWN, '…'),
      }),
  };
}

/** A recursive call gets what the routine did in the round before, until another round adds nothing. */
export function run(pipeline: Pipeline, task: Task, code: Code, names: Names): Outcome {
  const foreign = memoized((id: string) => definitionsFor(pipeline, task, id));
  const variants = memoized((_statement: Definition['statement']) => new Map<string, Variant>());
  const earlier = new Map<Variant, { outcome: Outcome; size: number }>();
  for (;;) {
    const round = new Round(pipeline, names, foreign, variants, (variant) => earlier.get(variant)?.outcome);
    const outcome = round.outcomeOf(code, undefined, []);
    let hasGrown = false;
    for (const [variant, latest] of round.recursive) {
      const size = sizeOf(latest);
      if (size <= (earlier.get(variant)?.size ?? -1)) continue;
      earlier.set(variant, { outcome: latest, size });
      hasGrown = true;
    }
    if (!hasGrown) return outcome;
  }
}

class Round implements Session {
  readonly formulas = new Map<string, Value>();
  /** The routines that were called while they ran. */
  readonly recursive = new Map<Variant, Outcome>();
  readonly column: Names['column'];
  readonly unknown: Names['unknown'];
  private readonly own = new Map<string, Definition>();
  private readonly ownTriggers = new Map<string, string[]>();
  private readonly asked = new Set<string>();
  private readonly outcomes = new Map<Variant, Outcome>();
  /** With whether it has been called again. */
  private readonly running = new Map<Variant, boolean>();
  private depth = 0;
  nesting = 0;

  constructor(
    private readonly pipeline: Pipeline,
    names: Names,
    private readonly foreign: (id: string) => Definition[],
    private readonly variants: (statement: Definition['statement']) => Map<string, Variant>,
    private readonly earlier: (variant: Variant) => Outcome | undefined,
  ) {
    this.column = names.column;
    this.unknown = names.unknown;
  }

  define(definition: Definition): void {
    const { object, table } = definition.routine;
    this.own.set(object.home.id, definition);
    if (table) append(this.ownTriggers, table.home.id, object.home.id);
    // What has called it now does something else.
    if (this.asked.delete(object.home.id) && this.running.size === 0) this.outcomes.clear();
  }

  outcomesOf(id: string, temporaries: SqlObject[]): (Outcome | undefined)[] {
    this.asked.add(id);
    return this.definitionsOf(id).map((definition) => {
      const variant = this.variantOf(definition, temporaries);
      if (this.running.has(variant)) {
        this.running.set(variant, true);
        return this.earlier(variant);
      }
      const known = this.outcomes.get(variant);
      if (known) return known;
      this.running.set(variant, false);
      const outcome = this.outcomeOf(variant.code, variant.definition, variant.temporaries);
      if (this.running.get(variant)) this.recursive.set(variant, outcome);
      this.running.delete(variant);
      this.outcomes.set(variant, outcome);
      return outcome;
    });
  }

  triggersOn(table: string, events: string[]): string[] {
    const triggers = new Set([...(triggersOf(this.pipeline).get(table) ?? []), ...(this.ownTriggers.get(table) ?? [])]);
    const fires = ({ statement, routine }: Definition): boolean =>
      routine.table?.home.id === table && (statement.trigger?.events.some((event) => events.includes(event)) ?? false);
    return [...triggers].filter((id) => this.definitionsOf(id).some(fires));
  }

  outcomeOf(code: Code, definition: Definition | undefined, temporaries: SqlObject[]): Outcome {
    this.depth++;
    const outcome = walk(this, code, definition, temporaries);
    this.depth--;
    return outcome;
  }

  isTooDeep(): boolean {
    return this.depth > DEEPEST_CALL || this.nesting > PARSE_LIMITS.depth;
  }

  private definitionsOf(id: string): Definition[] {
    const own = this.own.get(id);
    return own ? [own] : this.foreign(id);
  }

  private variantOf(definition: Definition, visible: SqlObject[]): Variant {
    const { code, statement } = definition;
    const known = this.variants(statement);
    const text = visible.length ? code.script.sql.slice(statement.start, statement.end).toLowerCase() : '';
    const named = visible.filter(({ home }) => text.includes(home.id));
    const passesOn = visible.length > 0 && allStatements(statement.body).some((one) => code.binding.calls.has(one));
    const wanted = passesOn ? visible : named;
    const temporaries = known.size < MOST_VARIANTS || known.has(shapeOf(wanted)) ? wanted : [];
    const variant = known.get(shapeOf(temporaries)) ?? {
      definition,
      code: temporaries.length && named.length ? withTemporaries(code, statement, named) : code,
      temporaries,
    };
    known.set(shapeOf(temporaries), variant);
    return variant;
  }
}

function shapeOf(tables: SqlObject[]): string {
  return JSON.stringify(
    tables.map(({ home, open, columns }) => [home.id, open, columns.map(({ key, filled }) => [key, filled])]).sort(),
  );
}

/** How much is known to flow out of a routine. It only grows from round to round. */
function sizeOf({ frame, writes, conditions, results, unplaced, returns, returned, ended }: Outcome): number {
  const { cells, routine, stored, emptied, reads, unfollowed } = frame;
  const ends: Node[] = [
    ...writes.values(),
    ...results,
    ...[conditions, unplaced, returns(undefined)],
    ...(routine?.columns ?? []).map(({ key }) => returns(key)),
    ...(routine?.parameters ?? []).flatMap((one) => (one.kind === 'variable' ? cells.read(one, returned) : [])),
    ...[...stored, ...Array.from(emptied, (table) => cells.column(table, ANY))].map((cell) => cells.read(cell, ended)),
  ];
  return ends.reduce((sum, end) => sum + 1 + originsOf(end).length, reads.size + unfollowed.size);
}
