// What the SQL of a pipeline shows will go wrong in a run, or can't be told.
import { LIMITS } from '../../jinja';
import { codeOnly } from '../../tsql/regions';
import { memoized } from '../collections';
import { diagnostic, replacement } from '../diagnostic';
import type { Diagnostic, Pipeline } from '../model';
import { listed } from '../names';
import type { Reach } from '../reach';
import { awaitedPaths } from '../rules';
import { disabling, settingFix } from '../setting-edit';
import { TaskSet } from '../task-set';
import type { DataObject, Unknown } from './model';
import { overlaps } from './overlaps';
import { inWords, partiesOf } from './parties';

export function dataHazards(pipeline: Pipeline): Diagnostic[] {
  const { objects, unknowns, silentCatches, unfit } = pipeline.lineage;
  // With no data edges, nearly every use would be reported as unordered.
  if (pipeline.diagnostics.some(({ code }) => code === 'too-many-uses') && !pipeline.allow.includes('too-many-uses'))
    return unfit;
  const awaited = awaitedPaths(pipeline);
  return [
    ...overlaps(pipeline, awaited),
    ...objects.filter(({ kind }) => kind).flatMap((object) => sharedModel(pipeline, object)),
    ...usedBeforeCreated(pipeline, awaited),
    ...objects.filter(({ schema }) => !schema && !pipeline.lone).flatMap((object) => droppedDatabase(pipeline, object)),
    ...(pipeline.lone ? [] : [...uncalledProcedures(objects), ...unknowns.map((one) => unknownTables(pipeline, one))]),
    ...silentCatches.map((at) => swallowedError(pipeline, at)),
    ...unfit,
  ];
}

/** Once for each task and creator, since one edge mends them all. */
function usedBeforeCreated({ lineage, diagnostics }: Pipeline, awaited: Reach): Diagnostic[] {
  const { graph } = awaited;
  // The edges that a cycle leaves out would each come back here.
  const hasCycle = diagnostics.some(({ code }) => code === 'data-cycle' || code === 'cycle');
  const interned = TaskSet.interner();
  const toldAbout = memoized((_: TaskSet) => new Set<string>());
  const found: Diagnostic[] = [];
  for (const object of lineage.objects) {
    if (!object.kind) continue;
    const { creators, dependants } = partiesOf(object);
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

/** A procedure that only another such procedure calls is not reported again. */
function uncalledProcedures(objects: DataObject[]): Diagnostic[] {
  const loads = new Map<DataObject, DataObject>();
  for (const object of objects) {
    for (const { role, within } of object.mentions)
      if (role === 'write' && within && !loads.has(within)) loads.set(within, object);
  }
  for (const [procedure, table] of loads) {
    for (const { role, within } of procedure.mentions)
      if (role === 'call' && within && !loads.has(within)) loads.set(within, table);
  }
  return [...loads].flatMap(([procedure, table]) => {
    const { kind, label, mentions } = procedure;
    const definition = mentions.findLast(({ role }) => role === 'create');
    const isCalled = mentions.some(({ role, within }) => role === 'call' && within !== procedure);
    if (kind !== 'procedure' || !definition || isCalled) return [];
    const message = `No task calls ${label}, so it is defined but never loads ${table.label}. Add a task with EXEC ${label}.`;
    return [diagnostic('uncalled-procedure', definition, message)];
  });
}

const UNKNOWN_SQL = {
  dynamic: 'SQL that is put together at run time',
  name: 'a name that depends on the run',
  limit: `past the limit on scanning a template's branches (${LIMITS.branchRenderings} renderings, with the steps and length of one)`,
};

function unknownTables(pipeline: Pipeline, unknown: Unknown): Diagnostic {
  const { cause, through, task } = unknown;
  const message = `${through ? `${through.label} has` : 'This is'} ${UNKNOWN_SQL[cause]}, so its tables are unknown and give no edges. List them under 'reads' and 'writes'.`;
  const fixes = settingFix(pipeline, task, "Add 'reads' and 'writes'", { reads: '[]', writes: '[]' });
  return diagnostic('unknown-tables', unknown, message, fixes);
}

function swallowedError(
  pipeline: Pipeline,
  { file, span, task }: Pipeline['lineage']['silentCatches'][number],
): Diagnostic {
  const text = pipeline.text(file) ?? '';
  const block = text.slice(span.start, span.end);
  const opener = /^begin\s+catch/i.exec(block)?.[0];
  const message =
    "This CATCH doesn't throw the error again, so the task ends as a success after a failure. End it with THROW.";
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
