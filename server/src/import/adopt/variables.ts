// What a DAG read while it was parsed, which a preview or a local run takes from its environment.
import type { Reference, WrittenDag } from '../written';
import { type Keys, keysOf } from './keys';

/** By its name under `variables`: the default that the DAG's code gives it, if that is plain. */
export function localVariables({ tasks, params, macros }: WrittenDag): Map<string, string | undefined> {
  const variables = new Map<string, string | undefined>();
  const references = referencesIn([tasks.map((task) => [task.sql, task.params]), params, macros]);
  for (const { source, name, path, default: fallback } of references) {
    const key = { variable: name, env: `env:${name}`, connection: `conn:${name}.${path[0]}` }[source];
    const text = typeof fallback === 'string' || typeof fallback === 'number' ? String(fallback) : undefined;
    // Of two defaults, neither is the value.
    variables.set(key, variables.has(key) && variables.get(key) !== text ? undefined : text);
  }
  return variables;
}

export function environmentsOf(dag: WrittenDag): Keys | undefined {
  const variables = keysOf([...localVariables(dag)]);
  return variables.size ? keysOf({ dev: keysOf({ variables }) }) : undefined;
}

function referencesIn(part: unknown): Reference[] {
  if (typeof part !== 'object' || part === null) return [];
  return 'type' in part && part.type === 'reference' ? [part as Reference] : Object.values(part).flatMap(referencesIn);
}
