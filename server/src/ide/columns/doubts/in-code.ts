// Each time that the word stands outside strings and comments, it must be known whether it is the one to rename.
import type { Span } from '../../../base';
import {
  type Identifier,
  isStatement,
  pathAt,
  quotedAsNeeded,
  type RowSource,
  regionFinder,
  type TreeNode,
  UNKNOWN,
} from '../../../tsql';
import type { Use } from '../reading';
import { tableNames } from '../strings';
import { holds } from '../words';
import { type Doubt, type Subject, scopeAt } from './doubt';

const IN_XQUERY = /\bsql:(column|variable)\s*\([^)]*$/;
const BEFORE_OTHER_NAME = /\b(constraint|index|statistics)\s+["[]?$/i;

export function inCode(subject: Subject): Doubt[] {
  const { search, found, reading } = subject;
  const { sql } = reading.rendering;
  const spans = search.word.spansIn(sql);
  const regionAround = regionFinder(spans.length ? sql : '');
  const tables = spans.length ? tableNames(search, found) : [];
  const useAt = new Map(reading.uses.flatMap((use) => [use.start, use.start + 1].map((start) => [start, use])));
  const ours = reading.uses.filter(({ entity }) => found.entities.has(entity));
  const hasTable = [...found.entities].some(({ home }) => home);
  const isAbout = (span: Span): boolean =>
    ours.some((use) => holds(span, use)) || tables.some((name) => name.isIn(sql.slice(span.start, span.end)));

  return spans.flatMap((span): Doubt[] => {
    const region = regionAround(span.start);
    const isWholeName =
      region && /bracket|quoted/.test(region.kind) && region.end - region.start === span.end - span.start + 2;
    const refusal = (why: string | undefined) => (why ? [{ at: reading.placeOf(span), why }] : []);
    const { unread, batches, errors } = reading.script;
    const isInOurBatch = (): boolean => batches.some((batch) => holds(batch, span) && isAbout(batch));
    const before = sql.slice(Math.max(0, span.start - 200), span.start);
    if (region?.kind === 'string' && IN_XQUERY.test(before) && isInOurBatch())
      return refusal('may have it in XQuery, where it would have to be changed by hand');
    if (region && !isWholeName) return [];
    if ([unread, reading.binding.unbound].some((rest) => rest && rest.start <= span.start))
      return refusal('has it past the point where the script is too large to read');
    const path = pathAt(reading.script, span.start + 1).filter((node) => holds(node, span));
    const statement = path.findLast(isStatement);
    const use = useAt.get(span.start);
    // A value of the run makes the parser pass over that value, and not over the names around it.
    const isSound = () => statement?.hasUnknown && use?.reference && !errors.some((error) => holds(statement, error));
    if (!statement || (statement.broken && !isSound()))
      return isInOurBatch()
        ? refusal("has it in a statement that can't be read. Fix any syntax error there first")
        : [];
    const node = path.at(-1);
    const why = node?.kind === 'column' ? ofColumnName(subject, span, path, use) : use && ofOtherUse(subject, use);
    if (why || use?.reference || /^[@#]/.test(search.key)) return refusal(why);

    const trigger = path[0]?.kind === 'create routine' ? path[0].trigger?.table : undefined;
    if (!hasTable || !(isAbout(statement) || (trigger && isAbout(trigger)))) return [];
    const isMissing =
      reading.binding.findings.some((one) => one.code === 'unknown-column' && holds(one.span, span)) ||
      (statement.kind === 'alter table' &&
        [...statement.dropped, statement.altered?.name].some((one) => one && holds(one, span)));
    if (isMissing) return refusal('names such a column where no table is known to have it. Fix that first');
    const isRead =
      node?.kind === 'keyword' ||
      BEFORE_OTHER_NAME.test(before) ||
      identifiersIn(statement).some((name) => holds(name, span));
    return refusal(isRead ? undefined : "has it in a clause that SQL DAG doesn't read");
  });
}

function ofColumnName(subject: Subject, span: Span, path: TreeNode[], use: Use | undefined): string | undefined {
  const { search, found, isOurs, mayBeOurs } = subject;
  const name = path.at(-1) as TreeNode & { kind: 'column' };
  const source = use?.reference?.source;
  if (use?.reference && !source) return ofOtherUse(subject, use);
  const isQualified = name.parts.length > 1 && !holds(name.parts[0] as Identifier, span);
  if (!source && !holds(name.parts.at(-1) as Identifier, span)) return undefined;
  const candidates = source && isQualified ? [source] : sourcesFor(subject, name.parts, path);
  const own = candidates.find((one) => isOurs(one, span.start));
  const other = candidates.find((one) => !isOurs(one, span.start));
  if (own && other && !isQualified && (!source || candidates.includes(source))) {
    const cause = other.open ? `the columns of ${labelOf(other)} aren't known` : `${labelOf(other)} has it too`;
    const example = `${/^[#@]/.test(own.name) ? own.name : quotedAsNeeded(own.name)}.${quotedAsNeeded(search.name)}`;
    return `doesn't say whose column it is, and ${cause}. Write its table's alias first, as in ${example}`;
  }
  if (use && source && found.entities.has(use.entity)) return undefined;
  const isAssumed = !source || (use?.reference?.target.kind === 'column' && use.reference.target.doubt === 'assumed');
  const like = isAssumed ? candidates.find((one) => mayBeOurs(one, span.start) || isOurs(one, span.start)) : undefined;
  return like && sameTable(like);
}

/** In a list of columns, or the name of a temporary table. */
function ofOtherUse({ found, mayBeOurs, reading }: Subject, { entity, reference, start }: Use): string | undefined {
  if (found.entities.has(entity)) return undefined;
  if (reference?.source) return mayBeOurs(reference.source, start) ? sameTable(reference.source) : undefined;
  const isMade = reading.uses.some((use) => use.entity === entity && use.reference?.role === 'declaration');
  const isSought = [...found.entities].some(({ kind }) => kind === 'table');
  return isSought && entity.kind === 'table' && !isMade
    ? "uses a table of this name that it doesn't make, which may be this one"
    : undefined;
}

function sameTable(source: RowSource): string {
  return `may use it through ${labelOf(source)}, which could be the same table`;
}

/** Those that could have a column of this name: up to the first scope that is known to have it. */
function sourcesFor({ search, reading }: Subject, parts: Identifier[], path: TreeNode[]): RowSource[] {
  const name = path.at(-1) as TreeNode;
  const qualifier = parts.at(-2)?.key;
  // The arguments of a table function don't see its columns.
  const holder = path.findLast(({ kind }) => kind === 'function' || kind === 'select');
  const sources: RowSource[] = [];
  for (let scope = scopeAt(reading, name); scope; scope = scope.parent) {
    const hasIt = ({ columns }: RowSource): boolean => columns.some(({ key }) => key === search.key);
    const here = scope.sources.filter((one) =>
      qualifier ? one.key === qualifier || one.key === UNKNOWN : !one.qualified,
    );
    sources.push(
      ...here.filter((one) => (one.open || hasIt(one)) && !(holder?.kind === 'function' && holds(holder, one.span))),
    );
    if (qualifier ? here.length : here.some(hasIt)) break;
  }
  return sources;
}

function labelOf({ object, name }: RowSource): string {
  return (object?.home.parts.filter(Boolean).join('.') ?? name).replaceAll(UNKNOWN, '…');
}

/** The names that a statement's own tree has, of whatever kind. */
function identifiersIn(node: object, found: Identifier[] = []): Identifier[] {
  if ('key' in node && 'start' in node) found.push(node as Identifier);
  else
    for (const part of Object.values(node))
      if (part && typeof part === 'object' && !('broken' in part)) identifiersIn(part, found);
  return found;
}
