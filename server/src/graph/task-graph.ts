// The graph, from its three sources in the order in which they count.

import type { Diagnostic } from '../base';
import { commonFolder, entriesBelow, type Folder, type Pipeline, type PlacedTask } from '../project';
import { armsOf } from './branches';
import { type DataLink, dataEdges } from './data-edges/edges';
import { bundled, scatteredEdge } from './edges/bundles';
import { expandEdges, linkTasks } from './edges/links';
import { numberedEdges } from './edges/numbered';
import type { Edge } from './edges/written';
import { Graph, type Link } from './graph';

export function linksOf(pipeline: Pipeline, root: Folder, written: Edge[], diagnostics: Diagnostic[]): Link[] {
  const { tasks, settings } = pipeline;
  const unlinked = new Graph([...tasks.keys()], []);
  const stated = bundled(written);
  const arms = armsOf(tasks, () => unlinked.with(expandEdges(stated)));
  const given = [...stated, ...numberedEdges(root, arms)];
  const data = settings.dataEdges ? dataEdges(pipeline, unlinked.with(expandEdges(given)), arms, diagnostics) : [];
  // They join the others before groups are expanded, since an edge inside a group changes its leaves and roots.
  const { links, cycles } = linkTasks(tasks, unlinked, [...given, ...asEdges(data, root)]);
  for (const cycle of cycles) diagnostics.push(cycle);
  return links;
}

function asEdges(links: DataLink[], root: Folder): Edge[] {
  const placed = new Map<string, PlacedTask>();
  for (const entry of links.length ? entriesBelow(root) : []) if ('task' in entry) placed.set(entry.task.id, entry);
  const placedOf = (id: string) => placed.get(id) as PlacedTask;
  return links.map((link) => {
    const from = link.from.tasks.map(placedOf);
    const to = link.to.tasks.map(placedOf);
    const scope = from.length + to.length === 2 && commonFolder(from[0] as PlacedTask, to[0] as PlacedTask);
    return scope ? { from, to, scope, reason: link.reasons[0] } : scatteredEdge(from, to, link.reasons[0]);
  });
}
