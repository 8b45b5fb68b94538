// Which column, source or variable a name means.
import { listed } from '../../base';
import { quotedAsNeeded } from '../syntax/quoting';
import type { Identifier, Name } from '../tree';
import type { Binder } from './binder';
import type { RowSource, Scope } from './binding';
import type { Column, SqlObject, Unfollowed, Variable } from './objects';
import { assumedColumn, columnIn, isComputed, unfollowed, valueFrom } from './shapes';

export interface Found {
  column: Column;
  source: RowSource;
  /** The index of the column's part in the name. Those before it name the source, and those after it a property. */
  at: number;
}

/** Those of the spatial types, which read like a column of a table. */
const PROPERTY = /^(lat|long|stsrid|stx|sty|z|m|hasz|hasm)$/;

/** Resolves a column, and reports it if that fails. */
export function bindColumn(binder: Binder, name: Name, scope: Scope | undefined): Column | Unfollowed {
  let width = 0;
  for (let level = scope; level; level = level.parent)
    for (const { columns } of level.sources) width += 1 + columns.length;
  binder.spend(width);
  const found = findColumn(name.parts, scope);
  if (!found) return explainMissing(binder, name, scope);
  if (name.parts.length === 1) checkAmbiguity(binder, found, name.parts[0] as Identifier, scope);
  if (scope?.parent && !scope.sources.includes(found.source))
    binder.outerNames.push({ name: { ...name, kind: 'column' }, source: found.source });
  noteFound(binder, name.parts, found);
  return found.column;
}

export function noteFound(binder: Binder, parts: Identifier[], { column, source, at }: Found): void {
  if (!binder.records) return;
  if (at > 0) binder.refer(parts[at - 1] as Identifier, source, 'read');
  binder.refer(parts[at] as Identifier, column, 'read', source);
}

export function findColumn(parts: Identifier[], scope: Scope | undefined): Found | undefined {
  if (parts.length === 1) return findUnqualified(parts[0] as Identifier, scope);
  for (let at = parts.length - 1; at > 0; at--) {
    const name = parts[at] as Identifier;
    for (let level = scope; level; level = level.parent) {
      for (const source of level.sources) {
        const column = isNamed(source, parts, at) && columnOf(source, name);
        if (column) return { column, source, at };
      }
    }
    if (findSource(parts, at, scope)) return undefined;
  }
  const owner = findUnqualified(parts[0] as Identifier, scope);
  return owner && mayHaveProperty(owner.column, parts[1]?.key ?? '') ? owner : undefined;
}

function mayHaveProperty({ type, doubt }: Column, key: string): boolean {
  if (PROPERTY.test(key)) return true;
  return type ? type.name.includes('.') || /^(geography|geometry)$/.test(type.name) : doubt !== 'assumed';
}

/** The source that the first `count` parts name. */
export function findSource(parts: Identifier[], count: number, scope: Scope | undefined): RowSource | undefined {
  for (let level = scope; level; level = level.parent)
    for (const source of level.sources) if (isNamed(source, parts, count)) return source;
  return undefined;
}

function isNamed(source: RowSource, parts: Identifier[], count: number): boolean {
  if (source.key !== parts[count - 1]?.key) return false;
  if (count === 1) return true;
  const [schema, own] = [parts[count - 2]?.key, source.parts.at(-2)];
  return !schema || !own || schema === own;
}

/** Where a source with unknown columns is in reach, the name is taken for its own only if nothing else could have it. */
function findUnqualified(name: Identifier, scope: Scope | undefined): Found | undefined {
  let open: RowSource | undefined;
  for (let level = scope; level; level = level.parent) {
    let [here, count]: [RowSource | undefined, number] = [undefined, 0];
    for (const source of level.sources) {
      if (source.qualified) continue;
      const column = columnIn(source.columns, name.key);
      if (column) return open ? undefined : { column, source, at: 0 };
      if (source.open) [here, count] = [source, count + 1];
    }
    if (count > 1 && !open) return undefined;
    open ??= here;
  }
  const column = open && columnOf(open, name);
  return open && column && { column, source: open, at: 0 };
}

/** A column that the source has, or may have. */
export function columnOf(source: RowSource, name: Identifier): Column | undefined {
  const column = columnIn(source.columns, name.key);
  if (column || !source.open || name.text === '' || isComputed(name.text)) return column;
  const owner = source.passes.length === 1 ? (source.passes[0] as RowSource) : source;
  const { object, call } = owner;
  if (object && !call) return assumedColumn(name, object.home);
  const input =
    object && call
      ? { ...call, column: assumedColumn(name, object.home) }
      : unfollowed(name, `the columns of ${labelOf(owner)} aren't known`);
  return assumedColumn(name, undefined, valueFrom(name, [input]));
}

export function labelOf({ object, name }: RowSource): string {
  return object?.home.label ?? (name || 'the query');
}

function checkAmbiguity(binder: Binder, found: Found, name: Identifier, scope: Scope | undefined): void {
  let level = scope;
  while (level && !level.sources.includes(found.source)) level = level.parent;
  if (!level || level.sources.length < 2) return;
  const owners = level.sources.filter((source) => {
    const column = !source.qualified && columnIn(source.columns, name.key);
    return column && !column.doubt;
  });
  if (owners.length < 2 || isComputed(name.text)) return;
  const choices = owners.map((source) => `${quotedSource(source)}.${binder.textOf(name)}`);
  const labels = owners.map(labelOf);
  const names = new Set(labels).size < labels.length ? owners.map((source) => source.name) : labels;
  const message = `'${name.text}' is a column of ${listed(names, 'and')}. Write ${listed(choices, 'or')}.`;
  binder.report('ambiguous-column', name, message, owners.every(isCertain), choices);
}

function quotedSource({ name }: RowSource): string {
  return name.startsWith('#') && /^[#\w]+$/.test(name) ? name : quotedAsNeeded(name);
}

function explainMissing(binder: Binder, name: Name, scope: Scope | undefined): Unfollowed {
  const { parts } = name;
  const last = parts.at(-1) as Identifier;
  const sources = sourcesInReach(scope);
  const source = parts.length > 1 ? findSource(parts, parts.length - 1, scope) : undefined;
  if (source) {
    binder.refer(parts.at(-2) as Identifier, source, 'read');
    reportColumn(binder, last, [source]);
  } else if (parts.length === 1) {
    const unqualified = sources.filter(({ qualified }) => !qualified);
    const versions = sources.filter(({ qualified, key }) => qualified && /^(inserted|deleted)$/.test(key));
    const isOpen = unqualified.some(({ open }) => open);
    if (!isOpen && versions[0] && columnIn(versions[0].columns, last.key)) {
      const choices = versions.map((version) => `${version.name}.${binder.textOf(last)}`);
      binder.report('unknown-column', last, `In OUTPUT, write ${listed(choices, 'or')}.`, true, choices);
    } else if (!isOpen) reportColumn(binder, last, unqualified, scope?.aliases);
  } else if (!PROPERTY.test(last.key) || !sources.some(({ open }) => open)) {
    const owner = parts.length > 2 ? findSource(parts, 1, scope) : undefined;
    if (owner) reportColumn(binder, parts[1] as Identifier, [owner]);
    else reportAlias(binder, parts.at(-2) as Identifier, scope);
  }
  return unfollowed(name, `it isn't known which table has ${binder.textOf(name)}`);
}

/** `aliases` are those of the select list, which can't be seen from here. */
export function reportColumn(binder: Binder, name: Identifier, sources: RowSource[], aliases: Column[] = []): void {
  if (sources.some(({ open }) => open) || isNoColumn(binder, name)) return;
  const [only] = sources;
  const certain = sources.every(isCertain);
  const owners = listed([...new Set(sources.map(labelOf))], 'or');
  const message = only
    ? sources.length === 1
      ? `${owners} has no column '${name.text}'.`
      : `There is no column '${name.text}' in ${owners}.`
    : `There is no column '${name.text}', since no table is in reach here.`;
  if (columnIn(aliases, name.key)) {
    const advice = 'An alias of the select list can only be a whole item of ORDER BY. Repeat its expression.';
    binder.report('unknown-column', name, `${message} ${advice}`, certain);
  } else if (/^(true|false)$/.test(name.key)) {
    const bit = name.key === 'true' ? '1' : '0';
    binder.report('unknown-column', name, `${message} T-SQL writes ${name.key} as ${bit}.`, certain, [bit]);
  } else {
    const quotes = binder.sql[name.start] === '"' ? ' If it is a text, put it in single quotes.' : '';
    const names = sources.flatMap(({ columns }) => columns.map((column) => column.name));
    binder.misspelt('unknown-column', name, names, message + quotes, certain);
  }
}

/** Such as `$IDENTITY`, or a string in double quotes. */
function isNoColumn(binder: Binder, { key, start }: Identifier): boolean {
  if (/^(\$|%%|identitycol$|rowguidcol$)/.test(key)) return true;
  return binder.sql[start] === '"' && /QUOTED_IDENTIFIER[\w\s,]{0,200}OFF/i.test(binder.sql);
}

export function reportAlias(binder: Binder, name: Identifier, scope: Scope | undefined): void {
  const sources = sourcesInReach(scope);
  if (sources.some((source) => isComputed(source.name))) return;
  const hider = sources.find(
    ({ object, key }) => key !== name.key && object?.home.parts.at(-1)?.toLowerCase() === name.key,
  );
  if (hider) {
    const message = `${labelOf(hider)} is called '${hider.name}' here.`;
    binder.report('unknown-alias', name, message, true, [quotedSource(hider)]);
    return;
  }
  const namesake = sources.find(({ key }) => key === name.key);
  if (namesake) {
    binder.report('unknown-alias', name, `The table here is ${labelOf(namesake)}, which has another schema.`);
    return;
  }
  const names = sources.map((source) => source.name).filter(Boolean);
  const inReach = names.length ? ` In reach: ${listed([...new Set(names)], 'and')}.` : '';
  binder.misspelt('unknown-alias', name, names, `No table here is called '${name.text}'.${inReach}`, true);
}

function sourcesInReach(scope: Scope | undefined): RowSource[] {
  const sources: RowSource[] = [];
  for (let level = scope; level; level = level.parent) for (const source of level.sources) sources.push(source);
  return sources;
}

const isCertain = ({ certain }: RowSource): boolean => certain;

/** A variable or a table variable, which is reported if it isn't declared. */
export function bindVariable(
  binder: Binder,
  name: Identifier,
  role: 'read' | 'write',
): Variable | SqlObject | undefined {
  const { variables, mayLackDeclarations } = binder.locals;
  const found = variables.get(name.key);
  if (found) binder.refer(name, found, role);
  else if (!mayLackDeclarations && !/^@(@|$)/.test(name.key)) {
    const names = Array.from(variables.values(), (one) => (one.kind === 'variable' ? one.name : one.home.label));
    const message = `${name.text} is not declared before this point. A variable lasts from its DECLARE to the next GO.`;
    binder.misspelt('undeclared-variable', name, names, message, true);
  }
  return found;
}
