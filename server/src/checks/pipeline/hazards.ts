// What the SQL of a pipeline shows will go wrong in a run, or can't be told.

import { type Diagnostic, diagnostic, groupBy, listed, memoized, replacement } from '../../base';
import type { DataObject, Lineage, Unknown } from '../../catalog';
import { awaitedPaths, type Reach, TaskSet } from '../../graph';
import { LIMITS } from '../../jinja';
import { inWords, rolesOf } from '../../lineage';
import { disabling, type Pipeline, settingFix } from '../../project';
import { codeOnly } from '../../tsql';
import { missingEdges, missingEdgeWarnings } from './missing-edges';
import { concurrency, overlaps } from './overlaps';
import { uncalledProcedures, unknownProcedures } from './procedures';

export function dataHazards(pipeline: Pipeline): Diagnostic[] {
  const { objects, unknowns, silentCatches, unfit } = pipeline.lineage;
  // With no data edges, nearly every use would be reported as unordered.
  if (pipeline.diagnostics.some(({ code }) => code === 'too-many-uses') && !pipeline.allow.includes('too-many-uses'))
    return unfit;
  const awaited = awaitedPaths(pipeline);
  const concurrent = concurrency(pipeline, awaited);
  // The edges that a cycle leaves out would each be reported again.
  const hasCycle = pipeline.diagnostics.some(({ code }) => code === 'data-cycle' || code === 'cycle');
  const derivesOrder = pipeline.settings.dataEdges && !pipeline.lone && !hasCycle;
  const missing = derivesOrder ? missingEdges(pipeline, awaited, concurrent) : [];
  return [
    ...missingEdgeWarnings(pipeline, awaited, missing),
    ...overlaps(pipeline, awaited, concurrent, missing),
    ...(derivesOrder ? unknownProcedures(pipeline, awaited) : []),
    ...objects.filter(({ kind }) => kind).flatMap((object) => sharedModel(pipeline, object)),
    ...usedBeforeCreated(pipeline, awaited, hasCycle),
    ...objects.filter(({ schema }) => !schema && !pipeline.lone).flatMap((object) => droppedDatabase(pipeline, object)),
    ...(pipeline.lone ? [] : [...uncalledProcedures(pipeline), ...unknowns.map((one) => unknownTables(pipeline, one))]),
    ...[...groupBy(silentCatches, ({ file }) => file).values()].flatMap((inFile) => swallowedErrors(pipeline, inFile)),
    ...unfit,
  ];
}

/** Once for each task and creator, since one edge mends them all. */
function usedBeforeCreated({ lineage }: Pipeline, awaited: Reach, hasCycle: boolean): Diagnostic[] {
  const { graph } = awaited;
  const interned = TaskSet.interner();
  const toldAbout = memoized((_: TaskSet) => new Set<string>());
  const found: Diagnostic[] = [];
  for (const object of lineage.objects) {
    if (!object.kind) continue;
    const { creators, dependants } = rolesOf(object);
    const makers = interned(graph.setOf(creators.keys()));
    for (const [task, use] of dependants) {
      if (use.conditional || !makers.within(awaited.before(task)).isEmpty || toldAbout(makers).has(task)) continue;
      const isLater = awaited.after(task, makers).equals(makers);
      if (!isLater && hasCycle) continue;
      const order = isLater ? 'runs later' : "isn't ordered before it";
      const message = `${task} ${inWords(object, use)}, but ${graph.listed(makers)}, which creates it, ${order}. A first run fails here.`;
      found.push(diagnostic('used-before-created', use, message));
      toldAbout(makers).add(task);
    }
  }
  return found;
}

/** Ordering them is no cure: the later one would replace the other's table. */
function sharedModel({ tasks }: Pipeline, { label, uses }: DataObject): Diagnostic[] {
  const models = uses.filter(({ role, task }) => role === 'create' && tasks.get(task)?.model);
  const message = `${listed(models.map(({ task }) => task))} would each be stored as ${label}. Rename one, or give it another 'schema'.`;
  return models.slice(1).map((use) => diagnostic('duplicate-model', use, message));
}

function droppedDatabase(pipeline: Pipeline, object: DataObject): Diagnostic[] {
  return object.uses
    .filter(({ verb }) => verb === 'drop')
    .map((use) => {
      const message = `Every run would drop the database ${object.label}. Keep this script out of the pipeline, with 'enabled: false'.`;
      return diagnostic('drop-database', use, message, disabling(pipeline, use.task));
    });
}

const UNKNOWN_SQL = {
  dynamic: 'SQL that is put together at run time',
  name: 'a name that depends on the run',
  limit: `past the limit on scanning a template's branches (${LIMITS.branchRenderings} renderings, with the steps and length of one)`,
};

function unknownTables(pipeline: Pipeline, unknown: Unknown): Diagnostic {
  const { cause, through, task } = unknown;
  const message = `${through ? `${through.label} has` : 'This is'} ${UNKNOWN_SQL[cause]}, so its tables are unknown and ${cause === 'name' ? 'its edges are only guessed' : 'give no edges'}. List them under 'reads' and 'writes'.`;
  const fixes = settingFix(pipeline, task, "Add 'reads' and 'writes'", { reads: '[]', writes: '[]' });
  return diagnostic('unknown-tables', unknown, message, fixes);
}

/** A file with more than this many handles its errors so by design, and is told once. */
const MOST_CATCHES = 3;

function swallowedErrors(pipeline: Pipeline, inFile: Lineage['silentCatches']): Diagnostic[] {
  const places = new Set(inFile.map(({ span }) => span.start));
  const [first] = places;
  if (places.size <= MOST_CATCHES) return inFile.map((at) => swallowedError(pipeline, at));
  const more = ` This file has ${places.size - 1} more like it.`;
  return inFile.filter(({ span }) => span.start === first).map((at) => swallowedError(pipeline, at, more));
}

function swallowedError(
  pipeline: Pipeline,
  { file, span, task }: Lineage['silentCatches'][number],
  more = '',
): Diagnostic {
  const text = pipeline.text(file) ?? '';
  const block = text.slice(span.start, span.end);
  const opener = /^begin\s+catch/i.exec(block)?.[0];
  const message = `This CATCH doesn't throw the error again, so the task ends as a success after a failure. End it with THROW.${more}`;
  const closer = /(\r?\n[ \t]*)?end\s+catch$/i.exec(block.slice(-200));
  if (!opener || !closer) return diagnostic('swallowed-error', { file, span, task }, message);
  const start = span.end - closer[0].length;
  // Without a semicolon before it, THROW would be read as a name, as in ROLLBACK TRANSACTION THROW.
  const rethrow = `${/(;|\bcatch)\s*$/i.test(codeOnly(text.slice(span.start, start))) ? '' : ';'}THROW;`;
  const fix = replacement(
    'Add THROW',
    { file, span: { start, end: start } },
    closer[1] ? `${closer[1]}    ${rethrow}` : ` ${rethrow} `,
  );
  return diagnostic(
    'swallowed-error',
    { file, task, span: { start: span.start, end: span.start + opener.length } },
    message,
    [fix],
  );
}
