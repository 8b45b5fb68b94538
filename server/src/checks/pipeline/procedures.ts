// Procedures that nothing calls, and calls of procedures that nothing defines.
import { append, type Diagnostic, reporter, weaklyMemoized } from '../../base';
import { allUses, type DataObject, type Use, withLookalikes, withSpan } from '../../catalog';
import { failureHandlers, graphOf, type Link, type Reach } from '../../graph';
import { addsRows, byTask, lineageOf } from '../../lineage';
import { type Pipeline, settingFix } from '../../project';
import { isSystemProcedure } from '../../tsql';
import type { Check } from '../check';
import { withTiming } from './timing';

const { codes, diagnostic } = reporter({
  'unknown-procedure': { severity: 'warning' },
  'uncalled-procedure': { severity: 'warning' },
});

export const procedures: Check = {
  codes,
  pipeline: withTiming((pipeline, { awaited, derivesOrder }) => [
    ...(derivesOrder ? unknownProcedures(pipeline, awaited) : []),
    ...(pipeline.lone ? [] : uncalledProcedures(pipeline)),
  ]),
};

/**
 * Only a load whose rows the pipeline goes without: no task fills its table, and a task or another such load reads it.
 * Other procedures may be an application's, and calling them could do harm.
 */
function uncalledProcedures(pipeline: Pipeline): Diagnostic[] {
  const { objects } = lineageOf(pipeline);
  const reads = new Map<DataObject, DataObject[]>();
  const callers = new Map<DataObject, DataObject[]>();
  for (const object of objects) {
    for (const { role, within } of object.mentions) {
      if (within && role === 'read') append(reads, within, object);
      if (within && role === 'call' && within !== object) append(callers, object, within);
    }
  }
  const wanted = new Set(
    objects.filter(({ uses }) => uses.some(({ role }) => role === 'read')).flatMap(withLookalikes),
  );
  const loads = new Map<DataObject, DataObject>();
  for (const table of wanted) {
    if (allUses(table).some(({ verb }) => addsRows(verb))) continue;
    for (const { loads: isLoad, within } of table.mentions) {
      if (!isLoad || !within || loads.has(within)) continue;
      loads.set(within, table);
      for (const source of reads.get(within) ?? []) for (const one of withLookalikes(source)) wanted.add(one);
    }
  }
  for (const [procedure, table] of loads)
    for (const caller of callers.get(procedure) ?? []) if (!loads.has(caller)) loads.set(caller, table);
  return [...loads].flatMap(([procedure, table]) => {
    const { kind, label, mentions } = procedure;
    const definition = mentions.findLast(({ role }) => role === 'create');
    if (kind !== 'procedure' || !definition || callers.has(procedure) || allUses(procedure).some(calls)) return [];
    const message =
      `No task calls ${label}, so nothing here fills ${table.label}, which the pipeline reads. ` +
      `If this pipeline is to load it, add a task with EXEC ${label}.`;
    return [diagnostic('uncalled-procedure', withSpan(pipeline, definition), message)];
  });
}

/** Where the user has given the task a place, or the tables that it loads have, the call is taken to fit it. */
function unknownProcedures(pipeline: Pipeline, awaited: Reach): Diagnostic[] {
  const [{ tasks }, lineage] = [pipeline, lineageOf(pipeline)];
  const unknown = lineage.objects.filter((object) => object.uses.some(calls) && isUndefined(object));
  if (!unknown.length) return [];
  const graph = graphOf(pipeline);
  const linksOf = (task: string) => [...(graph.incoming().get(task) ?? []), ...(graph.outgoing().get(task) ?? [])];
  const isPlaced = weaklyMemoized(({ reasons }: Link) => reasons.some(({ kind }) => kind !== 'data'));
  const loaders = new Set(
    lineage.objects
      .flatMap(({ mentions, uses }) => [
        ...mentions.filter(({ loads, within }) => loads && !within),
        ...uses.filter(({ verb, through }) => through && addsRows(verb)),
      ])
      .map(({ task }) => task),
  );
  const active = graph.setOf(new Set(lineage.objects.flatMap(({ uses }) => uses.map(({ task }) => task))));
  const others = active.without(graph.setOf(failureHandlers(graph).keys()));
  const called = new Map(unknown.flatMap((object) => object.uses.filter(calls).map((use) => [use, object] as const)));
  return [...byTask([...called.keys()])].flatMap(([task, use]) => {
    const links = linksOf(task);
    if (tasks.get(task)?.declared || links.some(isPlaced) || (links.length && loaders.has(task))) return [];
    const beside = awaited.beside(task, others.without(graph.setOf([task])));
    if (beside.isEmpty) return [];
    const { label, onServer } = called.get(use) as DataObject;
    const isWithheld = onServer?.described?.unknown === 'unreadable';
    const message =
      `No file defines ${label}, so its tables are unknown, and ${task} may run at the same time as ${graph.listed(beside)}. ` +
      `${isWithheld ? 'List' : "Run 'sqldag catalog' to read them from the server, list"} them under 'reads' and 'writes', or give the task a place with 'depends_on' or 'flow'.`;
    const fixes = settingFix(pipeline, task, "Add 'reads' and 'writes'", { reads: '[]', writes: '[]' });
    return [diagnostic('unknown-procedure', withSpan(pipeline, use), message, fixes)];
  });
}

function isUndefined(object: DataObject): boolean {
  // One that only the server's own procedures call has no mention.
  const { mentions, parts } = object;
  const isRun = mentions.length ? mentions.some(({ runsProcedure }) => runsProcedure) : !isSystemProcedure(parts);
  return isRun && !withLookalikes(object).some(isDefined);
}

function isDefined({ kind, onServer }: DataObject): boolean {
  return kind !== undefined || (onServer?.described !== undefined && onServer.described.unknown !== 'unreadable');
}

function calls({ role }: Use): boolean {
  return role === 'call';
}
