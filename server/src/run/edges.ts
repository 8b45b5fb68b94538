/** Each task's neighbours on one side. */
export type Edges = Map<string, string[]>;

export function downstreamOf(upstream: Edges): Edges {
  const downstream: Edges = new Map([...upstream.keys()].map((id) => [id, []]));
  for (const [id, above] of upstream) for (const source of above) downstream.get(source)?.push(id);
  return downstream;
}

/** The tasks themselves, and all that the edges lead to. */
export function reachedFrom(ids: Iterable<string>, edges: Edges): Set<string> {
  const reached = new Set(ids);
  for (const id of reached) for (const next of edges.get(id) ?? []) reached.add(next);
  return reached;
}

/** As in Airflow: each direct child of a branch that is neither chosen nor downstream of a chosen task. */
export function skippedByBranch(branch: string, chosen: string[], downstream: Edges): string[] {
  const followed = reachedFrom(chosen, downstream);
  return downstream.get(branch)?.filter((id) => !followed.has(id)) ?? [];
}
