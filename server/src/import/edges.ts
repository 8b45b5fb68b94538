// The order that the rows of the closure table give.
import { append, groupBy } from '../base';
import type { Note, Row } from './rows';

/** Between two rows of `dag_task`, by their ids. */
export interface ClosureLink {
  parent: string;
  child: string;
  depth: number;
}

/** Each DAG's links, and notes on those that are none. `dagOf` gives the DAG of a row of `dag_task`. */
export function linksByDag<Dag extends { name: string; notes: Note[] }>(
  rows: Row<'seq_dag_task'>[],
  dagOf: (dagTask: string) => Dag | undefined,
  generalNotes: Note[],
): Map<Dag, ClosureLink[]> {
  const links = new Map<Dag, ClosureLink[]>();
  for (const row of rows) {
    const [parent, child, depth] = [row.parent ?? 'NULL', row.child ?? 'NULL', Number(row.depth ?? 1)];
    if (parent === child && depth === 0) continue;
    const [from, to] = [dagOf(parent), dagOf(child)];
    const places = new Set([from?.notes ?? to?.notes ?? generalNotes, to?.notes ?? from?.notes ?? generalNotes]);
    const leaveOut = (why: string): void => {
      const message = `The link from ${parent} to ${child} is left out: ${why}.`;
      for (const notes of places) notes.push({ table: 'seq_dag_task', id: row.id, message });
    };
    if (!from || !to) leaveOut(`no DAG has the dag_task ${from ? child : parent}`);
    else if (from !== to) leaveOut(`it leads from the DAG '${from.name}' to '${to.name}'`);
    else if (parent === child) leaveOut("a task can't wait for itself");
    else if (depth === 0) leaveOut('a row of depth 0 is no edge');
    else append(links, from, { parent, child, depth });
  }
  return links;
}

/**
 * The edges among the tasks that run, as each one's children. A link of depth 1 is an edge. A deeper one, or a path
 * through tasks that don't run, is an edge only if no others give that order, or with `keepImplied`.
 */
export function edgesOf(links: ClosureLink[], runs: Set<string>, keepImplied: boolean): Map<string, Set<string>> {
  const children = new Map([...runs].map((id) => [id, new Set<string>()]));
  const outgoing = groupBy(links, ({ parent }) => parent);
  const indirect: ClosureLink[] = [];
  for (const link of [...runs].flatMap((id) => bridged(id, outgoing, runs))) {
    if (link.depth <= 1 || keepImplied) children.get(link.parent)?.add(link.child);
    else indirect.push(link);
  }

  // The shallowest first, since they imply the deeper ones. A full closure table then adds nothing.
  const reach = new Map<string, Set<string>>();
  const added = indirect
    .sort((a, b) => a.depth - b.depth)
    .filter(({ parent, child }) => {
      if (!reach.has(parent)) reach.set(parent, descendants(parent, children));
      if (reach.get(parent)?.has(child)) return false;
      children.get(parent)?.add(child);
      reach.clear();
      return true;
    });
  for (const { parent, child } of added) {
    children.get(parent)?.delete(child);
    if (!descendants(parent, children).has(child)) children.get(parent)?.add(child);
  }
  return children;
}

/** From a task to the next ones that run. */
function bridged(parent: string, outgoing: Map<string, ClosureLink[]>, runs: Set<string>): ClosureLink[] {
  const found: ClosureLink[] = [];
  const passed = new Map([[parent, 0]]);
  for (const [id, above] of passed) {
    for (const { child, depth } of outgoing.get(id) ?? []) {
      if (passed.has(child)) continue;
      if (runs.has(child)) found.push({ parent, child, depth: above + Math.max(depth, 1) });
      else passed.set(child, above + Math.max(depth, 1));
    }
  }
  return found;
}

function descendants(parent: string, children: Map<string, Set<string>>): Set<string> {
  const found = new Set(children.get(parent));
  for (const id of found) for (const child of children.get(id) ?? []) found.add(child);
  return found;
}
