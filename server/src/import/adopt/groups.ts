// Task groups, and what an entry must say where its id doesn't tell its group.
import { append } from '../../base';
import type { Data } from '../../jinja';
import type { Context } from './context';
import type { FlowGroup } from './flow';
import { type Keys, keysOf, unlessEmpty } from './keys';
import { argumentsOf, dataOf } from './values';

export interface Groups {
  keys: Keys;
  /** Those that `flow` can name for their ends. */
  forFlow: FlowGroup[];
  /** The `group` key of a task or a group that has this parent. */
  groupKey(id: string, parent: string | undefined): Data | undefined;
}

export function groupsOf({ dag, findings }: Context): Groups {
  const parents = new Map(dag.groups.map(({ id, parent }) => [id, parent]));
  const below = new Map<string, string[]>();
  for (const task of dag.tasks)
    for (let id = task.group; id !== undefined; id = parents.get(id)) append(below, id, task.id);
  const groups = dag.groups.filter(({ id }) => below.has(id));
  const prefixes = new Set(groups.filter(({ prefix }) => prefix).map(({ id }) => id));

  function groupKey(id: string, parent: string | undefined): Data | undefined {
    const implied = [...id.matchAll(/\./g)]
      .map(({ index }) => id.slice(0, index))
      .findLast((start) => prefixes.has(start));
    return implied === parent ? undefined : (parent ?? false);
  }

  const subject = findings.dag;
  for (const { id, mapped } of dag.groups) {
    if (!below.has(id)) subject.note(`The group ${id} has no task, and is left out.`);
    else if (mapped)
      subject.leave(`The group ${id} is mapped, and the manifest has its tasks once. Map each task with 'expand'.`);
  }
  const entries = groups.map(({ id, parent, prefix, args: { tooltip, ...others } }): [string, Data] => [
    id,
    keysOf({
      group: groupKey(id, parent),
      prefix: prefix ? undefined : false,
      tooltip: tooltip ? dataOf(tooltip, { name: `The tooltip of ${id}`, subject }) : undefined,
      group_args: unlessEmpty(argumentsOf(others, subject)),
    }),
  ]);
  // Airflow finds the ends of a group otherwise if it has one of these.
  const special = new Set(dag.tasks.filter(({ setup, teardown }) => setup || teardown).map(({ id }) => id));
  const forFlow = [...below]
    .map(([id, tasks]) => ({ id, tasks }))
    .filter(({ tasks }) => !tasks.some((id) => special.has(id)));
  return { keys: keysOf(entries), forFlow, groupKey };
}
