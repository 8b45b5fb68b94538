// One rendering of a task, as a search for one name sees it.
import type { FileSpan, Span } from '../../base';
import { type MappedSql, sourceSpanOf } from '../../jinja';
import type { Task } from '../../project';
import {
  allStatements,
  type Binding,
  type BindOptions,
  bind,
  type Column,
  eachChild,
  type Home,
  moveIn,
  type ParsedScript,
  parsed,
  type Reference,
  regionFinder,
  renameIn,
  type SelectItem,
  type SelectValue,
  type SqlObject,
  type Statement,
  type TreeNode,
} from '../../tsql';
import { type Entities, type Entity, entitiesIn } from './entities';
import { type Outlet, outletsOf } from './outlets';
import type { Word } from './words';

export interface Reading {
  task: Task;
  /** Its place among the task's renderings. */
  index: number;
  rendering: MappedSql;
  script: ParsedScript;
  binding: Binding;
  options: BindOptions;
  entities: Entities;
  outlets: Map<SelectItem, Outlet>;
  uses: Use[];
  /** Entities that must have one name, such as a view's column and the one that its `*` makes it from. */
  ties: [Entity, Entity][];
  /** Where an entity's name leaves the script with no select item that could keep it. */
  exposures: Exposure[];
  /** Where a stretch that holds the name is written letter for letter. */
  originOf(span: Span): FileSpan | undefined;
  /** The same for any stretch, or else the tag that prints it. */
  placeOf(span: Span): FileSpan;
  /** What a name in a string at this offset means. */
  objectNamed(parts: string[], offset: number): SqlObject;
}

/** One place that has the name. Its span holds any quotes. */
export interface Use extends Span {
  reading: Reading;
  entity: Entity;
  /** Undefined where the binder passes over it. */
  reference: Reference | undefined;
  origin: FileSpan | undefined;
  /** It is a whole item of a select list, and so gives its name to a new column. */
  passes: { entity: Entity; item: SelectValue; outlet: Outlet } | undefined;
}

export interface Exposure extends Span {
  entity: Entity;
  outlet: Outlet | 'unpivot';
}

export interface Sought {
  key: string;
  word: Word;
  stored(home: Home): Entity;
}

export function read(
  source: Pick<Reading, 'task' | 'index' | 'rendering' | 'options' | 'originOf'>,
  { key, word, stored }: Sought,
): Reading {
  const { task, rendering, options, originOf } = source;
  const script = parsed(rendering);
  const binding = bind(script, { ...options, records: true });
  const outlets = outletsOf(script, options.model !== undefined);
  const items = new Map<number, SelectValue>();
  for (const item of outlets.keys()) {
    const name =
      item.kind === 'value' && !item.alias && !item.assigns && item.value.kind === 'column' && item.value.parts.at(-1);
    if (name && name.key === key) items.set(name.start, item);
  }
  const statements = allStatements(script.batches.flatMap((batch) => batch.statements));
  const entities = entitiesIn(script, binding, [...items.values()], stored);
  const reading: Reading = {
    ...source,
    script,
    binding,
    entities,
    outlets,
    uses: [],
    ties: [],
    exposures: [],
    placeOf: (span) => originOf(span) ?? sourceSpanOf(rendering.pieces, span) ?? task.declaration,
    objectNamed(parts, offset) {
      const use = statements.findLast((one) => one.kind === 'command' && one.verb === 'USE' && one.start < offset);
      const database = use?.kind === 'command' ? use.objects[0]?.name.parts[0]?.text : undefined;
      const object = options.lookup(parts, database, true);
      return object.target ? options.lookup(object.target, database, true) : object;
    },
  };

  const add = ({ start, end }: Span, entity: Entity, reference?: Reference): void => {
    const item = items.get(start);
    const passes = item && { entity: entities.ofItem(item), item, outlet: outlets.get(item) as Outlet };
    reading.uses.push({ start, end, reading, entity, reference, origin: originOf({ start, end }), passes });
  };
  const references = new Map(
    binding.references.filter(({ name }) => name.key === key).map((one) => [one.name.start, one]),
  );
  for (const reference of references.values()) add(reference.name, entities.ofReference(reference), reference);
  // Its name is known, though its table may not be.
  for (const [start, { value }] of items)
    if (!references.has(start)) add({ start, end: value.end }, { kind: 'column', home: undefined });
  if (/^[@#]/.test(key)) {
    for (const { span, entity } of passedOver(reading, key, word, stored))
      if (!references.has(span.start)) add(span, entity);
  }
  addTies(reading, key, stored, statements);
  addExposures(reading, key, statements);
  return reading;
}

/** Its first character tells a variable or a temporary table, even in a statement that the parser passes over. */
function passedOver(
  { rendering: { sql }, binding, entities }: Reading,
  key: string,
  word: Word,
  stored: Sought['stored'],
) {
  const callees = new Map<number, SqlObject | undefined>();
  for (const { execute, procedure } of binding.calls.values())
    for (const { parameter } of execute.args) if (parameter) callees.set(parameter.start, procedure);
  const regionAround = regionFinder(sql);
  return word.spansIn(sql).flatMap((span) => {
    if (regionAround(span.start)) return [];
    if (!callees.has(span.start)) return [{ span, entity: entities.named(key, span.start) }];
    const procedure = callees.get(span.start);
    return procedure ? [{ span, entity: stored(procedure.home) }] : [];
  });
}

function addTies(reading: Reading, key: string, stored: Sought['stored'], statements: Statement[]): void {
  const { binding, entities, ties, rendering } = reading;
  for (const [{ start }, flows] of binding.flows) {
    for (const { target, made } of flows)
      if (made?.key === key && target.kind === 'column')
        ties.push([entities.ofColumn(target, start), entities.ofColumn(made, start)]);
  }
  for (const [{ start, parameters }, { object, columns }] of binding.routines) {
    for (const column of columns)
      if (column.key === key) ties.push([stored(object.home), entities.ofColumn(column, start)]);
    if (object.kind === 'procedure' && parameters.some(({ name }) => name.key === key))
      ties.push([stored(object.home), entities.named(key, start)]);
  }
  for (const statement of key.startsWith('@') ? [] : statements) {
    const [one, other] = twinTablesIn(rendering.sql, statement).map((parts) =>
      reading.objectNamed(parts, statement.start),
    );
    if (one && other)
      ties.push([entities.within(other.home, statement.start), entities.within(one.home, statement.start)]);
  }
}

/** Two names of tables that must have the same columns: one becomes the other, switches into it, or is its history. */
function twinTablesIn(sql: string, statement: Statement): string[][] {
  if (statement.kind === 'create table' || statement.kind === 'alter table') {
    const other = statement.history ?? (statement.kind === 'alter table' ? statement.switchTo : undefined);
    return other ? [statement.name, other].map(({ parts }) => parts.map(({ text }) => text)) : [];
  }
  const move =
    statement.kind === 'execute'
      ? renameIn(sql, statement)
      : statement.kind === 'command'
        ? moveIn(statement)
        : undefined;
  return move?.kind === 'object' ? [move.from, move.to] : [];
}

function addExposures(reading: Reading, key: string, statements: Statement[]): void {
  const { binding, outlets, entities, exposures, uses } = reading;
  for (const { star, sources } of binding.stars) {
    const outlet = outlets.get(star);
    if (!outlet || outlet === 'position' || outlet === 'script') continue;
    const columns: Column[] = sources.flatMap((source) => source.columns.filter((column) => column.key === key));
    for (const column of columns) exposures.push({ ...star, entity: entities.ofColumn(column, star.start), outlet });
  }
  const visit = (node: TreeNode): void => {
    for (const name of node.kind === 'unpivot' ? node.names : []) {
      const use = name.key === key && uses.find(({ start }) => start === name.start);
      if (use) exposures.push({ ...name, entity: use.entity, outlet: 'unpivot' });
    }
    eachChild(node, (child) => 'broken' in child || visit(child));
  };
  if (/unpivot/i.test(reading.rendering.sql)) statements.forEach(visit);
}
