// The last word on a rename: its edits are made in memory, and each script must then bind as it did before.
import { loadPipeline } from '../../analysis';
import { groupBy, lastIndexAtOrBefore, memoized, type TextEdit } from '../../base';
import type { Pipeline } from '../../project';
import { type Binding, bind, type Lookup, parse, type Reference } from '../../tsql';
import type { Doubt } from './doubts/doubt';
import { type Edits, edited, type SqlEdit } from './edits';
import type { Reading } from './reading';
import type { Found, Search } from './search';
import { wordFinder } from './words';

export function changedMeaning(
  search: Search,
  found: Found,
  { inSql, inFiles }: Edits,
  name: string,
): Doubt | undefined {
  const after = withEdits(search.pipeline, inFiles);
  const renderingsAfter = memoized((task: Reading['task']) => search.scriptsOf(task).render(after));
  const fresh = wordFinder(name);
  // As when two sqlcmd runners stop being copies of each other.
  const idsOf = ({ tasks }: Pipeline): string => [...tasks.keys()].join();
  if (inFiles[0] && idsOf(after) !== idsOf(search.pipeline))
    return { at: inFiles[0], why: 'would change which tasks the pipeline has' };
  for (const [reading, edits] of inSql) {
    const { sql } = reading.rendering;
    const hasEither = search.word.isIn(sql) || fresh.isIn(sql);
    if (!hasEither && !reading.binding.stars.length) continue;
    const expected = edited(sql, edits);
    const offsetBefore = unedited(edits);
    const doubt = (offset: number, why: string): Doubt => {
      const edit = edits.find(({ start }) => start === offset);
      return { at: reading.placeOf(edit ?? { start: offset, end: offset }), why };
    };
    const rendered = hasEither ? (renderingsAfter(reading.task)[reading.index]?.sql ?? '') : expected;
    if (rendered !== expected) {
      const offset = offsetBefore(firstDifference(rendered, expected));
      return doubt(
        offset,
        `would give ${reading.task.id} other SQL than it should. Its Jinja or YAML reads the old name or the new one as more than text`,
      );
    }
    const script = parse(expected);
    const lookup = renamedIn(reading.options.lookup, search, found, name);
    const binding = bind(script, { ...reading.options, lookup, records: true });
    const error = script.errors.length > reading.script.errors.length ? script.errors[0] : undefined;
    if (error) return doubt(offsetBefore(error.start), `would have a syntax error: ${error.message}`);
    const taken =
      takenAt(reading, found, name.toLowerCase(), search.key) ??
      firstNew(twinsIn(reading.binding, name), twinsIn(binding, name, offsetBefore))?.at;
    if (taken !== undefined) return doubt(taken, `has '${name}' already`);
    const [before, now] = [meaningsIn(reading.binding), meaningsIn(binding, offsetBefore)];
    const changed =
      firstNew(before, now) ??
      firstNew(
        now,
        before.filter(({ isFinding }) => !isFinding),
      );
    if (changed)
      return doubt(
        changed.at,
        changed.isFinding ? `would get a problem: ${changed.text}` : `would mean something else by '${changed.text}'`,
      );
  }
  return undefined;
}

/** Something that a binding says of an offset, which is that before the edits. */
interface Fact {
  at: number;
  key: string;
  text: string;
  isFinding?: boolean;
}

function meaningsIn({ references, findings }: Binding, before = (offset: number) => offset): Fact[] {
  const meaningOf = ({ target, source }: Reference): unknown[] => {
    if (target.kind === 'variable' || target.kind === 'source') return [target.kind, before(target.span.start)];
    if (target.kind === 'parameter') return [target.of.home.id, target.of.parameters?.indexOf(target.parameter)];
    if (target.kind !== 'column') return [target.home.kind, target.kind];
    const made = target.value && before(target.value.span.start);
    return [
      source && before(source.span.start),
      source?.columns.indexOf(target),
      made,
      target.home?.kind === 'stored' && target.home.id,
    ];
  };
  const fact = (start: number, parts: unknown[], text: string): Fact => ({
    at: before(start),
    key: [before(start), ...parts].join(),
    text,
  });
  return [
    ...findings.map(({ span, code, message }) => ({ ...fact(span.start, [code], message), isFinding: true })),
    ...references
      .filter(({ role }) => role !== 'declaration')
      .map((one) => fact(one.name.start, meaningOf(one), one.name.text)),
  ];
}

/** The lists that have a name twice, which the binder lets pass. */
function twinsIn(
  { scopes, surroundings, references, flows }: Binding,
  name: string,
  before = (offset: number) => offset,
): Fact[] {
  const key = name.toLowerCase();
  const lists: [number, { key: string }[]][] = [];
  for (const { start, scope } of scopes) {
    lists.push([start, scope.sources], [start, scope.results ?? []]);
    for (const { columns } of scope.sources) lists.push([start, columns]);
  }
  for (const { start, ctes } of surroundings) lists.push([start, ctes]);
  for (const { name: written, target } of references)
    if (target.kind === 'source') lists.push([written.start, target.columns]);
  for (const [{ start }, own] of flows) lists.push([start, own.flatMap(({ target, made }) => (made ? target : []))]);
  return lists
    .filter(([, list]) => list.filter((one) => one.key === key).length > 1)
    .map(([start]) => ({ at: before(start), key: `${before(start)}`, text: name }));
}

/** Where the new name is that of another column of the same table, or of another variable or temporary table. */
function takenAt({ binding, entities }: Reading, found: Found, key: string, oldKey: string): number | undefined {
  const isRival = (reference: Reference): boolean => {
    const { name, target, source } = reference;
    if (
      target.kind === 'column' &&
      source?.columns.some(
        (column) => column.key === key && column.home && found.entities.has(entities.within(column.home, name.start)),
      )
    )
      return found.entities.has(entities.ofReference(reference));
    return (
      name.key === key &&
      (target.kind === 'column' ? target.home !== undefined : target.kind !== 'source') &&
      found.entities.has(entities.ofReference(reference))
    );
  };
  return key === oldKey ? undefined : binding.references.find(isRival)?.name.start;
}

function firstNew(known: Fact[], facts: Fact[]): Fact | undefined {
  const keys = new Set(known.map(({ key }) => key));
  return facts.find(({ key }) => !keys.has(key));
}

/** The objects as they will be once the server has the new name too. */
function renamedIn(lookup: Lookup, search: Search, { entities }: Found, name: string): Lookup {
  const renamed = <One extends { name: string; key: string }>(one: One): One =>
    one.key === search.key ? { ...one, name, key: name.toLowerCase() } : one;
  const copyOf = memoized((object: ReturnType<Lookup>) =>
    object.home.kind === 'stored' && entities.has(search.stored(object.home))
      ? { ...object, columns: object.columns.map(renamed), parameters: object.parameters?.map(renamed) }
      : object,
  );
  return (...args) => copyOf(lookup(...args));
}

/** From an offset after the edits to that before them. All of an edit's text goes to its start. */
function unedited(edits: SqlEdit[]): (offset: number) => number {
  let growth = 0;
  const moved = edits.map((edit) => {
    const start = edit.start + growth;
    growth += edit.text.length - (edit.end - edit.start);
    return { edit, start, end: start + edit.text.length };
  });
  return (offset) => {
    const last = moved[lastIndexAtOrBefore(moved, offset, ({ start }) => start)];
    if (!last) return offset;
    return offset < last.end ? last.edit.start : last.edit.end + offset - last.end;
  };
}

function firstDifference(one: string, other: string): number {
  let at = 0;
  while (at < one.length && one[at] === other[at]) at++;
  return at;
}

function withEdits(pipeline: Pipeline, edits: TextEdit[]): Pipeline {
  const { files } = pipeline;
  const byFile = groupBy(edits, ({ file }) => file);
  const read = (file: string): string | undefined => {
    const own = byFile.get(file)?.map(({ span, text }) => ({ ...span, text }));
    const text = pipeline.text(file);
    return own && text !== undefined
      ? edited(
          text,
          own.sort((a, b) => a.start - b.start),
        )
      : text;
  };
  return loadPipeline({ list: (folder) => files.list(folder), read }, files.options);
}
