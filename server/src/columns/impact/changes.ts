// How the tasks of a pipeline differ from those of an earlier version of it.
import { groupBy, same } from '../../base';
import { graphOf } from '../../graph';
import type { Pipeline, Task } from '../../project';
import { branchesOf } from '../../render';
import { allStatements, parsed, UNKNOWN } from '../../tsql';
import { schemaOf } from '../schema';
import { type Fingerprint, fingerprintOf, withoutLayout } from './fingerprint';

export interface TaskChange {
  task: string;
  /** `operation`: only settings that have no bearing on data, such as `retries`. */
  kind: 'added' | 'removed' | 'renamed' | 'sql' | 'settings' | 'order' | 'operation';
  /** The task as it was. A renamed one had another id. */
  earlier: Task | undefined;
  /** The ids of the objects that it defines as it did. */
  kept: Set<string>;
}

export function changesBetween(earlier: Pipeline, pipeline: Pipeline): TaskChange[] {
  const names = new Set(earlier.environments.map(({ name }) => name));
  const environments = pipeline.environments.map(({ name }) => name).filter((name) => names.has(name));
  const gone = [...earlier.tasks.values()].filter(({ id }) => !pipeline.tasks.has(id));
  const goneBySql = groupBy(gone, (task) => fingerprintOf(earlier, task, environments).sql.join('\0'));
  const changes: TaskChange[] = [];
  for (const task of pipeline.tasks.values()) {
    const now = fingerprintOf(pipeline, task, environments);
    const old = earlier.tasks.get(task.id);
    if (!old) {
      const renamed = now.sql.some(Boolean) ? goneBySql.get(now.sql.join('\0'))?.shift() : undefined;
      changes.push({ task: task.id, kind: renamed ? 'renamed' : 'added', earlier: renamed, kept: new Set() });
      continue;
    }
    const then = fingerprintOf(earlier, old, environments);
    const kind = differenceOf(then, now, same(waitsOf(earlier, old), waitsOf(pipeline, task)));
    if (!kind) continue;
    const isOnlySql = same(then.settings, now.settings) && same(then.logic, now.logic);
    const kept = isOnlySql
      ? sameDefinitions(definitionsOf(earlier, old), definitionsOf(pipeline, task))
      : new Set<string>();
    changes.push({ task: task.id, kind, earlier: old, kept });
  }
  for (const task of [...goneBySql.values()].flat())
    changes.push({ task: task.id, kind: 'removed', earlier: task, kept: new Set() });
  return changes;
}

function differenceOf(then: Fingerprint, now: Fingerprint, isInOrder: boolean): TaskChange['kind'] | undefined {
  if (!same(then.settings, now.settings)) return 'settings';
  if (!same(then.sql, now.sql) || !same(then.logic, now.logic)) return 'sql';
  if (!isInOrder) return 'order';
  return same(then.operation, now.operation) ? undefined : 'operation';
}

/** The tasks and groups that it is written to wait for. */
function waitsOf(pipeline: Pipeline, { id }: Task): string[] {
  const written = (graphOf(pipeline).incoming().get(id) ?? []).filter(({ reasons }) =>
    reasons.some(({ kind }) => kind === 'written'),
  );
  return [...new Set(written.flatMap(({ from }) => from.group ?? from.tasks))].sort();
}

/** The text of the statements that define each object. */
function definitionsOf(pipeline: Pipeline, task: Task): Map<string, string> {
  const lookup = schemaOf(pipeline).lookupFor(task);
  const texts = new Map<string, string>();
  for (const rendering of branchesOf(pipeline, task).renderings) {
    let database: string | undefined;
    for (const statement of allStatements(parsed(rendering).batches.flatMap(({ statements }) => statements))) {
      if (statement.kind === 'command' && statement.verb === 'USE')
        database = statement.objects[0]?.name.parts[0]?.text;
      if (!('name' in statement && 'guarded' in statement) || (statement.kind === 'create table' && statement.query))
        continue;
      const { id } = lookup(
        statement.name.parts.map(({ text }) => text),
        database,
        true,
      ).home;
      texts.set(id, (texts.get(id) ?? '') + withoutLayout(rendering.sql.slice(statement.start, statement.end)));
    }
  }
  return texts;
}

function sameDefinitions(then: Map<string, string>, now: Map<string, string>): Set<string> {
  return new Set([...now].flatMap(([id, text]) => (then.get(id) === text && !text.includes(UNKNOWN) ? id : [])));
}
