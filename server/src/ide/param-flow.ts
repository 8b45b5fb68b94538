// Where `params` goes when a template gives it another name or passes it to a macro.

import { append, type FileSpan, insideQuotes, query, type Span, weaklyMemoized } from '../base';
import { DICT_METHODS } from '../checks';
import { alternatives, type Binding, type Expression, type Identifier, type Node, ungrouped } from '../jinja';
import { loadableFiles, type Pipeline, templatePaths } from '../project';
import { type Definition, definitionsOf, factsIn, macroOf, original } from './bindings';

export interface ParamFlow {
  /** Each place that takes a param by its name. */
  keys: (FileSpan & { name: string })[];
  /** The first place that may take this param in a way that no edit can follow, and why. */
  doubt(name: string): (FileSpan & { why: string }) | undefined;
}

interface Placed {
  file: string;
  node: Expression;
}

interface Doubt extends FileSpan {
  why: string;
  concerns(name: string): boolean;
}

/** What the variables of all templates are given, and where they are read. */
interface Wiring {
  sources: Map<Binding, Placed[]>;
  targets: Map<Expression, Binding[]>;
  readers: Map<Binding, Placed[]>;
}

const HOLDERS = /^(params|dag_run\.conf|(dag|task)\.params)$/;
const PASSING_FILTERS = /^d(efault)?$/;
const COUNTING_FILTERS = /^(length|count)$/;

export const paramFlow = query((pipeline: Pipeline): ParamFlow => {
  const used = new Set(templatePaths(pipeline));
  const files = [...new Set([...used, ...(pipeline.lone ? [] : loadableFiles(pipeline))])];
  const wiring = wiringOf(pipeline, files);
  const holders = holdersIn(pipeline, files, wiring);
  const keys: ParamFlow['keys'] = [];
  const doubts: Doubt[] = [];

  for (const [node, file] of holders) {
    const { parents } = factsIn(pipeline, file);
    if (wiring.targets.has(node) || passedOn(node, parents.get(node))) continue;
    const key = keyTaken(node, parents);
    if (key === 'none') continue;
    const doubt = (why: string, concerns: Doubt['concerns']) => doubts.push({ file, span: node.span, why, concerns });
    if (key === 'all') doubt('uses the params as a whole, with their names', () => true);
    else if ('computed' in key) {
      const pattern = patternOf(pipeline, wiring, { file, node: key.computed }, new Set());
      doubt("works out a param's name", (name) => new RegExp(`^(?:${pattern})$`, 'su').test(name));
    } else {
      keys.push({ name: key.name, ...pipeline.locate({ file, span: key.span }) });
      if (takesOtherValues(pipeline, wiring, holders, { file, node }))
        doubt('reads that name from the params and from other values too', (name) => name === key.name);
    }
  }
  return { keys, doubt: (name) => doubts.find(({ file, concerns }) => used.has(file) && concerns(name)) };
});

function wiringOf(pipeline: Pipeline, files: string[]): Wiring {
  const wiring: Wiring = { sources: new Map(), targets: new Map(), readers: new Map() };
  for (const file of files) {
    for (const node of factsIn(pipeline, file).nodes) {
      for (const [binding, value] of assignments(pipeline, file, node)) {
        if (!binding) continue;
        append(wiring.sources, binding, { file, node: value });
        append(wiring.targets, value, binding);
      }
      if (node.kind === 'name' || node.kind === 'attribute')
        for (const { binding } of meaningsOf(pipeline, { file, node })) append(wiring.readers, binding, { file, node });
    }
  }
  return wiring;
}

/** The variables to which a node gives a value, each with that value. */
function assignments(pipeline: Pipeline, file: string, node: Node): [Binding | undefined, Expression][] {
  const at = ({ span }: { span: Span }, home = file) =>
    byStart(factsIn(pipeline, home).scopes.bindings).get(span.start);
  if (node.kind === 'set' || node.kind === 'with') {
    const pairs = node.kind === 'set' ? [node] : node.bindings;
    return pairs.map(({ target, value }) => [target.kind === 'variable' ? at(target) : undefined, value]);
  }
  if (node.kind === 'for' && node.target.kind === 'variable' && /^(list|tuple)$/.test(ungrouped(node.iterable).kind))
    return alternatives(node.iterable).map((item) => [at(node.target), item]);
  if (node.kind === 'macro') return node.parameters.flatMap((one) => (one.default ? [[at(one), one.default]] : []));
  if (node.kind !== 'call') return [];
  return definitionsOf(pipeline, file, node.callee).flatMap((definition) => {
    const macro = macroOf(pipeline, definition);
    const parameters = macro?.statement.parameters ?? [];
    return node.args.map((argument, index): [Binding | undefined, Expression] => {
      const named = argument.kind === 'keyword' && parameters.find(({ name }) => name === argument.name.name);
      const parameter = argument.kind === 'positional' ? parameters[index] : named;
      return [parameter ? at(parameter, macro?.file) : undefined, argument.value];
    });
  });
}

/** The expressions that may give the params, each with its file. */
function holdersIn(pipeline: Pipeline, files: string[], { targets, readers }: Wiring): Map<Expression, string> {
  const holders = new Map<Expression, string>();
  for (const file of files) {
    for (const { root, steps } of factsIn(pipeline, file).accesses) {
      if (root.name === 'params') holders.set(root, file);
      else if (steps[0] && HOLDERS.test(`${root.name}.${steps[0].name}`)) holders.set(steps[0].node, file);
    }
  }
  for (const [node, file] of holders) {
    const outer = passedOn(node, factsIn(pipeline, file).parents.get(node));
    if (outer) holders.set(outer, file);
    for (const binding of targets.get(node) ?? [])
      for (const reader of readers.get(binding) ?? []) holders.set(reader.node, reader.file);
  }
  return holders;
}

/** The expression around, if it may give the very same value. */
function passedOn(node: Expression, parent: Node | undefined): Expression | undefined {
  return parent && outcomesOf(parent).includes(node) ? (parent as Expression) : undefined;
}

/** The parts of an expression among which it only chooses. */
function outcomesOf(node: Node): Expression[] {
  if (node.kind === 'group') return [node.inner];
  if (node.kind === 'logical') return node.operator === 'or' ? [node.left, node.right] : [node.right];
  if (node.kind === 'conditional') return node.ifFalse ? [node.ifTrue, node.ifFalse] : [node.ifTrue];
  if (node.kind !== 'filter' || !PASSING_FILTERS.test(node.name.name)) return [];
  return [node.input, ...node.args.slice(0, 1).map(({ value }) => value)];
}

type Key = Identifier | { computed: Expression } | 'all' | 'none';

/** Which of the params' names matter to what is done with them. */
function keyTaken(holder: Expression, parents: Map<Node, Node>): Key {
  const parent = parents.get(holder);
  const keyOf = (written: Expression): Key => {
    const key = ungrouped(written);
    return key.kind === 'string' ? { name: key.value, span: insideQuotes(key.span) } : { computed: key };
  };
  switch (parent?.kind) {
    case 'item':
      return parent.object === holder ? keyOf(parent.key) : 'all';
    case 'attribute': {
      const call = parents.get(parent);
      const { name } = parent.name;
      if (call?.kind !== 'call' || call.callee !== parent || !DICT_METHODS.has(name)) return parent.name;
      if (/^(get|pop|setdefault)$/.test(name) && call.args[0]) return keyOf(call.args[0].value);
      return name === 'values' ? 'none' : 'all';
    }
    case 'compare': {
      const [first] = parent.rest;
      return first?.operand === holder && /in$/.test(first.operator) ? keyOf(parent.first) : 'none';
    }
    case 'filter':
      return COUNTING_FILTERS.test(parent.name.name) ? 'none' : 'all';
    case 'test':
      return parent.input === holder ? 'none' : 'all';
    case 'if':
    case 'unary':
    case 'logical':
    case 'conditional':
      return 'none';
    default:
      return 'all';
  }
}

/** Whether a holder may also be something else that has keys, as when a macro is called with a dict too. */
function takesOtherValues(
  pipeline: Pipeline,
  wiring: Wiring,
  holders: Map<Expression, string>,
  start: Placed,
): boolean {
  const reached = new Map([[start.node, start.file]]);
  for (const [node, file] of reached) {
    const isEmpty = node.kind === 'constant' || (node.kind === 'dict' && !node.entries.length);
    if (!holders.has(node) && !isEmpty) return true;
    for (const outcome of outcomesOf(node)) reached.set(outcome, file);
    for (const { binding } of meaningsOf(pipeline, { file, node }))
      for (const source of wiring.sources.get(binding) ?? []) reached.set(source.node, source.file);
  }
  return false;
}

/** A regular expression for the texts that an expression may give. A variable is followed once, which bounds the work. */
function patternOf(pipeline: Pipeline, wiring: Wiring, { file, node }: Placed, seen: Set<Binding>): string {
  const of = (part: Expression): string => `(?:${patternOf(pipeline, wiring, { file, node: part }, seen)})`;
  if (node.kind === 'string') return node.value.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  if (node.kind === 'concat') return node.items.map(of).join('');
  if (outcomesOf(node).length) return outcomesOf(node).map(of).join('|');
  const bindings = meaningsOf(pipeline, { file, node }).map(({ binding }) => binding);
  if (!bindings.length || bindings.some((one) => seen.has(one) || !wiring.sources.has(one))) return '.*';
  for (const binding of bindings) seen.add(binding);
  const sources = bindings.flatMap((binding) => wiring.sources.get(binding) ?? []);
  return sources.map((source) => patternOf(pipeline, wiring, source, seen)).join('|');
}

function meaningsOf(pipeline: Pipeline, { file, node }: Placed): Definition[] {
  return definitionsOf(pipeline, file, node).map((definition) => original(pipeline, definition));
}

const byStart = weaklyMemoized(
  (bindings: Binding[]) =>
    new Map(bindings.filter(({ kind }) => kind !== 'implicit').map((binding) => [binding.span.start, binding])),
);
