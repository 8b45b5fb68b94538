// The edges that tables give between tasks that nothing else orders.

import { type Diagnostic, diagnostic, groupBy, listed, memoized, startOf } from '../../base';
import { spanOf, type Use } from '../../catalog';
import { MANIFEST } from '../../config';
import { inWords, lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';
import type { Arms } from '../branches';
import { needsBundling } from '../edges/bundles';
import type { Graph } from '../graph';
import { describeHops, type Link, type LinkEnd, type Reason } from '../link';
import { pathBetween, Reach, strongComponents } from '../reach';
import { TaskSet } from '../task-set';
import { type EdgeFilter, type EdgeFilters, edgeFilters } from './filters';
import { keyNeeds } from './foreign-keys';
import { guessedNeeds, type Need, type Needs, sharedNeeds, sureNeeds } from './needs';

/** It joins two tasks, unless very many write one table and very many read it. */
export interface DataLink extends Link {
  reasons: [Reason];
}

/** Before those that others imply are dropped. Each takes over a kilobyte until then. */
export const MOST_DATA_EDGES = 500_000;

/** From the surest edges to the least sure. */
const ROUNDS: [Needs, keyof EdgeFilters][] = [
  [sureNeeds, 'plain'],
  [sureNeeds, 'ruled'],
  [sharedNeeds, 'harmless'],
  [guessedNeeds('itself'), 'safe'],
  [guessedNeeds('same name'), 'safe'],
  [guessedNeeds('any name'), 'safe'],
  [keyNeeds, 'safe'],
];

/**
 * `given` has the written and numbered links. Edges are added in rounds, each only between tasks that are still
 * unordered. A cycle is an error in the first round; in a later one its edges yield.
 */
export function dataEdges(
  pipeline: Pipeline,
  given: Graph,
  arms: Arms | undefined,
  diagnostics: Diagnostic[],
): DataLink[] {
  const hasRules = [...pipeline.tasks.values()].some(({ settings }) => settings.triggerRule !== 'all_success');
  const filtersOf = memoized((graph: Graph) => edgeFilters(pipeline, graph, arms));
  let found: DataLink[] = [];
  let reach = new Reach(given);
  let cycleOf: Kept['cycleOf'];
  for (const [needs, kind] of ROUNDS) {
    if (kind === 'ruled' && !hasRules) continue;
    const filter: EdgeFilter = (task, sources) => filtersOf(reach.graph)[kind](task, sources);
    // What a reported cycle left out stays out.
    const links = linksFor(pipeline, needs(lineageOf(pipeline), reach), reach, filter).flatMap((link) =>
      cycleOf ? splitAtCycle(link, cycleOf).outside : link,
    );
    if (!links.length) continue;
    if (found.length + links.length > MOST_DATA_EDGES) {
      diagnostics.push(tooManyEdges());
      return [];
    }
    const kept = withoutCycles(links, reach.graph, (left, graph) => {
      if (kind === 'plain') diagnostics.push(cycleError(pipeline, left, graph));
    });
    if (kind === 'plain') cycleOf = kept.cycleOf;
    found = found.concat(kept.links);
    reach = new Reach(kept.graph);
  }
  return found;
}

function tooManyEdges(): Diagnostic {
  const message =
    `The tables of this pipeline give more than ${MOST_DATA_EDGES.toLocaleString('en')} data edges, so all are left out. ` +
    "Order its stages with numbers or 'flow', or split it.";
  return diagnostic('too-many-uses', startOf(MANIFEST), message);
}

interface Kept {
  links: DataLink[];
  graph: Graph;
  /** If there were cycles: the same for the tasks of one. */
  cycleOf?: (id: string) => unknown;
}

/** Edges that would close a cycle are all left out, and reported. */
function withoutCycles(
  links: DataLink[],
  given: Graph,
  report: (left: [DataLink, ...DataLink[]], graph: Graph) => void,
): Kept {
  const graph = given.with([...given.links, ...links]);
  if (!graph.sorted().cycles.length) return { links, graph };
  const componentOf = strongComponents(graph);
  const parts = links.map((link) => splitAtCycle(link, componentOf));
  const cyclic = parts.flatMap(({ inside }) => inside ?? []);
  for (const left of groupBy(cyclic, ({ to }) => componentOf(to.tasks[0] ?? '')).values()) report(left, graph);
  const kept = parts.flatMap(({ outside }) => outside);
  return { links: kept, graph: given.with([...given.links, ...kept]), cycleOf: componentOf };
}

/** Each item of `all` has the needs of one object. */
function linksFor({ tasks }: Pipeline, all: Iterable<Need[]>, reach: Reach, filter: EdgeFilter): DataLink[] {
  const { graph } = reach;
  const nameOf = (id: string): string => tasks.get(id)?.name ?? id;
  const links: DataLink[] = [];
  const link = (from: string[], to: string[], { at }: Use, text: string): void => {
    links.push({ from: { tasks: from }, to: { tasks: to }, reasons: [{ kind: 'data', text, at }] });
  };
  for (const needs of all) {
    if (links.length > MOST_DATA_EDGES) break;
    const open = needs.map((need) => {
      const sources = reach.beside(need.use.task, filter(need.use.task, need.sources));
      return sources === need.sources ? need : { ...need, sources };
    });
    const bundles = bundlesIn(open);
    for (const need of open) {
      const { object, use, sources, doneBy } = need;
      const bundle = bundles?.get(need);
      if (!bundle) {
        for (const from of graph.idsIn(sources))
          link([from], [use.task], use, `${inWords(object, use)}, ${doneBy(from)} ${nameOf(from)}`);
      } else if (bundle[0] === need) {
        const [from, to] = [graph.idsIn(sources), bundle.map((one) => one.use.task)];
        const done = `${doneBy(from[0] ?? '')} ${listed(from.map(nameOf))}`;
        link(from, to, use, `each of ${to.length} tasks uses ${object.label}, ${done}`);
      }
    }
  }
  return links;
}

/** For each need that very many others share with it, all of those. */
function bundlesIn(needs: Need[]): Map<Need, Need[]> | undefined {
  if (!needsBundling(Number.MAX_SAFE_INTEGER, needs.length)) return undefined;
  const interned = TaskSet.interner();
  const bundles = new Map<Need, Need[]>();
  for (const [sources, alike] of groupBy(needs, (need) => interned(need.sources)))
    for (const need of needsBundling(sources.size, alike.length) ? alike : []) bundles.set(need, alike);
  return bundles;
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

function cycleError(pipeline: Pipeline, left: [DataLink, ...DataLink[]], graph: Graph): Diagnostic {
  const [link] = left;
  const [from = '', to = ''] = [link.from.tasks[0], link.to.tasks[0]];
  const hops = [{ from, to, link }, ...(pathBetween(graph.outgoing(), [to], [from]) ?? [])];
  const distinct = new Map(left.map((one) => [`${one.from.tasks} ${one.to.tasks}`, one]));
  const pairs = [...distinct.values()].reduce((sum, one) => sum + one.from.tasks.length * one.to.tasks.length, 0);
  const message =
    `The tables of these tasks make a cycle, so ${pairs === 1 ? 'one data edge is' : `${pairs} data edges are`} left out. ` +
    `Say which task runs first, with 'depends_on' or 'flow':${describeHops(hops)}`;
  return diagnostic('data-cycle', { ...spanOf(pipeline, link.reasons[0].at), task: to }, message);
}
