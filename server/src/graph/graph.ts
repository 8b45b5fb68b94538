// Questions about the links between tasks.
import { groupBy, listed, memoized, once } from '../base';
import type { TriggerRule } from '../config';
import type { Task } from '../project';
import { type Link, linksAt } from './link';
import { sortTasks } from './sort';
import { TaskSet } from './task-set';

/** Links, and the indexes that passes over them share. Each is made when it is first asked for. */
export class Graph {
  readonly incoming = once(() => linksAt(this.links, 'to'));
  readonly outgoing = once(() => linksAt(this.links, 'from'));
  readonly sorted = once(() => sortTasks(this.ids, this.links, this.incoming(), this.outgoing()));

  constructor(
    readonly tasks: ReadonlyMap<string, Task>,
    readonly links: Link[],
    readonly ids = [...tasks.keys()],
    private readonly indexes = once(() => new Map(ids.map((id, index) => [id, index]))),
  ) {}

  /** The same tasks with other links. Its sets can be mixed with those of this graph. */
  with(links: Link[]): Graph {
    return new Graph(this.tasks, links, this.ids, this.indexes);
  }

  ruleOf(id: string): TriggerRule | undefined {
    return this.tasks.get(id)?.settings.triggerRule;
  }

  indexOf(id: string): number {
    return this.indexes().get(id) ?? 0;
  }

  setOf(ids: Iterable<string>, others?: TaskSet[]): TaskSet {
    const indexes: number[] = [];
    for (const id of ids) indexes.push(this.indexOf(id));
    return TaskSet.of(indexes, others);
  }

  /** In the order of `ids`. */
  idsIn(set: TaskSet, most?: number): string[] {
    return set.indexes(most).map((index) => this.ids[index] ?? '');
  }

  /** Gives the tasks that one is related to, where `areRelated` is the same for all the tasks of one kind. */
  relatedByKind(
    kindOf: (id: string) => string,
    areRelated: (a: string, b: string) => boolean,
  ): (id: string) => TaskSet {
    const kinds = once(() => groupBy(this.ids, kindOf));
    const setOfKind = memoized((ids: string[]) => this.setOf(ids));
    const relatedTo = memoized((kind: string) => {
      const [one = ''] = kinds().get(kind) ?? [];
      return TaskSet.of([], [...kinds().values()].filter(([other]) => areRelated(one, other)).map(setOfKind));
    });
    return (id) => relatedTo(kindOf(id));
  }

  /** For a message. */
  listed(set: TaskSet): string {
    return listed(this.idsIn(set, 4), 'and', set.size);
  }
}
