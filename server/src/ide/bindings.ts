// Follows the names that templates define, through imports and includes.
import { type Binding, type Expression, type Node, references, type StatementOf, type Template } from '../jinja';
import type { Pipeline } from '../pipeline';
import { factsOf } from '../pipeline/facts';
import { unquoted } from '../pipeline/templates';

export interface Definition {
  file: string;
  binding: Binding;
}

/** The bindings that a name, or a name in an imported file, stands for where it is used. */
export function definitionsOf(pipeline: Pipeline, file: string, node: Expression): Definition[] {
  const template = pipeline.template(file);
  if (!template) return [];
  if (node.kind === 'attribute') {
    return importedBy(pipeline, file, node.object).flatMap((path) => exported(pipeline, path, node.name.name));
  }
  if (node.kind !== 'name') return [];
  const bindings = factsOf(template).bindingsOf.get(node) ?? [];
  if (bindings.length) return bindings.filter(({ kind }) => kind !== 'implicit').map((binding) => ({ file, binding }));
  return inheritedBy(pipeline, file).filter(({ binding }) => binding.name === node.name);
}

/** The files that an expression such as the `etl` of `import 'etl.sql' as etl` stands for. */
export function importedBy(pipeline: Pipeline, file: string, node: Expression): string[] {
  return definitionsOf(pipeline, file, node).flatMap(({ file: at, binding: { statement } }) =>
    statement.kind === 'import' ? (loadedPath(pipeline, at, statement) ?? []) : [],
  );
}

/** What a file offers to those that import it: its top-level macros and variables. */
export function exported(pipeline: Pipeline, file: string, name?: string): Definition[] {
  const template = pipeline.template(file);
  return (template ? factsOf(template).scopes.bindings : [])
    .filter((binding) => /^(set|macro)$/.test(binding.kind) && (name === undefined || binding.name === name))
    .filter(({ statement }) => template && isTopLevel(template, statement))
    .map((binding) => ({ file, binding }));
}

/** Past any `from ... import`, to where it is written. */
export function original(pipeline: Pipeline, definition: Definition): Definition {
  const { statement, span } = definition.binding;
  if (statement.kind !== 'from') return definition;
  const imported = statement.names.find(({ name, alias }) => (alias ?? name).span.start === span.start);
  const path = loadedPath(pipeline, definition.file, statement);
  return (imported && path !== undefined && exported(pipeline, path, imported.name.name)[0]) || definition;
}

export interface Macro {
  file: string;
  statement: StatementOf<'macro'>;
  signature: string;
  parameters: string[];
  /** The Jinja comment just above it. */
  doc?: string;
}

export function macroOf(pipeline: Pipeline, definition: Definition | undefined): Macro | undefined {
  if (!definition) return undefined;
  const { file, binding } = original(pipeline, definition);
  const { statement } = binding;
  const template = pipeline.template(file);
  if (!template || binding.kind !== 'macro' || statement.kind !== 'macro') return undefined;
  const { text, comments } = template;
  const parameters = statement.parameters.map(({ name, default: value }) =>
    value ? `${name}=${text.slice(value.span.start, value.span.end)}` : name,
  );
  const above = comments.findLast(({ end }) => end <= statement.span.start);
  const isAdjacent = above && /^[ \t]*(\r?\n)?[ \t]*$/.test(text.slice(above.end, statement.span.start));
  const doc = isAdjacent ? text.slice(above.start, above.end).replace(/^\{#[-+]?\s*|\s*[-+]?#\}$/g, '') : undefined;
  return { file, statement, parameters, doc, signature: `${definition.binding.name}(${parameters.join(', ')})` };
}

export function loadedPath(pipeline: Pipeline, file: string, statement: { template: Expression }): string | undefined {
  return loadsOf(pipeline, file).find(({ span }) => span.start === statement.template.span.start + 1)?.path;
}

/** The literal paths that a template loads, with spans inside their quotes. */
export function loadsOf(pipeline: Pipeline, file: string): { path: string; span: Binding['span'] }[] {
  const template = pipeline.template(file);
  if (!template) return [];
  const known =
    loads.get(template) ??
    references(template).templates.flatMap(({ path, span }) =>
      path === undefined ? [] : [{ path, span: unquoted(span) }],
    );
  loads.set(template, known);
  return known;
}

const loads = new WeakMap<Template, ReturnType<typeof loadsOf>>();
const inherited = new WeakMap<Pipeline, Map<string, Definition[]>>();

/** The variables that a file sees because another includes or extends it. */
export function inheritedBy(pipeline: Pipeline, file: string): Definition[] {
  const known = inherited.get(pipeline) ?? visibleAtLoads(pipeline);
  inherited.set(pipeline, known);
  return known.get(file) ?? [];
}

function visibleAtLoads(pipeline: Pipeline): Map<string, Definition[]> {
  const found = new Map<string, Definition[]>();
  const passOn = (file: string, definitions: Definition[], through: Set<string>): void => {
    for (const { path, statement } of loadsWithContext(pipeline, file)) {
      if (through.has(path)) continue;
      const passed = through.size === 1 ? ownAt(pipeline, file, statement) : definitions;
      const known = found.get(path) ?? [];
      found.set(path, known);
      const fresh = passed.filter((one) => !known.some(({ binding }) => binding === one.binding));
      known.push(...fresh);
      if (fresh.length) passOn(path, fresh, new Set([...through, path]));
    }
  };
  for (const file of pipeline.templatePaths()) passOn(file, [], new Set([file]));
  return found;
}

function loadsWithContext(pipeline: Pipeline, file: string): { path: string; statement: Node }[] {
  const template = pipeline.template(file);
  return (template && loadsOf(pipeline, file).length ? factsOf(template).nodes : []).flatMap((statement) => {
    const sharesNames = statement.kind === 'extends' || ('withContext' in statement && statement.withContext);
    const path = sharesNames ? loadedPath(pipeline, file, statement) : undefined;
    return path === undefined ? [] : [{ path, statement }];
  });
}

function ownAt(pipeline: Pipeline, file: string, statement: Node): Definition[] {
  const template = pipeline.template(file);
  // A parent renders after all of its child's top level.
  const offset = statement.kind === 'extends' ? (template?.text.length ?? 0) : statement.span.start;
  const visible = template ? factsOf(template).scopes.visibleAt(offset) : [];
  return visible.filter(({ kind }) => kind !== 'implicit').map((binding) => ({ file, binding }));
}

function isTopLevel(template: Template, node: Node): boolean {
  const parent = factsOf(template).parents.get(node);
  return !parent || (parent.kind === 'if' && isTopLevel(template, parent));
}
