// Follows the names that templates define, through imports and includes.

import { groupBy, insideQuotes, lastIndexAtOrBefore, query, weaklyMemoized } from '../base';
import {
  type Binding,
  type Expression,
  LIMITS,
  type Node,
  parseTemplate,
  type StatementOf,
  type Template,
} from '../jinja';
import {
  allTemplates,
  type Facts,
  factsOf,
  type Pipeline,
  referencesOf,
  searchPathOf,
  templatePaths,
} from '../project';

export interface Definition {
  file: string;
  binding: Binding;
}

export const JINJA_WORDS =
  /^(and|or|not|in|is|if|else|true|false|none|True|False|None|loop|caller|self|super|varargs|kwargs)$/;

/** The loads in one file at which its variables are listed, since each listing goes through them all. */
const MOST_LOADS = 100;

const NO_TEMPLATE = parseTemplate('');

/** A file that is missing has the facts of an empty one. */
export function factsIn(pipeline: Pipeline, file: string): Facts {
  return factsOf(pipeline.template(file) ?? NO_TEMPLATE);
}

/** The bindings that a name, or a name in an imported file, stands for where it is used. */
export function definitionsOf(pipeline: Pipeline, file: string, node: Expression): Definition[] {
  if (node.kind === 'attribute') {
    return importedBy(pipeline, file, node.object).flatMap((path) => exported(pipeline, path, node.name.name));
  }
  if (node.kind !== 'name') return [];
  const bindings = factsIn(pipeline, file).bindingsOf.get(node) ?? [];
  if (bindings.length) return bindings.filter(({ kind }) => kind !== 'implicit').map((binding) => ({ file, binding }));
  return inheritedIn(pipeline, file).get(node.name) ?? [];
}

/** The files that an expression such as the `etl` of `import 'etl.sql' as etl` stands for. */
export function importedBy(pipeline: Pipeline, file: string, node: Expression): string[] {
  return definitionsOf(pipeline, file, node).flatMap(({ file: at, binding: { statement } }) =>
    statement.kind === 'import' ? (loadedPath(pipeline, at, statement) ?? []) : [],
  );
}

/** What a file offers to those that import it: its top-level macros and variables. */
export function exported(pipeline: Pipeline, file: string, name?: string): Definition[] {
  const byName = exportsOf(factsIn(pipeline, file));
  const bindings = name === undefined ? [...byName.values()].flat() : (byName.get(name) ?? []);
  return bindings.map((binding) => ({ file, binding }));
}

const exportsOf = weaklyMemoized(({ scopes, parents }: Facts) => {
  const isTopLevel = (parent?: Node): boolean => !parent || (parent.kind === 'if' && isTopLevel(parents.get(parent)));
  const named = scopes.bindings.filter(({ kind }) => kind === 'set' || kind === 'macro');
  const offered = named.filter(({ statement }) => isTopLevel(parents.get(statement)));
  return groupBy(offered, ({ name }) => name);
});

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
  const above = comments[lastIndexAtOrBefore(comments, statement.span.start, ({ end }) => end)];
  const isAdjacent = above && /^[ \t]*(\r?\n)?[ \t]*$/.test(text.slice(above.end, statement.span.start));
  const doc = isAdjacent ? text.slice(above.start, above.end).replace(/^\{#[-+]?\s*|\s*[-+]?#\}$/g, '') : undefined;
  return { file, statement, parameters, doc, signature: `${definition.binding.name}(${parameters.join(', ')})` };
}

export function loadedPath(pipeline: Pipeline, file: string, statement: { template: Expression }): string | undefined {
  const loads = loadsOf(pipeline, file);
  const start = statement.template.span.start + 1;
  const load = loads[lastIndexAtOrBefore(loads, start, ({ span }) => span.start)];
  return load?.span.start === start ? load.path : undefined;
}

/** The files that a template loads by a literal path, in order, with spans inside their quotes. */
export function loadsOf(pipeline: Pipeline, file: string): { path: string; span: Binding['span'] }[] {
  const named = literalLoads(pipeline.template(file) ?? NO_TEMPLATE);
  return searchPathOf(pipeline.files).length ? filesLoaded(pipeline, named) : named;
}

const filesLoaded = query((pipeline: Pipeline, named: ReturnType<typeof literalLoads>) =>
  named.map(({ path, span }) => ({ path: pipeline.fileNamed(path), span })),
);

const literalLoads = weaklyMemoized((template: Template) =>
  referencesOf(template).templates.flatMap(({ path, span }) =>
    path === undefined ? [] : [{ path, span: insideQuotes(span) }],
  ),
);

/** The variables that a file sees because another includes or extends it. */
export function inheritedBy(pipeline: Pipeline, file: string): Definition[] {
  return [...inheritedIn(pipeline, file).values()].flat();
}

/** By name. */
const inheritedIn = query((pipeline: Pipeline, target: string) => {
  const found = new Map<Binding, Definition>();
  const depths = new Map([[target, 0]]);
  const timesAsked = new Map<string, number>();
  for (const [path, depth] of depths) {
    for (const { file, statement } of loadsOfPath(pipeline, path)) {
      const times = timesAsked.get(file) ?? 0;
      if (file === target || times === MOST_LOADS) continue;
      timesAsked.set(file, times + 1);
      for (const definition of ownAt(pipeline, file, statement)) found.set(definition.binding, definition);
      if (depth < LIMITS.callDepth && !depths.has(file)) depths.set(file, depth + 1);
    }
  }
  return groupBy(found.values(), ({ binding }) => binding.name);
});

function loadsOfPath(pipeline: Pipeline, path: string): ReturnType<typeof loadsWithContext> {
  const loaders = loadersByPath(pipeline).get(path) ?? [];
  return loaders.flatMap(([, file]) => loadsWithContext(pipeline, file)).filter((load) => load.path === path);
}

/** It parses no template, so it is quick in a large pipeline. */
const loadersByPath = query((pipeline: Pipeline) => {
  const loadsIn = (file: string) =>
    [...new Set(allTemplates(pipeline.files).loads(file).paths)].map((path) => [path, file] as const);
  return groupBy(templatePaths(pipeline).flatMap(loadsIn), ([path]) => path);
});

function loadsWithContext(pipeline: Pipeline, file: string): { file: string; path: string; statement: Node }[] {
  return (pipeline.template(file)?.loads ?? []).flatMap((statement) => {
    const path =
      statement.kind === 'extends' || statement.withContext ? loadedPath(pipeline, file, statement) : undefined;
    return path === undefined ? [] : [{ file, path, statement }];
  });
}

function ownAt(pipeline: Pipeline, file: string, statement: Node): Definition[] {
  // A parent renders after all of its child's top level.
  const offset = statement.kind === 'extends' ? (pipeline.template(file)?.text.length ?? 0) : statement.span.start;
  const visible = factsIn(pipeline, file).scopes.visibleAt(offset);
  return visible.filter(({ kind }) => kind !== 'implicit').map((binding) => ({ file, binding }));
}
