// What was worked out from one task's tags, where it holds for every task that has the same.
import type { Node, Rendering, Template } from '../../jinja';
import { printsCloser } from '../break-out';
import { groupBy } from '../collections';
import { branchesOf } from '../data/scanned';
import { type Access, factsOf, referencesOf } from '../facts';
import { lintTags } from '../lint';
import { paramsUsedIn } from '../lint/params';
import type { Pipeline, RunContext, Task } from '../model';
import { isGiven } from '../task-references';
import { type Recording, recorded } from './replay';
import { stencilOf } from './stencil';
import { movableWarnings, type Warnings } from './warnings';

export interface Original {
  params: string[] | undefined;
  warnings: Warnings;
  /** For the run that is being checked. */
  rendering: Recording;
  printsCloser: boolean;
  branches: Recording[];
  /** The most times that all these hold any one run of SQL. */
  mostRepeats: number;
}

const OF_THE_TASK = /^(ti|task|task_instance|task_instance_key_str)$/;
const OF_THE_RUN = /^\w+\.(dag_id|run_id|try_number)$/;
/** So far inside the limits of a render that no twin's SQL can take it past them. */
export const SMALL_RENDER = 1_000_000;

/** Undefined where a task with the same `key` could still fare otherwise. */
export function originalOf(pipeline: Pipeline, task: Task, run: RunContext, key: string): Original | undefined {
  const template = pipeline.template(task.templatePath);
  const stencil = template && stencilOf(template, factsOf(template).nodes);
  // The keys differ if skimming took a `}}` inside a tag for its end.
  if (!template || stencil?.key !== key || !isSelfContained(template)) return undefined;
  const printsId = new Set<number>();
  for (const access of factsOf(template).accesses) {
    const tag = tagThatPrintsId(template, access);
    if (tag) printsId.add(tag.span.start);
    else if (OF_THE_TASK.test(access.root.name) && !OF_THE_RUN.test(access.path)) return undefined;
  }
  const { found, rendering } = lintTags(pipeline, task, run);
  const { renderings, unseen } = branchesOf(pipeline, task, task.templatePath);
  const warnings = movableWarnings(found, task.templatePath, stencil);
  if (!warnings || unseen || rendering.problems.length || !isSmall([rendering, ...renderings])) return undefined;
  const record = (one: Rendering): Recording => recorded(one, task, stencil, printsId);
  const [own, branches] = [record(rendering), renderings.map(record)];
  const runs = [own, ...branches].flatMap(({ steps }) => steps.filter((step) => typeof step === 'number'));
  const mostRepeats = Math.max(0, ...Array.from(groupBy(runs, (index) => index).values(), ({ length }) => length));
  return {
    params: paramsUsedIn(template),
    warnings,
    rendering: own,
    printsCloser: printsCloser(rendering),
    branches,
    mostRepeats,
  };
}

/** Whether its tags mean the same whatever SQL stands between them, and name no other file or task. */
function isSelfContained(template: Template): boolean {
  const { nodes, accesses, regionAround } = factsOf(template);
  return (
    !template.problems.length &&
    !template.nearMisses.length &&
    !template.loads.length &&
    !nodes.some(capturesSql) &&
    !template.comments.some(({ start }) => regionAround(start)) &&
    !referencesOf(template).xcomTasks.length &&
    accesses.every(({ root }) => isGiven(root.name))
  );
}

/** Whether it can turn the SQL inside it into a value. */
function capturesSql(node: Node): boolean {
  return node.kind === 'for' ? node.recursive : 'body' in node && node.kind !== 'with';
}

function tagThatPrintsId(template: Template, { root, node, path }: Access): Node | undefined {
  const { parents, bindingsOf } = factsOf(template);
  const parent = parents.get(node);
  const isId = /^(ti|task|task_instance)\.task_id$/.test(path) && !bindingsOf.has(root);
  return isId && parent?.kind === 'output' ? parent : undefined;
}

function isSmall(renderings: Rendering[]): boolean {
  return renderings.reduce((sum, { sql, steps }) => sum + sql.length + steps, 0) <= SMALL_RENDER;
}
