// What stands at the cursor, in text that may be half typed.

import { lastIndexAtOrBefore, type Span } from '../base';
import { MANIFEST, templatesIn } from '../config';
import { type Expression, type Node, parseTemplate, type Value, valueIn } from '../jinja';
import { type Pipeline, TEMPLATE_FILE, tasksOfFile, tasksWithParameters, templatePaths } from '../project';
import { templateContext } from '../render';
import { factsIn } from './bindings';
import { type FileOffset, type Snapshot, traceOf } from './snapshot';

/** Put at the cursor, it makes a name of nothing, and shows where the cursor went in the tree. */
export const PLACEHOLDER = 'sqldagCursor';

export function touches({ start, end }: Span, offset: number): boolean {
  return start <= offset && offset <= end;
}

/** The same place in a template, even one that is written in the manifest. Undefined in YAML, and where Jinja is off. */
export function inTemplate(pipeline: Pipeline, at: FileOffset): FileOffset | undefined {
  const inside = inScript(pipeline, at) ?? inParameter(pipeline, at);
  return inside && !pipeline.template(inside.file)?.plain ? inside : undefined;
}

/** The same with or without Jinja. */
export function inScript(pipeline: Pipeline, { file, offset }: FileOffset): FileOffset | undefined {
  if (file !== MANIFEST) {
    const isTemplate = TEMPLATE_FILE.test(file) || templatePaths(pipeline).includes(file);
    const template = isTemplate ? pipeline.template(file) : undefined;
    return template && offset >= template.headerEnd ? { file, offset } : undefined;
  }
  for (const { file: own, templatePath } of pipeline.tasks.values()) {
    const inside = own ? undefined : inVirtual(pipeline, templatePath, offset);
    if (inside) return inside;
  }
  return undefined;
}

function inParameter(pipeline: Pipeline, { file, offset }: FileOffset): FileOffset | undefined {
  const tasks = file === MANIFEST ? tasksWithParameters(pipeline) : tasksOfFile(pipeline, file);
  const found = tasks
    .flatMap(({ parameters }) => templatesIn(parameters))
    .find(({ at }) => at.file === file && touches(at.span, offset));
  return found && inVirtual(pipeline, found.path, offset);
}

/** `offset` is one of the YAML that spells the template. */
function inVirtual(pipeline: Pipeline, path: string, offset: number): FileOffset | undefined {
  const template = pipeline.template(path);
  const located = (start: number, end = start): Span => pipeline.locate({ file: path, span: { start, end } }).span;
  if (!template || !touches(located(0, template.text.length), offset)) return undefined;
  const offsets = [...Array(template.text.length).keys()];
  return { file: path, offset: lastIndexAtOrBefore(offsets, offset - 1, (at) => located(at).start) + 1 };
}

/** The nodes around an offset, the innermost first. */
export function nodesAt(pipeline: Pipeline, { file, offset }: FileOffset): Node[] {
  const { nodes } = factsIn(pipeline, file);
  return nodes.filter(({ span }) => touches(span, offset)).reverse();
}

/** The snapshot as it would be with other text in one template. */
export function withText({ pipeline, context }: Snapshot, file: string, text: string): Snapshot {
  const patched = parseTemplate(text, { headerEnd: pipeline.template(file)?.headerEnd });
  const template = (path: string) => (path === file ? patched : pipeline.template(path));
  return { context, pipeline: { ...pipeline, template } };
}

/** What an expression gave in the render; in a branch not taken, what the context alone says of it. */
export function valuesOf(snapshot: Snapshot, file: string, written: Expression): Value[] {
  const { pipeline, context } = snapshot;
  const { values, task } = traceOf(snapshot, file);
  const { bindingsOf, scopes } = factsIn(pipeline, file);
  let node = written;
  while (node.kind === 'name' && !values.has(node)) {
    const [binding, ...others] = bindingsOf.get(node) ?? [];
    const assignment = binding?.statement;
    if (assignment?.kind !== 'set' || assignment.target.kind !== 'variable') break;
    if (others.length || assignment.span.end > node.span.start) break;
    node = assignment.value;
  }
  if (values.has(node)) return values.get(node) ?? [];
  if (scopes.uses.some((use) => !use.free && touches(node.span, use.node.span.start))) return [];
  const value = valueIn(node, templateContext(pipeline, task, context), pipeline);
  return value === undefined ? [] : [value];
}
