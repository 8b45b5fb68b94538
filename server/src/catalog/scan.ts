// Scans a task's SQL in every Jinja branch, and places what it finds in the user's files.

import type { FileSpan, Span } from '../base';
import { type MappedSql, pieceAt, type Rendering, sourceSpanOf, type Template } from '../jinja';
import type { Pipeline, Task } from '../project';
import { branchesOf, branchesWith, otherParamValues, ownScriptOf, unknownVariables } from '../render';
import { allStatements, type Definition, type Effect, effectsOf, parsed, UNKNOWN } from '../tsql';
import { definitionsOver } from './definitions';
import { type Effects, isKnown, type Occurrence, type Site } from './sites';
import { Union } from './union';

type Scanned = Effects<FileSpan> & { definitions: Definition[] };
type FoundSite = Site<FileSpan>;

export function scanTask(pipeline: Pipeline, task: Task): Scanned {
  const path = ownScriptOf(task);
  const template = pipeline.template(path);
  if (!template) return merged([], task);
  if (isPlainByAccident(template)) return merged([asWritten(path, template)], task);
  const { renderings, unseen } = branchesOf(pipeline, task);
  const scanned = merged(renderings, task);
  for (const site of scanned.sites) if (!isKnown(site)) site.spelling = spellingOf(pipeline, site);
  addOtherNames(pipeline, task, path, scanned.sites, renderings);
  for (const at of statementsOfMacros(pipeline, renderings)) scanned.dynamic.push({ ...at, conditional: true });
  if (unseen) scanned.dynamic.push({ ...unseen, conditional: true, cause: 'limit' });
  return scanned;
}

/**
 * Adds the names that its params give when they don't have their defaults, those that a tag builds from a variable, and
 * those that stand-ins give. These only add to the names that are unknown, which the real macros may make anything of.
 */
function addOtherNames(pipeline: Pipeline, task: Task, path: string, sites: FoundSite[], first: Rendering[]): void {
  const standIns = first.some((rendering) => rendering.standIns.length > 0);
  if (!standIns && !sites.some((site) => /\{\{|<</.test(textOf(pipeline, site)))) return;
  const variables = sites.some(({ effect }) => effect.parts.at(-1) === UNKNOWN)
    ? unknownVariables(pipeline, path)
    : undefined;
  const others = otherParamValues(pipeline, task, path, first);
  const keyOf = ({ file, span, effect }: FoundSite): string =>
    [file, span.start, effect.kind, effect.database, ...effect.parts].join('\n');
  const seen = new Set(sites.map(keyOf));
  for (const values of others.length || !(variables?.size || standIns) ? others : [undefined]) {
    for (const site of merged(branchesWith(pipeline, task, values, variables, standIns).renderings, task).sites) {
      const key = keyOf(site);
      if (seen.has(key)) continue;
      seen.add(key);
      site.guessed = true;
      if (!isKnown(site)) site.spelling = spellingOf(pipeline, site);
      sites.push(site);
    }
  }
}

/** The tags that start a statement with what one of the team's macros or filters gives, which may name any table. */
function statementsOfMacros(pipeline: Pipeline, renderings: Rendering[]): FileSpan[] {
  const { macros, filters } = pipeline.settings;
  if (!macros.size && !filters.size) return [];
  const isOwn = (name: string): boolean =>
    filters.has(name) ||
    [...macros.values()].some((one) => one.value === undefined && `${name}.`.startsWith(`${one.name}.`));
  const tags = renderings.flatMap((rendering) =>
    parsed(rendering)
      .batches.flatMap(({ statements }) => allStatements(statements))
      .flatMap(({ start }) => (rendering.sql[start] === UNKNOWN && pieceAt(rendering.pieces, start)) || [])
      .filter((piece) =>
        textOf(pipeline, piece)
          .match(/[\p{L}\p{N}_.]+/gu)
          ?.some(isOwn),
      ),
  );
  return [...new Map(tags.map(({ file, span }) => [`${file}:${span.start}`, { file, span }])).values()];
}

function spellingOf(pipeline: Pipeline, site: FoundSite): string {
  return textOf(pipeline, site).replace(/\|\s*ident|[\s[\]"'{}<>.]/g, '');
}

function textOf(pipeline: Pipeline, { file, span }: FileSpan): string {
  return pipeline.template(file)?.text.slice(span.start, span.end) ?? '';
}

/** As with `LIKE '{%'`. Its error is reported elsewhere, and its tables should still count. */
function isPlainByAccident({ problems, text }: Template): boolean {
  return problems.length > 0 && !/[%}]\}/.test(text);
}

function asWritten(file: string, { text, headerEnd }: Template): MappedSql {
  const [span, output] = [
    { start: headerEnd, end: text.length },
    { start: 0, end: text.length - headerEnd },
  ];
  return { sql: text.slice(headerEnd), pieces: [{ file, span, output, verbatim: true }] };
}

/** What only some branches have is conditional. */
function merged(variants: MappedSql[], task: Task): Scanned {
  const sites = new Union<FoundSite>();
  const dynamic = new Union<Scanned['dynamic'][number]>();
  const raises = new Union<Scanned['raises'][number]>();
  const silentCatches = new Union<Scanned['silentCatches'][number]>();
  variants.forEach((variant, index) => {
    const script = effectsOf(parsed(variant));
    const siteOf = new Map<Effect | undefined, FoundSite>();
    const occurrenceOf = (found: { span: Span; body?: Effect; conditional?: boolean }): Occurrence<FileSpan> => {
      const { file, span } = sourceSpanOf(variant.pieces, found.span) ?? task.declaration;
      return { file, span, body: found.body && siteOf.get(found.body), conditional: found.conditional ?? false };
    };
    for (const effect of script.effects) {
      const { file, span, body, conditional } = occurrenceOf(effect);
      siteOf.set(effect, sites.add({ file, span, body, conditional, effect }, index));
    }
    siteOf.forEach((site, effect) => {
      if (effect?.kind === 'create') site.target = siteOf.get(effect.target);
    });
    for (const found of script.dynamic) dynamic.add(occurrenceOf(found), index);
    if (script.unread) dynamic.add({ ...occurrenceOf({ span: script.unread }), cause: 'size' }, index);
    if (!script.raises.length && !script.silentCatches.length) return;
    const lastRaises = new Map<Effect | undefined, number>();
    for (const found of script.raises) {
      raises.add({ ...occurrenceOf(found), avoidable: found.avoidable }, index);
      lastRaises.set(found.body, Math.max(found.span.start, lastRaises.get(found.body) ?? 0));
    }
    for (const found of script.silentCatches) {
      const calls = found.calls.flatMap((call) => siteOf.get(call) ?? []);
      const isLookedAtLater = found.tellsLaterCode && (lastRaises.get(found.body) ?? 0) > found.span.end;
      silentCatches.add({ ...occurrenceOf(found), calls, returnsCode: found.returnsCode, isLookedAtLater }, index);
    }
  });
  const count = variants.length;
  return {
    definitions: definitionsOver(variants, task),
    sites: sites.over(count),
    dynamic: dynamic.over(count),
    raises: raises.over(count),
    silentCatches: silentCatches.over(count),
  };
}
