// The graph, from its three sources in the order in which they count.
import { armsOf } from './branches';
import { dataEdges } from './data/edges';
import { expandEdges, linkTasks } from './links';
import type { Diagnostic, Link, Pipeline } from './model';
import { commonFolder, type Edge, numberedEdges } from './order';
import { entriesBelow, type Folder } from './outline';

export function linksOf(pipeline: Pipeline, root: Folder, written: Edge[], diagnostics: Diagnostic[]): Link[] {
  const apart = armsOf(pipeline.tasks, () => expandEdges(written));
  const given = [...written, ...numberedEdges(root, apart)];
  const placed = new Map(entriesBelow(root).flatMap((entry) => ('task' in entry ? [[entry.task.id, entry]] : [])));
  const data = pipeline.settings.dataEdges ? dataEdges(pipeline, expandEdges(given), apart, diagnostics) : [];
  // They join the others before groups are expanded, since an edge inside a group changes its leaves and roots.
  const scoped = data.flatMap((edge): Edge[] => {
    const [from, to] = [placed.get(edge.from), placed.get(edge.to)];
    const scope = from && to && commonFolder(from, to);
    return scope ? [{ from: [from], to: [to], scope, reason: edge.reason }] : [];
  });
  return linkTasks(pipeline.tasks, [...given, ...scoped], diagnostics);
}
