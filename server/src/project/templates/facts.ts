// What can be told of a template without rendering it, over every branch.

import { attached, insideQuotes, once } from '../../base';
import {
  analyzeScopes,
  type Binding,
  type Expression,
  type Identifier,
  type Node,
  type NodeOf,
  references,
  type StatementOf,
  type Template,
  walk,
} from '../../jinja';
import { type Region, regionFinder } from '../../tsql';
import { masked } from './masked';

/** A context name and the names that follow it, be they written `a.b`, `a['b']` or `a.get('b')`. */
export interface Access {
  root: NodeOf<'name'>;
  steps: AccessStep[];
  /** The whole expression. */
  node: Expression;
  /** Such as `var.value.region`. */
  path: string;
}

export interface AccessStep extends Identifier {
  via: 'attribute' | 'item' | 'get';
  /** The expression up to and including this step. */
  node: Expression;
}

export interface Facts {
  nodes: Node[];
  parents: Map<Node, Node>;
  scopes: ReturnType<typeof analyzeScopes>;
  /** For the names that the template itself may have defined. */
  bindingsOf: Map<NodeOf<'name'>, Binding[]>;
  accesses: Access[];
  outputs: StatementOf<'output'>[];
  /** The SQL string, bracketed name or comment that a tag stands in. */
  regionAround(offset: number): Region | undefined;
}

export const factsOf = attached(gather);

/** Apart from the other facts, since loading a pipeline needs only these. */
export const referencesOf = attached(references);

/** The step that names a param, or a key of the run's conf, which is how a param's override arrives. */
export function paramStep({ root, steps }: Access): AccessStep | undefined {
  if (root.name === 'params') return steps[0];
  const holder = root.name === 'dag_run' ? 'conf' : root.name === 'dag' || root.name === 'task' ? 'params' : undefined;
  return holder && steps[0]?.name === holder ? steps[1] : undefined;
}

function gather(template: Template): Facts {
  const nodes: Node[] = [];
  const outputs: Facts['outputs'] = [];
  const parents = new Map<Node, Node>();
  walk(template.body, (node, parent) => {
    nodes.push(node);
    if (node.kind === 'output') outputs.push(node);
    if (parent) parents.set(node, parent);
  });
  const scopes = analyzeScopes(template);
  const bindingsOf: Facts['bindingsOf'] = new Map();
  const accesses: Access[] = [];
  for (const { node, bindings, free } of scopes.uses) {
    if (bindings.length) bindingsOf.set(node, bindings);
    if (free) accesses.push(accessFrom(node, parents));
  }
  const finder = once(() => regionFinder(masked(template.text, nodes, 'x')));
  return {
    nodes,
    parents,
    scopes,
    bindingsOf,
    accesses,
    outputs,
    regionAround: (offset) => finder()(offset),
  };
}

function accessFrom(root: NodeOf<'name'>, parents: Map<Node, Node>): Access {
  const access: Access = { root, steps: [], node: root, path: root.name };
  for (let step = stepAfter(root, parents); step; step = stepAfter(step.node, parents)) {
    access.steps.push(step);
    access.node = step.node;
    access.path += `.${step.name}`;
  }
  return access;
}

export function stepAfter(object: Expression, parents: Map<Node, Node>): AccessStep | undefined {
  const node = parents.get(object);
  if (node?.kind === 'item' && node.object === object && node.key.kind === 'string') {
    return { name: node.key.value, span: insideQuotes(node.key.span), via: 'item', node };
  }
  if (node?.kind !== 'attribute') return undefined;
  const call = parents.get(node);
  const key =
    call?.kind === 'call' && call.callee === node && node.name.name === 'get' ? call.args[0]?.value : undefined;
  if (call?.kind === 'call' && key?.kind === 'string') {
    return { name: key.value, span: insideQuotes(key.span), via: 'get', node: call };
  }
  return { name: node.name.name, span: node.name.span, via: 'attribute', node };
}
