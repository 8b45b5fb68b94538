// Which setups a task depends on, by Airflow's rules.
import type { Graph } from './graph';
import { reachOf } from './reach';

/**
 * For a teardown, the setups directly before it. For another task, those anywhere before it whose teardown comes after
 * it, or that have none.
 */
export function awaitedSetups(graph: Graph): (id: string) => string[] {
  const roleOf = (id: string) => graph.tasks.get(id)?.settings.role;
  const setups = graph.ids
    .filter((id) => roleOf(id) === 'setup')
    .map((id) => {
      const next = (graph.outgoing().get(id) ?? []).flatMap(({ to }) => to.tasks);
      return { id, teardowns: next.filter((one) => roleOf(one) === 'teardown') };
    });
  return (task) => {
    const awaits = ({ id, teardowns }: (typeof setups)[number]): boolean => {
      if (roleOf(task) === 'teardown') return teardowns.includes(task);
      const { precedes } = reachOf(graph);
      const isInScope = !teardowns.length || teardowns.some((teardown) => precedes(task, teardown));
      return graph.ruleOf(task) !== 'always' && isInScope && precedes(id, task);
    };
    return setups.filter(awaits).map(({ id }) => id);
  };
}
