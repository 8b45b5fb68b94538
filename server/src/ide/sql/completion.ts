// What can be named at the cursor in SQL.
import { groupBy, type Span } from '../../base';
import {
  type Column,
  type ColumnName,
  type Execute,
  findSource,
  type Identifier,
  type Name,
  type RowSource,
  type Scope,
  type SqlObject,
  type TreeNode,
} from '../../tsql';
import type { Completion, Completions } from '../completion-item';
import { inScript, PLACEHOLDER, touches } from '../cursor';
import type { FileOffset, Snapshot } from '../snapshot';
import { joinConditions } from './joins';
import {
  canQualify,
  columnType,
  inTemplateText,
  isNamed,
  parameterType,
  shown,
  shownType,
  spaced,
  sqlName,
} from './names';
import { type Site, sitesAt } from './site';
import { storedNames } from './stored-names';

export function sqlCompletions(snapshot: Snapshot, at: FileOffset): Completions | undefined {
  const { pipeline } = snapshot;
  const inside = inScript(pipeline, at);
  const template = inside && pipeline.template(inside.file);
  if (!inside || !template) return undefined;
  const sites = sitesAt(snapshot, inside);
  const shift = at.offset - inside.offset;
  const word = sites[0] && { start: sites[0].word.start + shift, end: sites[0].word.end + shift };
  const values = sites.map(valuesAt);
  const stored = values.some(Boolean) ? undefined : storedNames(snapshot, at);
  const span = stored?.span ?? word;
  if (!span) return undefined;
  // What has a schema before it is none of the script's own.
  const own = span.start === word?.start ? sites.flatMap((site, index) => values[index] ?? tablesAt(site)) : [];
  const named = [...own, ...(stored?.items ?? [])].filter(({ label }) => !label.includes(PLACEHOLDER));
  const items = Array.from(groupBy(named, ({ label }) => label).values(), ([item]) => {
    const text = inTemplateText(item.text ?? item.label, template);
    return text === item.label ? item : { ...item, text };
  });
  if (stored) return { ...stored, items, sql: 'object' };
  return items.length ? { span, items, sql: 'name' } : undefined;
}

/** Undefined where no value, column or parameter stands. */
function valuesAt(site: Site): Completion[] | undefined {
  const { path } = site;
  const [node, parent] = [path.at(-1), path.at(-2)];
  if (node?.kind === 'execute') return argumentsAt(site, node);
  if (node && parent?.kind === 'execute' && node.kind !== 'column') return argumentsAt(site, parent) ?? variables(site);
  if (node?.kind === 'variable') return variables(site);
  if (node?.kind === 'column') return columnsAt(site, node);
  const listed = node && columnListAt(site, node);
  const scope = scopeAt(site);
  if (listed) return writable(scope, new Set(listed.filter((name) => !isAt(site, name)).map(({ key }) => key)));
  if (node?.kind === 'unpivot' && node.names.some((name) => isAt(site, name))) return columnsInReach(scope);
  // A key or an index. That of a column's own constraint is where the column is being named.
  const isDefined = node && 'constraints' in node && node.columns.some(({ name }) => isAt(site, name));
  return scope?.isTarget && !isDefined ? columnsInReach(scope) : undefined;
}

function columnsAt(site: Site, name: ColumnName): Completion[] {
  const scope = scopeAt(site);
  const qualifiers = name.parts.findIndex((part) => isAt(site, part));
  if (qualifiers > 0) {
    const source = findSource(name.parts, qualifiers, scope);
    if (!source || (isNamed(source) && !canQualify(source))) return [];
    return source.columns.filter(isNamed).map((column) => columnItem(column, source));
  }
  const aliases = sourcesInReach(scope).filter(canQualify).map(aliasItem);
  if (name.parts.length > 1) return aliases;
  if (scope?.isTarget) return writable(scope, new Set());
  const results = scope?.results?.filter(isNamed).map((column) => columnItem(column)) ?? [];
  return [...conditionsAt(site, name), ...results, ...columnsInReach(scope), ...aliases, ...variables(site)];
}

/** A column has its source's name where it would be ambiguous without, or is an outer query's. */
function columnsInReach(scope: Scope | undefined): Completion[] {
  const near = scope?.sources.filter(({ qualified }) => !qualified) ?? [];
  const alike = groupBy(
    near.flatMap(({ columns }) => columns),
    ({ key }) => key,
  );
  const all = sourcesInReach(scope);
  const isOnly = (column: Column) =>
    all.every(({ columns }) => columns.every((one) => one === column || one.key !== column.key));
  return all.flatMap((source) =>
    source.columns.filter(isNamed).flatMap((column) => {
      const item = columnItem(column, source);
      if (near.includes(source) && alike.get(column.key)?.length === 1) return item;
      if (canQualify(source)) return { ...item, label: `${sqlName(source.name)}.${item.label}` };
      return isOnly(column) ? item : [];
    }),
  );
}

/** The innermost first, without those that an inner one hides. */
function sourcesInReach(scope: Scope | undefined): RowSource[] {
  if (!scope) return [];
  const isHidden = (outer: RowSource): boolean => scope.sources.some(({ key }) => key === outer.key);
  return [...scope.sources, ...sourcesInReach(scope.parent).filter((outer) => !isHidden(outer))];
}

function conditionsAt(site: Site, name: ColumnName): Completion[] {
  if (site.isOperand) return [];
  const join = site.binding.joins.find(({ join }) => join.on?.start === name.start);
  if (join) return joinConditions(join.left, join.right);
  const opensMerge = site.path.some((node) => node.kind === 'merge' && node.on.start === name.start);
  const sources = opensMerge ? (scopeAt(site)?.sources ?? []) : [];
  return joinConditions(sources.slice(0, 1), sources.slice(1));
}

/** The names of the INSERT's or OUTPUT INTO's list that the cursor is in. */
function columnListAt(site: Site, node: TreeNode): Identifier[] | undefined {
  const lists = [
    ...(node.kind === 'insert' ? [node] : []),
    ...(node.kind === 'merge' ? node.clauses.flatMap(({ action }) => (action.kind === 'insert' ? action : [])) : []),
    ...('outputs' in node ? node.outputs : []),
  ];
  return lists.find(({ columns }) => columns?.names.some((name) => isAt(site, name)))?.columns?.names;
}

/** An identity column stays, for IDENTITY_INSERT. */
function writable(scope: Scope | undefined, given: Set<string>): Completion[] {
  const fits = (column: Column): boolean =>
    isNamed(column) && !given.has(column.key) && [undefined, 'default', 'identity'].includes(column.filled);
  return (scope?.isTarget ? scope.sources : []).flatMap((source) =>
    source.columns.filter(fits).map((column) => columnItem(column, source)),
  );
}

/** Undefined unless the cursor is in an argument. */
function argumentsAt(site: Site, execute: Execute): Completion[] | undefined {
  const { binding, rendering, offset, typed } = site;
  const index = execute.args.findIndex((argument) => isAt(site, argument));
  const argument = execute.args[index];
  if (!argument) return undefined;
  const gap = rendering.sql.slice(execute.args[index - 1]?.end ?? execute.procedure?.end, argument.start);
  // The next statement is being begun.
  if (index === 0 && gap.includes('\n') && typed && !typed.startsWith('@')) return [];
  const tables = surroundingsAt(site)?.tables.filter(({ home }) => home.kind === 'variable') ?? [];
  const values = [...variables(site), ...tables.map(tableItem)];
  if (argument.start !== offset) return values;
  const call = [...binding.calls.values()].find((one) => one.execute === execute);
  const given = execute.args.map(({ parameter }, at) =>
    at === index ? undefined : (parameter?.key ?? (at < index ? call?.args[at]?.parameter?.key : undefined)),
  );
  const parameters = (call?.procedure?.parameters ?? [])
    .filter((parameter) => isNamed(parameter) && !given.includes(parameter.key))
    .map((parameter): Completion => {
      const { name } = parameter;
      return {
        label: name,
        kind: 'param',
        detail: parameterType(parameter),
        text: argument.parameter ? name : `${name} = `,
      };
    });
  const mustBeNamed = execute.args.slice(0, index + 1).some(({ parameter }) => parameter);
  return mustBeNamed ? parameters : [...parameters, ...values];
}

/** The script's own tables, where a table is named. */
function tablesAt(site: Site): Completion[] {
  const node = site.path.at(-1);
  const { ctes = [], tables = [] } = surroundingsAt(site) ?? {};
  const isHere = (name: Name | undefined) => name?.parts[0] && isAt(site, name.parts[0]);
  if (node?.kind === 'table' && isHere(node.name)) {
    const named = ctes
      .filter(isNamed)
      .map(({ name }): Completion => ({ label: sqlName(name), kind: 'table', detail: 'CTE' }));
    const holder = site.path.at(-2);
    const mayBeAlias = (holder?.kind === 'update' || holder?.kind === 'delete') && holder.target === node;
    const sources = mayBeAlias ? (scopeAt(site)?.sources ?? []) : [];
    const aliases = sources.filter((source) => canQualify(source) && !source.parts.length && !isAt(site, source.span));
    return [...aliases.map(aliasItem), ...named, ...tables.map(tableItem)];
  }
  if (node && 'outputs' in node && node.outputs.some(({ into }) => isHere(into))) return tables.map(tableItem);
  return tablesNeededBy(node).some(isHere) ? tables.filter(({ home }) => home.kind === 'temporary').map(tableItem) : [];
}

function tablesNeededBy(node: TreeNode | undefined): Name[] {
  if (node?.kind === 'alter table') return [node.name];
  if (node?.kind === 'drop') return node.object === 'table' ? node.names : [];
  return node?.kind === 'command' ? node.objects.filter(({ role }) => role !== 'create').map(({ name }) => name) : [];
}

function variables(site: Site): Completion[] {
  const declared = surroundingsAt(site)?.variables.filter(isNamed) ?? [];
  return declared.map(({ name, type }) => ({ label: name, kind: 'variable', detail: shownType(type) }));
}

function columnItem(column: Column, source?: RowSource): Completion {
  const from = source && shown(source.object?.home.label ?? source.name);
  return { label: sqlName(column.name), kind: 'column', detail: spaced(columnType(column), from && `· ${from}`) };
}

function aliasItem({ name, object }: RowSource): Completion {
  return { label: sqlName(name), kind: 'alias', detail: object && shown(object.home.label) };
}

function tableItem({ home: { kind, label } }: SqlObject): Completion {
  if (kind === 'variable') return { label, kind: 'table', detail: 'table variable' };
  return { label: sqlName(label), kind: 'table', detail: 'temporary table' };
}

function isAt({ offset }: Site, { start, end }: Span): boolean {
  return start <= offset && offset < end;
}

function scopeAt({ binding, offset }: Site): Scope | undefined {
  return binding.scopes.findLast((span) => touches(span, offset + 1))?.scope;
}

function surroundingsAt({ binding, offset }: Site) {
  return binding.surroundings.findLast((span) => touches(span, offset + 1));
}
