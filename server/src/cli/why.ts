import { positionOf } from '../catalog';
import { graphOf, pathBetween } from '../graph';
import type { Pipeline } from '../project';
import { tasksInGroup } from '../run';
import { findTask, UsageError } from './options';
import { printable } from './output';

/** The shortest chain of edges between two tasks or groups, with the reasons for each edge. */
export function why(pipeline: Pipeline, first: string, second: string): string[] {
  const [a, b] = [endOf(pipeline, first), endOf(pipeline, second)];
  if (a.tasks.some((id) => b.tasks.includes(id)))
    throw new UsageError(`--why needs two tasks or groups that share no task, unlike ${a.id} and ${b.id}.`);
  const outgoing = graphOf(pipeline).outgoing();
  const forward = pathBetween(outgoing, a.tasks, b.tasks);
  const path = forward ?? pathBetween(outgoing, b.tasks, a.tasks);
  if (!path) return [`Nothing orders ${a.id} and ${b.id}, so they can run at the same time.`];
  const verdict = `${path[0]?.from} runs before ${path.at(-1)?.to}:`;
  const hops = path.flatMap(({ from, to, link }) => [
    `  ${from} → ${to}`,
    ...link.reasons.map(({ kind, text, at }) => {
      const { file, line } = positionOf(pipeline, at);
      return printable(`    ${kind}: ${text} (${file}:${line})`);
    }),
  ]);
  return [forward ? verdict : `It is the other way round. ${verdict}`, ...hops];
}

function endOf(pipeline: Pipeline, name: string): { id: string; tasks: string[] } {
  if (pipeline.groups.has(name)) return { id: name, tasks: tasksInGroup(pipeline, name) };
  const { id } = findTask(pipeline, name);
  return { id, tasks: [id] };
}
