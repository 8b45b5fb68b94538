// Finds the batch of the pipeline that defines a procedure, function or trigger.
import { groupBy, query } from '../../base';
import type { Rendering } from '../../jinja';
import { lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';
import { renderTask } from '../../render';
import { codeOnly, nameParts, splitBatches } from '../../tsql';
import type { TaskJob } from './job';

interface RoutineDefinition {
  rendering: Rendering;
  /** Where the batch starts in the rendering. A server counts the lines of a definition from there. */
  start: number;
  code: string;
  /** The running task itself defines it. */
  isOwn: boolean;
}

export const DEFINITION = /^\s*(?:create|alter|create\s+or\s+alter)\s+(?:proc|procedure|function|view|trigger)\b/i;
const PART = String.raw`\[[^\]]*\]|[\p{L}\d_#$]+`;
export const NAME = String.raw`(?:(?:${PART})?\.)*(?:${PART})`;

/** Undefined unless exactly one object on the task's connection has that name, and one file defines it. */
export function findDefinition({ pipeline, task, context }: TaskJob, written: string): RoutineDefinition | undefined {
  const [name, schema] = partsOf(written).reverse();
  if (!name) return undefined;
  const [object, ...namesakes] = (objectsByName(pipeline).get(name) ?? []).filter(
    (one) =>
      one.connId === task.settings.connId &&
      (!schema || one.schema === schema) &&
      one.mentions.some(({ role }) => role === 'create'),
  );
  const creations = object?.mentions.filter(({ role }) => role === 'create') ?? [];
  const definer = pipeline.tasks.get(creations[0]?.task ?? '');
  if (!definer || namesakes.length > 0 || new Set(creations.map(({ at }) => at.file)).size > 1) return undefined;
  const rendering = renderTask(pipeline, definer, context);
  if (rendering.problems.length > 0) return undefined;

  const isIt = ({ code }: RoutineDefinition): boolean => {
    const head = DEFINITION.exec(code)?.[0];
    const defined = head && new RegExp(String.raw`^\s*(${NAME})`, 'u').exec(code.slice(head.length))?.[1];
    const [definedName, definedSchema = object?.schema] = partsOf(defined || '').reverse();
    return definedName === name && definedSchema === object?.schema;
  };
  return splitBatches(rendering.sql)
    .map(({ start, text }) => ({ rendering, start, code: codeOnly(text), isOwn: definer.id === task.id }))
    .findLast(isIt);
}

const objectsByName = query((pipeline: Pipeline) => groupBy(lineageOf(pipeline).objects, ({ name }) => name));

/** In lower case. A server's message leaves out even the brackets that a name needs. */
export function partsOf(name: string): string[] {
  return nameParts(name.toLowerCase()) ?? name.toLowerCase().split('.');
}
