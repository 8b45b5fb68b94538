import { type Kind, libraryOf, unknownName } from '../library/apply';
import {
  type Argument,
  children,
  type FilterCall,
  type Identifier,
  type Node,
  type SyntaxProblem,
  type Template,
  variablesIn,
} from '../tree';
import type { AirflowVersion, Span } from '../types';
import { strip } from '../whitespace';
import { reads } from './symbols';

interface Place {
  /** Directly inside an `if`, where Jinja looks for a filter only when it is used. */
  isConditional: boolean;
  isTopLevel: boolean;
  isInLoop: boolean;
}

const cache = new WeakMap<Template, SyntaxProblem[]>();

/** What parses, but stops Jinja from compiling the file, whichever branches a run would take. */
export function compileProblems(template: Template, airflow: AirflowVersion): SyntaxProblem[] {
  const problems = cache.get(template) ?? check(template);
  cache.set(template, problems);
  // The doubtful ones are about versions of Jinja that only Airflow 2 came with.
  return airflow.major < 3 ? problems : problems.filter(({ kind }) => kind !== 'unfaithful');
}

function check(template: Template): SyntaxProblem[] {
  const problems: SyntaxProblem[] = [];
  const blocks: Identifier[] = [];
  const refuse = (span: Span, message: string) => problems.push({ kind: 'syntax', span, message });

  function refuseRepeats(names: Identifier[], what: string): void {
    const seen = new Set<string>();
    for (const { name, span } of names) {
      if (name && seen.has(name)) refuse(span, `The ${what} '${name}' stands here twice.`);
      seen.add(name);
    }
  }

  function checkCall(kind: Kind, { name, args }: FilterCall, isConditional: boolean): void {
    refuseRepeats(keywords(args), 'argument');
    if (isConditional || !name.name || libraryOf(kind).find(name.name)) return;
    const { message, candidates } = unknownName(kind, name.name);
    problems.push({ kind: 'syntax', span: name.span, message, candidates });
  }

  function checkNode(node: Node, place: Place): void {
    if (node.kind === 'filter' || node.kind === 'test') checkCall(node.kind, node, place.isConditional);
    if (node.kind === 'call') refuseRepeats(keywords(node.args), 'argument');
    if ('filters' in node) for (const filter of node.filters) checkCall('filter', filter, false);
    if (node.kind === 'extends' && !place.isTopLevel) refuse(node.span, "'extends' can't stand inside a block.");
    if ('target' in node && (place.isInLoop || node.kind === 'for')) {
      const loop = variablesIn(node.target).find(({ name }) => name === 'loop');
      if (loop) refuse(loop.span, "'loop' can't be assigned to inside a loop.");
    }
    if ('target' in node && node.target.kind === 'unpack' && node.target.items.some(({ kind }) => kind === 'field')) {
      const message =
        "Setting a namespace's attribute among several names cannot be previewed faithfully: older Jinja refuses it.";
      problems.push({ kind: 'unfaithful', span: node.target.span, message });
    }
    if ('parameters' in node) {
      refuseRepeats(node.parameters, 'parameter');
      const caller = node.parameters.find(({ name, default: fallback }) => name === 'caller' && !fallback);
      if (caller && reads(node.body.statements, 'caller'))
        refuse(caller.span, "The parameter 'caller' needs a default.");
    }
    if (node.kind === 'block') {
      blocks.push(node.name);
      const isBlank = node.body.statements.every((it) => it.kind === 'text' && strip(it.text) === '');
      if (node.required && !isBlank) refuse(node.body.tag, 'A required block can hold only comments and whitespace.');
    }
  }

  function visit(node: Node, place: Place): void {
    checkNode(node, place);
    for (const child of children(node)) visit(child, placeOf(child, node, place));
  }

  for (const statement of template.body) visit(statement, { isConditional: false, isTopLevel: true, isInLoop: false });
  refuseRepeats(blocks, 'block');
  return problems;
}

function placeOf(child: Node, parent: Node, place: Place): Place {
  if (parent.kind === 'if' || parent.kind === 'conditional') return { ...place, isConditional: true };
  const isOutside =
    !('body' in parent) ||
    (parent.kind === 'for' && child === parent.iterable) ||
    (parent.kind === 'callBlock' && child === parent.call) ||
    (parent.kind === 'with' && parent.bindings.some(({ value }) => value === child));
  return isOutside
    ? place
    : { isConditional: false, isTopLevel: false, isInLoop: place.isInLoop || parent.kind === 'for' };
}

function keywords(args: Argument[]): Identifier[] {
  return args.flatMap((argument) => (argument.kind === 'keyword' ? argument.name : []));
}
