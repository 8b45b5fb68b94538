// The edges that tables give between tasks that nothing else orders.
import type { Arms } from '../branches';
import { groupBy } from '../collections';
import { isCrowd } from '../crowds';
import { diagnostic, startOf } from '../diagnostic';
import { describeHops, type Graph } from '../graph';
import { type Diagnostic, type Link, type LinkEnd, MANIFEST, type Pipeline, type Reason } from '../model';
import { listed } from '../names';
import { pathBetween, Reach, strongComponents } from '../reach';
import { failureHandlers } from '../rules';
import { TaskSet } from '../task-set';
import type { DataObject, Use } from './model';
import { byTask, inWords, type Parties, partiesOf } from './parties';

/** It joins two tasks, unless very many write one table and very many read it. */
export interface DataLink extends Link {
  reasons: [Reason];
}

/** The tasks that a use has to wait for. */
interface Need {
  use: Use;
  sources: TaskSet;
}

/** Before those that others imply are dropped. Each takes over a kilobyte until then. */
export const MOST_DATA_EDGES = 500_000;

/** `given` has the written and numbered links. */
export function dataEdges(
  pipeline: Pipeline,
  given: Graph,
  arms: Arms | undefined,
  diagnostics: Diagnostic[],
): DataLink[] {
  const links = candidates(pipeline, given, arms);
  if (links.length <= MOST_DATA_EDGES) return links;
  const message =
    `The tables of this pipeline give more than ${MOST_DATA_EDGES.toLocaleString('en')} data edges, so all are left out. ` +
    "Order its stages with numbers or 'flow', or split it.";
  diagnostics.push(diagnostic('too-many-uses', startOf(MANIFEST), message));
  return [];
}

/** Edges that would close a cycle are all left out, and reported. */
export function withoutCycles(links: DataLink[], given: Graph, diagnostics: Diagnostic[]): DataLink[] {
  const graph = given.with([...given.links, ...links]);
  if (!graph.sorted().cycles.length) return links;
  const componentOf = strongComponents(graph);
  const parts = links.map((link) => splitAtCycle(link, componentOf));
  const cyclic = parts.flatMap(({ inside }) => inside ?? []);
  for (const left of groupBy(cyclic, ({ to }) => componentOf(to.tasks[0] ?? '')).values())
    diagnostics.push(cycleError(left, graph));
  return parts.flatMap(({ outside }) => outside);
}

function candidates({ tasks, settings, lineage }: Pipeline, given: Graph, arms: Arms | undefined): DataLink[] {
  const reach = new Reach(given);
  const handlers = failureHandlers(tasks, given);
  const handlerSet = given.setOf(handlers.keys());
  const takesEdges = ({ use: { task } }: Need): boolean => {
    const rule = tasks.get(task)?.settings.triggerRule;
    // Another upstream task would change what the task's own rule means.
    return !handlers.has(task) && (rule === 'all_success' || rule === settings.defaults.triggerRule);
  };
  const inOtherArms = arms ? given.relatedByKind(arms.placeOf, arms.apart) : () => TaskSet.EMPTY;
  const nameOf = (id: string): string => tasks.get(id)?.name ?? id;
  const links: DataLink[] = [];
  const link = (from: string[], to: string[], { file, span }: Use, text: string): void => {
    links.push({ from: { tasks: from }, to: { tasks: to }, reasons: [{ kind: 'data', text, file, span }] });
  };
  const add = (object: DataObject, needs: Need[], done: string): void => {
    const open = needs.filter(takesEdges).map(({ use, sources }) => ({
      use,
      sources: reach.beside(use.task, sources.without(handlerSet)).without(inOtherArms(use.task)),
    }));
    const crowds = crowdsIn(open);
    for (const need of open) {
      const { use, sources } = need;
      const crowd = crowds?.get(need);
      if (!crowd) {
        for (const from of given.idsIn(sources))
          link([from], [use.task], use, `${inWords(object, use)}, ${done} by ${nameOf(from)}`);
      } else if (crowd[0] === need) {
        const [from, to] = [given.idsIn(sources), crowd.map((one) => one.use.task)];
        link(from, to, use, `each of ${to.length} tasks uses ${object.label}, ${done} by ${listed(from.map(nameOf))}`);
      }
    }
  };
  for (const object of lineage.objects) {
    if (links.length > MOST_DATA_EDGES) break;
    const [first] = object.uses;
    if (object.uses.every(({ task }) => task === first?.task)) continue;
    const parties = partiesOf(object);
    if (parties.readers.size && parties.writers.size) add(object, needsOfRows(object, parties, reach), 'written');
    if (parties.creators.size) add(object, needsOfCreation(parties, reach), 'created');
  }
  return links;
}

function needsOfRows({ uses }: DataObject, { writers, readers }: Parties, reach: Reach): Need[] {
  const ids = [...writers.keys()];
  const hasOneWriter = uses.every(({ role, task }) => role !== 'write' || task === ids[0]);
  const sources = reach.graph.setOf(hasOneWriter ? ids : withoutCleanUps(ids, uses, reach));
  return [...readers.values()].map((use) => ({ use, sources }));
}

/** A task that only empties the table once it has been filled is cleaning up. */
function withoutCleanUps(writers: string[], uses: Use[], reach: Reach): string[] {
  const fillers = byTask(uses, ({ role, verb }) => role === 'write' && verb !== 'truncate');
  const filled = reach.graph.setOf(fillers.keys());
  return writers.filter((id) => fillers.has(id) || !fillers.size || !filled.without(reach.before(id)).isEmpty);
}

function needsOfCreation({ creators, guarded, writers, readers, dependants }: Parties, reach: Reach): Need[] {
  const { graph } = reach;
  const all = graph.setOf(creators.keys());
  const followsOne = (id: string): boolean => !all.within(reach.before(id)).isEmpty;
  const certain = all.without(graph.setOf(guarded));
  const earliest = graph.setOf(certain.isEmpty ? [...guarded].filter((id) => !followsOne(id)) : []);
  const written = graph.setOf(writers.keys());
  const needs = [...dependants.values()].map((use) => {
    const sources = !certain.isEmpty || followsOne(use.task) ? certain : earliest;
    return { use, sources: readers.has(use.task) ? sources.without(written) : sources };
  });
  // A plain CREATE fails if a guarded one got there first.
  for (const [id, use] of creators)
    if (guarded.has(id)) needs.push({ use: { ...use, role: 'need' }, sources: certain });
  return needs;
}

/** For each need that very many others share with it, all of those. */
function crowdsIn(needs: Need[]): Map<Need, Need[]> | undefined {
  if (!isCrowd(Number.MAX_SAFE_INTEGER, needs.length)) return undefined;
  const interned = TaskSet.interner();
  const crowds = new Map<Need, Need[]>();
  for (const [sources, alike] of groupBy(needs, (need) => interned(need.sources)))
    for (const need of isCrowd(sources.size, alike.length) ? alike : []) crowds.set(need, alike);
  return crowds;
}

/** The link's edges that lie in a cycle, and the others. Those that do all lie in the same component. */
function splitAtCycle(
  link: DataLink,
  componentOf: (id: string) => unknown,
): { inside?: DataLink; outside: DataLink[] } {
  const ofSources = new Set(link.from.tasks.map(componentOf));
  const component = link.to.tasks.map(componentOf).find((one) => ofSources.has(one));
  if (component === undefined) return { outside: [link] };
  const part = ({ tasks }: LinkEnd, isInside: boolean): LinkEnd => ({
    tasks: tasks.filter((id) => (componentOf(id) === component) === isInside),
  });
  const outside = [
    { ...link, to: part(link.to, false) },
    { ...link, from: part(link.from, false), to: part(link.to, true) },
  ];
  return {
    inside: { ...link, from: part(link.from, true), to: part(link.to, true) },
    outside: outside.filter(({ from, to }) => from.tasks.length && to.tasks.length),
  };
}

function cycleError(left: [DataLink, ...DataLink[]], graph: Graph): Diagnostic {
  const [link] = left;
  const [from = '', to = ''] = [link.from.tasks[0], link.to.tasks[0]];
  const hops = [{ from, to, link }, ...(pathBetween(graph.outgoing(), [to], [from]) ?? [])];
  const distinct = new Map(left.map((one) => [`${one.from.tasks} ${one.to.tasks}`, one]));
  const pairs = [...distinct.values()].reduce((sum, one) => sum + one.from.tasks.length * one.to.tasks.length, 0);
  const message =
    `The tables of these tasks make a cycle, so ${pairs === 1 ? 'one data edge is' : `${pairs} data edges are`} left out. ` +
    `Say which task runs first, with 'depends_on' or 'flow':${describeHops(hops)}`;
  return diagnostic('data-cycle', { ...link.reasons[0], task: to }, message);
}
