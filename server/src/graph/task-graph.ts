// A pipeline's graph, from its three sources of edges in the order in which they count.

import { type Diagnostic, diagnostic, query } from '../base';
import { spanOf, summaryOf } from '../catalog';
import { type Pipeline, type PlacedTask, taskTreeOf } from '../project';
import { armsOf } from './branches';
import { type DataLink, dataEdges } from './data-edges/edges';
import { bundled } from './edges/bundles';
import { type Edge, edgeBetween } from './edges/edge';
import { expandEdges, linkTasks } from './edges/links';
import { numberedEdges } from './edges/numbered';
import { sequenced } from './edges/sequenced';
import { writtenEdges } from './edges/written';
import { Graph } from './graph';
import { describeHops, type Hop, type LinkEnd, type Reason } from './link';

export function graphOf(pipeline: Pipeline): Graph {
  return ordered(pipeline).graph;
}

/** Names that mean nothing, cycles, and edges past a limit. */
export function edgeProblemsOf(pipeline: Pipeline): Diagnostic[] {
  return ordered(pipeline).diagnostics;
}

const ordered = query((pipeline: Pipeline): { graph: Graph; diagnostics: Diagnostic[] } => {
  const { root, byId, sequences } = taskTreeOf(pipeline.files);
  const diagnostics: Diagnostic[] = [];
  const unlinked = new Graph(pipeline.tasks, []);
  const listed = sequenced(sequences);
  const written = writtenEdges(pipeline, { diagnostics, mentions: [] }, (task) => summaryOf(pipeline, task));
  const stated = bundled([...written, ...listed.edges]);
  const arms = armsOf(unlinked, () => expandEdges(stated));
  const given = [...stated, ...(pipeline.settings.discover ? numberedEdges(root, listed, arms) : [])];
  const data = pipeline.settings.dataEdges
    ? dataEdges(pipeline, unlinked.with(expandEdges(given)), arms, diagnostics)
    : [];
  // They join the others before groups are expanded, since an edge inside a group changes its leaves and roots.
  const { links, cycles } = linkTasks(unlinked, [...given, ...asEdges(data, byId)]);
  for (const cycle of cycles) diagnostics.push(cycleError(pipeline, cycle));
  return { graph: unlinked.with(links), diagnostics };
});

/** Every task's direct upstream tasks, with the reasons for each. Between two large groups this is large too. */
export function upstreamReasons(pipeline: Pipeline): Map<string, Map<string, Reason[]>> {
  const incoming = graphOf(pipeline).incoming();
  return new Map(
    [...pipeline.tasks.keys()].map((id) => {
      const upstream = new Map<string, Reason[]>();
      for (const { from, reasons } of incoming.get(id) ?? []) {
        for (const source of from.tasks) upstream.set(source, upstream.get(source)?.concat(reasons) ?? reasons);
      }
      return [id, upstream];
    }),
  );
}

export function upstreamIds(pipeline: Pipeline): Map<string, string[]> {
  return new Map([...upstreamReasons(pipeline)].map(([id, upstream]) => [id, [...upstream.keys()].sort()]));
}

function asEdges(links: DataLink[], byId: Map<string, PlacedTask>): Edge[] {
  const placedAt = ({ tasks }: LinkEnd) => tasks.map((id) => byId.get(id) as PlacedTask);
  return links.map(({ from, to, reasons }) => edgeBetween(placedAt(from), placedAt(to), reasons[0]));
}

function cycleError(pipeline: Pipeline, cycle: Hop[]): Diagnostic {
  const reasons = cycle.flatMap(({ link }) => link.reasons);
  // Numbers alone make no cycle, so a written edge is the one to look at.
  const { at } = reasons.find(({ kind }) => kind === 'written') ?? (reasons[0] as Reason);
  const message = `These tasks wait for each other in a cycle. Remove one edge:${describeHops(cycle)}`;
  return diagnostic('cycle', spanOf(pipeline, at), message);
}
