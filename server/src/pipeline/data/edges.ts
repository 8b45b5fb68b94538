// The edges that tables give between tasks that nothing else orders.
import type { Apart } from '../branches';
import { diagnostic } from '../diagnostic';
import { describeHops, linksAt } from '../graph';
import type { Diagnostic, Link, Pipeline, Reason } from '../model';
import { pathBetween, reachability, strongComponents } from '../reach';
import { failureHandlers } from '../rules';
import type { DataObject, Use } from './model';
import { byTask, inWords, partiesOf } from './parties';

export interface DataEdge {
  from: string;
  to: string;
  reason: Reason;
}

/** `given` are the written and numbered links. Edges that would close a cycle are all left out, and reported. */
export function dataEdges(
  pipeline: Pipeline,
  given: Link[],
  apart: Apart | undefined,
  diagnostics: Diagnostic[],
): DataEdge[] {
  const ids = [...pipeline.tasks.keys()];
  const edges = candidates(pipeline, given).filter(({ from, to }) => !apart?.(from, to));
  if (!edges.length) return edges;
  const links = new Map(edges.map((edge) => [edge, linkOf(edge)]));
  const all = [...given, ...links.values()];
  const componentOf = strongComponents(ids, all);
  const cyclic = new Map<unknown, DataEdge[]>();
  for (const edge of edges) {
    const component = componentOf(edge.from);
    if (component === componentOf(edge.to) && !cyclic.get(component)?.push(edge)) cyclic.set(component, [edge]);
  }
  const outgoing = linksAt(cyclic.size ? all : [], 'from');
  for (const left of cyclic.values()) diagnostics.push(cycleError(left, outgoing));
  return edges.filter(({ from, to }) => componentOf(from) !== componentOf(to));
}

function candidates({ tasks, settings, lineage }: Pipeline, given: Link[]): DataEdge[] {
  const precedes = reachability([...tasks.keys()], given);
  const handlers = failureHandlers(tasks, given);
  // Another upstream task would change what the task's own rule means.
  const takesEdges = (id: string): boolean =>
    !handlers.has(id) &&
    [settings.defaults.triggerRule, 'all_success'].includes(tasks.get(id)?.settings.triggerRule ?? '');
  const edges: DataEdge[] = [];
  const add = (object: DataObject, from: string, use: Use, done: string): void => {
    const { task: to, file, span } = use;
    if (handlers.has(from) || !takesEdges(to) || precedes(from, to) || precedes(to, from)) return;
    const text = `${inWords(object, use)}, ${done} by ${tasks.get(from)?.name}`;
    edges.push({ from, to, reason: { kind: 'data', text, file, span } });
  };
  for (const object of lineage.objects) {
    const { creators, guarded, writers, readers, dependants } = partiesOf(object);
    const fillers = [...byTask(object.uses.filter(({ role, verb }) => role === 'write' && verb !== 'truncate')).keys()];
    // A task that only empties the table once it has been filled is cleaning up.
    const isCleanUp = (id: string): boolean =>
      !fillers.includes(id) && fillers.length > 0 && fillers.every((one) => precedes(one, id));
    const sources = readers.size ? [...writers.keys()].filter((id) => !isCleanUp(id)) : [];
    for (const use of readers.values()) for (const from of sources) add(object, from, use, 'written');
    const all = [...creators.keys()];
    const certain = all.filter((id) => !guarded.has(id));
    const earliest = [...guarded].filter((id) => !all.some((other) => precedes(other, id)));
    for (const use of dependants.values()) {
      const isMet = certain.length > 0 || all.some((id) => precedes(id, use.task));
      for (const from of isMet ? certain : earliest) {
        if (!readers.has(use.task) || !writers.has(from)) add(object, from, use, 'created');
      }
    }
    // A plain CREATE fails if a guarded one got there first.
    for (const [id, use] of creators)
      for (const from of guarded.has(id) ? certain : []) add(object, from, { ...use, role: 'need' }, 'created');
  }
  return edges;
}

function linkOf({ from, to, reason }: DataEdge): Link {
  return { from: { tasks: [from] }, to: { tasks: [to] }, reasons: [reason] };
}

function cycleError(left: DataEdge[], outgoing: Map<string, Link[]>): Diagnostic {
  const [first] = left as [DataEdge];
  const hops = [{ ...first, link: linkOf(first) }, ...(pathBetween(outgoing, [first.to], [first.from]) ?? [])];
  const pairs = new Set(left.map(({ from, to }) => `${from} ${to}`)).size;
  const message =
    `The tables of these tasks make a cycle, so ${pairs === 1 ? 'one data edge is' : `${pairs} data edges are`} left out. ` +
    `Say which task runs first, with 'depends_on' or 'flow':${describeHops(hops)}`;
  return diagnostic('data-cycle', { ...first.reason, task: first.to }, message);
}
