// The shape of a DAG file: what stands inside each group's block, and how its edges are written.

import { groupBy } from '../../base';
import { graphOf, type Link, type LinkEnd } from '../../graph';
import { type Group, idNamed, type Pipeline, type Task } from '../../project';

export interface Block {
  /** In the order in which they can start. */
  members: (Task | GroupBlock)[];
  /** Each is `a >> b >> c`, and stands after the members. An end keeps `group` only where Airflow agrees. */
  chains: LinkEnd[][];
}

export interface GroupBlock extends Block {
  group: Group;
}

/** Python's compiler recurses once for each `>>`. */
const LONGEST_CHAIN = 20;

/** `order` has each task after its upstream tasks. Those of `late` stand last in `top`, outside their groups' blocks. */
export function outline(pipeline: Pipeline): { top: Block; order: Task[]; late: Set<Task> } {
  const top: Block = { members: [], chains: [] };
  const blocks = new Map<string, GroupBlock>();
  const blockOf = (id: string | undefined): Block => {
    const group = id === undefined ? undefined : pipeline.groups.get(id);
    if (!group) return top;
    const block = blocks.get(group.id) ?? { group, members: [], chains: [] };
    if (!blocks.has(group.id)) blockOf(group.parent).members.push(block);
    blocks.set(group.id, block);
    return block;
  };
  const order = graphOf(pipeline)
    .sorted()
    .order.flatMap((id) => pipeline.tasks.get(id) ?? []);
  for (const task of order) blockOf(task.group).members.push(task);
  if ([...pipeline.groups.values()].some(({ folder }) => folder === undefined)) putNamesakesLast(top);
  const late = lateTasks(pipeline, top);
  for (const block of late.size ? [top, ...blocks.values()] : [])
    block.members = block.members.filter((member) => 'members' in member || !late.has(member));
  top.members.push(...order.filter((task) => late.has(task)));

  const graph = growingGraph(pipeline);
  const links = groupBy(graphOf(pipeline).links, (link) => (late.size ? top : blockOf(graph.groupAround(link))));
  const addChains = (block: Block) => {
    for (const member of block.members) if ('members' in member) addChains(member);
    const fanned = joined(joined(links.get(block) ?? [], 'to'), 'from');
    block.chains = chained(inReadingOrder(fanned).map(graph.add));
  };
  addChains(top);
  return { top, order, late };
}

/** Airflow 2 refuses a nested group whose own name is already the id of a task or group. */
function putNamesakesLast(block: Block): void {
  const below = (member: Task | GroupBlock): (Task | Group)[] =>
    'members' in member ? [member.group, ...member.members.flatMap(below)] : [member];
  const holders = groupBy(
    block.members.flatMap((member) =>
      below(member).flatMap((one) => ('prefix' in one ? { member, name: one.name } : [])),
    ),
    ({ name }) => name,
  );
  const [seen, sorted] = [new Set<Task | GroupBlock>(), [] as Block['members']];
  const place = (member: Task | GroupBlock): void => {
    if (seen.has(member)) return;
    seen.add(member);
    for (const { id } of below(member)) for (const holder of holders.get(id) ?? []) place(holder.member);
    sorted.push(member);
    if ('members' in member) putNamesakesLast(member);
  };
  block.members.forEach(place);
  block.members = sorted;
}

/** The tasks that take the output of one which the file would define after them. */
function lateTasks(pipeline: Pipeline, top: Block): Set<Task> {
  const [defined, late] = [new Set<string>(), new Set<Task>()];
  const visit = (member: Task | GroupBlock): void => {
    if ('members' in member) member.members.forEach(visit);
    else if (member.outputs?.some(({ name }) => !defined.has(idNamed(pipeline, name)))) late.add(member);
    else defined.add(member.id);
  };
  top.members.forEach(visit);
  return late;
}

/** Airflow expands a group to the roots or leaves that it has when `>>` runs, so this follows the edges as they come. */
function growingGraph(pipeline: Pipeline) {
  const ancestors = (id?: string): string[] =>
    id === undefined ? [] : [id, ...ancestors(pipeline.groups.get(id)?.parent)];
  const groupsOf = (task: string) => ancestors(pipeline.tasks.get(task)?.group);
  const byGroup = (tasks: Iterable<string>) => {
    const found = new Map<string, Set<string>>();
    for (const task of tasks)
      for (const group of groupsOf(task)) found.set(group, (found.get(group) ?? new Set()).add(task));
    return found;
  };
  const roots = byGroup(pipeline.tasks.keys());
  const leaves = byGroup(pipeline.tasks.keys());

  return {
    /** The innermost group that holds both ends, without being one of them. */
    groupAround({ from, to }: Link): string | undefined {
      const tasks = [...from.tasks, ...to.tasks];
      const isEnd = (group: string) => group === from.group || group === to.group;
      return groupsOf(tasks[0] ?? '').find(
        (group) => !isEnd(group) && tasks.every((task) => groupsOf(task).includes(group)),
      );
    },
    add(link: Link): Link {
      const [sources, targets] = [byGroup(link.from.tasks), byGroup(link.to.tasks)];
      const checked = ({ tasks, group }: LinkEnd, ends: typeof roots, otherEnd: typeof roots): LinkEnd => {
        const expanded = group === undefined || otherEnd.has(group) ? undefined : ends.get(group);
        return expanded?.size === tasks.length && tasks.every((task) => expanded.has(task))
          ? { tasks, group }
          : { tasks };
      };
      const written = { ...link, from: checked(link.from, leaves, targets), to: checked(link.to, roots, sources) };
      for (const [group, inside] of sources) {
        if (!targets.has(group)) continue;
        for (const task of inside) leaves.get(group)?.delete(task);
        for (const task of targets.get(group) ?? []) roots.get(group)?.delete(task);
      }
      return written;
    },
  };
}

/** Makes one link of those that differ only in the tasks at one side: `a >> b` and `a >> c` become `a >> [b, c]`. */
function joined(links: Link[], side: 'from' | 'to'): Link[] {
  const other = side === 'to' ? 'from' : 'to';
  const alike = groupBy(links, (link) => (link[side].group === undefined ? keyOf(link[other]) : link));
  return [...alike.values()].map((same) => {
    const [first] = same;
    const tasks = [...new Set(same.flatMap((link) => link[side].tasks))].sort();
    return { ...first, [side]: { ...first[side], tasks } };
  });
}

/** Follows each link with one that starts where it ends, beginning with those that nothing leads to. */
function inReadingOrder(links: Link[]): Link[] {
  const starting = groupBy(links, (link) => keyOf(link.from));
  const reached = new Set(links.map((link) => keyOf(link.to)));
  const ordered = new Set<Link>();
  for (const first of [...links.filter((link) => !reached.has(keyOf(link.from))), ...links]) {
    let link: Link | undefined = first;
    while (link && !ordered.has(link)) {
      ordered.add(link);
      link = starting.get(keyOf(link.to))?.find((next) => !ordered.has(next));
    }
  }
  return [...ordered];
}

function chained(links: Link[]): LinkEnd[][] {
  const chains: LinkEnd[][] = [];
  for (const { from, to } of links) {
    const chain = chains.at(-1) ?? [];
    const last = chain.at(-1);
    const continues = last && keyOf(last) === keyOf(from) && chain.length < LONGEST_CHAIN;
    if (continues && !needsLoop([from, to]) && !needsLoop(chain)) chain.push(to);
    else chains.push([from, to]);
  }
  return chains;
}

/** Python has no `>>` between two lists. */
export function needsLoop(chain: LinkEnd[]): boolean {
  return chain.every((end) => end.group === undefined && end.tasks.length > 1);
}

function keyOf(end: LinkEnd): string {
  return end.group ?? end.tasks.join(' ');
}
