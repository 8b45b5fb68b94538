import type { Task } from './model';

export type TaskKind = 'sql' | 'model' | 'check' | 'branch' | 'operator';

export function kindOf(task: Task): TaskKind {
  return (['operator', 'branch', 'check', 'model'] as const).find((kind) => task[kind]) ?? 'sql';
}

/** A task that sends none has an empty template, and needs no connection. */
export function sendsSql({ operator, branch }: Task): boolean {
  return operator === undefined && branch?.param === undefined;
}
