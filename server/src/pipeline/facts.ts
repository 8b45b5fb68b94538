// What can be told of a template without rendering it, over every branch.
import {
  analyzeScopes,
  type Binding,
  type Expression,
  type Identifier,
  type Node,
  type NodeOf,
  type StatementOf,
  type Template,
  walk,
} from '../jinja';
import { type Region, regions } from '../tsql/regions';
import { unquoted } from './templates';

/** A context name and the names that follow it, be they written `a.b`, `a['b']` or `a.get('b')`. */
export interface Access {
  root: NodeOf<'name'>;
  steps: Step[];
  /** The whole expression. */
  node: Expression;
  /** Such as `var.value.region`. */
  path: string;
}

export interface Step extends Identifier {
  via: 'attribute' | 'item' | 'get';
  /** The expression up to and including this step. */
  node: Expression;
}

export interface Facts {
  nodes: Node[];
  parents: Map<Node, Node>;
  scopes: ReturnType<typeof analyzeScopes>;
  bindingsOf: Map<NodeOf<'name'>, Binding[]>;
  accesses: Access[];
  outputs: StatementOf<'output'>[];
  /** The SQL string, bracketed name or comment that a tag stands in. */
  regionAround(offset: number): Region | undefined;
}

const known = new WeakMap<Template, Facts>();

export function factsOf(template: Template): Facts {
  const facts = known.get(template) ?? gather(template);
  known.set(template, facts);
  return facts;
}

/** The step that names a param, or a key of the run's conf, which is how a param's override arrives. */
export function paramStep({ root, steps }: Access): Step | undefined {
  if (root.name === 'params') return steps[0];
  return ['dag.params', 'task.params', 'dag_run.conf'].includes(`${root.name}.${steps[0]?.name}`)
    ? steps[1]
    : undefined;
}

function gather(template: Template): Facts {
  const nodes: Node[] = [];
  const parents = new Map<Node, Node>();
  walk(template.body, (node, parent) => {
    nodes.push(node);
    if (parent) parents.set(node, parent);
  });
  const scopes = analyzeScopes(template);
  let sqlRegions: Region[] | undefined;
  return {
    nodes,
    parents,
    scopes,
    bindingsOf: new Map(scopes.uses.map(({ node, bindings }) => [node, bindings])),
    accesses: scopes.uses.filter(({ free }) => free).map(({ node }) => accessFrom(node, parents)),
    outputs: nodes.filter((node) => node.kind === 'output'),
    regionAround(offset) {
      sqlRegions ??= regions(withoutTags(template.text, nodes));
      return regionHolding(sqlRegions, offset);
    },
  };
}

/** The region that has text on both sides of `offset`. */
export function regionHolding(sorted: Region[], offset: number): Region | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle]?.start ?? 0) < offset) low = middle + 1;
    else high = middle;
  }
  const region = sorted[low - 1];
  return region && offset < region.end ? region : undefined;
}

function accessFrom(root: NodeOf<'name'>, parents: Map<Node, Node>): Access {
  const steps: Step[] = [];
  for (let step = stepAfter(root, parents); step; step = stepAfter(step.node, parents)) steps.push(step);
  return { root, steps, node: steps.at(-1)?.node ?? root, path: [root, ...steps].map(({ name }) => name).join('.') };
}

function stepAfter(object: Expression, parents: Map<Node, Node>): Step | undefined {
  const node = parents.get(object);
  if (node?.kind === 'item' && node.object === object && node.key.kind === 'string') {
    return { name: node.key.value, span: unquoted(node.key.span), via: 'item', node };
  }
  if (node?.kind !== 'attribute') return undefined;
  const call = parents.get(node);
  const key =
    call?.kind === 'call' && call.callee === node && node.name.name === 'get' ? call.args[0]?.value : undefined;
  if (call?.kind === 'call' && key?.kind === 'string') {
    return { name: key.value, span: unquoted(key.span), via: 'get', node: call };
  }
  return { ...node.name, via: 'attribute', node };
}

/** The same length and lines, with a letter for each character that isn't SQL. */
function withoutTags(text: string, nodes: Node[]): string {
  let done = 0;
  const parts = nodes
    .filter(({ kind }) => kind === 'text')
    .map(({ span }) => {
      const blanked = text.slice(done, span.start).replace(/[^\r\n]/g, 'x');
      done = span.end;
      return blanked + text.slice(span.start, span.end);
    });
  return parts.join('') + text.slice(done).replace(/[^\r\n]/g, 'x');
}
