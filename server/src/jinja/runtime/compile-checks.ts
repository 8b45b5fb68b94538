import { type Span, weaklyMemoized } from '../../base';
import { type LibraryKind, libraryOf, type OwnFilter, unknownName } from '../library/library';
import {
  type Argument,
  children,
  type FilterCall,
  type Identifier,
  type Node,
  type StatementOf,
  type SyntaxProblem,
  type Target,
  type Template,
  variablesIn,
} from '../tree';
import type { AirflowVersion } from '../types';
import { strip } from '../whitespace';
import { reads } from './symbols';

interface Surroundings {
  /** Directly inside an `if`, where Jinja looks for a filter only when it is used. */
  isConditional: boolean;
  isTopLevel: boolean;
  isInLoop: boolean;
}

const problemsOf = weaklyMemoized((template: Template) => new CompileCheck(template).problems);

/** What parses, but stops Jinja from compiling the file, whichever branches a run would take. */
export function compileProblems(template: Template, airflow: AirflowVersion, own?: OwnFilter): SyntaxProblem[] {
  const isOwn = ({ span, message }: SyntaxProblem): boolean => {
    const name = template.text.slice(span.start, span.end);
    return !!own?.(name) && message === unknownName('filter', name).message;
  };
  const problems = own ? problemsOf(template).filter((one) => !isOwn(one)) : problemsOf(template);
  // The doubtful ones are about versions of Jinja that only Airflow 2 came with.
  return airflow.major < 3 || problems.length === 0 ? problems : problems.filter(({ kind }) => kind !== 'unfaithful');
}

class CompileCheck {
  readonly problems: SyntaxProblem[] = [];

  constructor({ body, blocks }: Template) {
    for (const statement of body) this.visit(statement, { isConditional: false, isTopLevel: true, isInLoop: false });
    const names = blocks.map(({ name }) => name);
    this.refuseRepeats(names, 'block');
  }

  private visit(node: Node, place: Surroundings): void {
    this.check(node, place);
    for (const child of children(node)) if (child.kind !== 'text') this.visit(child, placeOf(child, node, place));
  }

  private check(node: Node, { isConditional, isTopLevel, isInLoop }: Surroundings): void {
    switch (node.kind) {
      case 'filter':
      case 'test':
        this.checkCall(node.kind, node, isConditional);
        break;
      case 'call':
        this.checkKeywords(node.args);
        break;
      case 'for':
      case 'set':
        this.checkTarget(node.target, isInLoop || node.kind === 'for');
        break;
      case 'setBlock':
      case 'filterBlock':
        for (const filter of node.filters) this.checkCall('filter', filter, false);
        if (node.kind === 'setBlock') this.checkTarget(node.target, isInLoop);
        break;
      case 'macro':
      case 'callBlock':
        this.checkParameters(node);
        break;
      case 'extends':
        if (!isTopLevel) this.refuse(node.span, "'extends' can't stand inside a block.");
        break;
      case 'block':
        if (node.required && !node.body.statements.every((it) => it.kind === 'text' && strip(it.text) === '')) {
          this.refuse(node.body.tag, 'A required block can hold only comments and whitespace.');
        }
    }
  }

  private checkCall(kind: LibraryKind, { name, args }: FilterCall, isConditional: boolean): void {
    this.checkKeywords(args);
    if (isConditional || !name.name || libraryOf(kind).find(name.name)) return;
    const { message, candidates } = unknownName(kind, name.name);
    this.problems.push({ kind: 'syntax', span: name.span, message, candidates });
  }

  private checkKeywords(args: Argument[]): void {
    const names = args.filter((argument) => argument.kind === 'keyword').map(({ name }) => name);
    this.refuseRepeats(names, 'argument');
  }

  private checkTarget(target: Target, isInLoop: boolean): void {
    const loop = isInLoop && variablesIn(target).find(({ name }) => name === 'loop');
    if (loop) this.refuse(loop.span, "'loop' can't be assigned to inside a loop.");
    if (target.kind === 'unpack' && target.items.some(({ kind }) => kind === 'field')) {
      const message =
        "Setting a namespace's attribute among several names cannot be previewed faithfully: older Jinja refuses it.";
      this.problems.push({ kind: 'unfaithful', span: target.span, message });
    }
  }

  private checkParameters({ parameters, body }: StatementOf<'macro' | 'callBlock'>): void {
    this.refuseRepeats(parameters, 'parameter');
    const caller = parameters.find(({ name, default: fallback }) => name === 'caller' && !fallback);
    if (caller && reads(body.statements, 'caller')) this.refuse(caller.span, "The parameter 'caller' needs a default.");
  }

  private refuseRepeats(names: Identifier[], what: string): void {
    if (names.length < 2) return;
    const seen = new Set<string>();
    for (const { name, span } of names) {
      if (name && seen.has(name)) this.refuse(span, `The ${what} '${name}' stands here twice.`);
      seen.add(name);
    }
  }

  private refuse(span: Span, message: string): void {
    this.problems.push({ kind: 'syntax', span, message });
  }
}

function placeOf(child: Node, parent: Node, place: Surroundings): Surroundings {
  const { isTopLevel, isInLoop } = place;
  if (parent.kind === 'if' || parent.kind === 'conditional') return { isConditional: true, isTopLevel, isInLoop };
  const isOutside =
    !('body' in parent) ||
    (parent.kind === 'for' && child === parent.iterable) ||
    (parent.kind === 'callBlock' && child === parent.call) ||
    (parent.kind === 'with' && child.span.start < parent.body.span.start);
  return isOutside ? place : { isConditional: false, isTopLevel: false, isInLoop: isInLoop || parent.kind === 'for' };
}
