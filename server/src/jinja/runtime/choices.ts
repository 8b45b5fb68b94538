import { ascendTo, currentDepth } from '../budget';
import { LIMITS } from '../limits';
import { ALREADY_REPORTED, asProblem } from '../problem';
import { isInAny } from '../source-map';
import { type Expression, ungrouped } from '../tree';
import type { FileSpan } from '../types';
import { isTrue } from '../values/protocols';
import { LazyProxy, type Value } from '../values/value';
import { evaluate } from './expressions';
import type { Scope } from './scope';

/** The text of a condition, and whether it holds. Conditions that are written alike get one answer. */
export type Answer = [question: string, holds: boolean];

/** Printed for a value that isn't known. The T-SQL scanner reads it as part of a name. */
export const UNKNOWN = '\ufffc';

/** An arm behind more answers than this is in a chain of `elif` that has more arms than there are renderings. */
const LONGEST_PATH = LIMITS.branchRenderings;

/** In a variable, a value that another run may not share. Without one, the value is unknown. */
export class Varying extends LazyProxy {
  constructor(choices: Choices, value: Value | undefined) {
    super(() => {
      choices.varyingReads++;
      if (value === undefined) throw ALREADY_REPORTED;
      return value;
    });
  }
}

/** Steers successive renders of one file, so that each condition that depends on the run is seen both ways. */
export class Choices {
  varyingReads = 0;
  /** The first condition that the planned render is to show the other way. */
  aim: FileSpan | undefined = undefined;
  /** The first that lies too far down a chain to be aimed at. */
  outOfReach: FileSpan | undefined = undefined;
  private forced = new Map<string, boolean>();
  /** The answers that led to what is being rendered. */
  private readonly path: Answer[] = [];
  /** By condition: the answers that lead to the outcome it has not had, or nothing once it has had both. */
  private readonly wanted = new Map<Expression, { file: string; first: boolean; path?: Answer[] }>();

  /** Aims the next render at as many missing outcomes as go together. False when none is left. */
  planNext(): boolean {
    this.forced = new Map();
    this.aim = undefined;
    for (const [{ span }, want] of this.wanted) {
      if (!want.path?.every(([question, holds]) => (this.forced.get(question) ?? holds) === holds)) continue;
      for (const answer of want.path) this.forced.set(...answer);
      want.path = undefined;
      this.aim ??= { file: want.file, span };
    }
    return this.forced.size > 0;
  }

  /** Runs a choice together with the arm that it takes. */
  within<T>(run: () => T): T {
    const { length } = this.path;
    try {
      return run();
    } finally {
      this.path.length = length;
    }
  }

  /** Each part of `a and not b` is a choice of its own, so that one such as `loop.last` keeps its real value. */
  holds(condition: Expression, scope: Scope): boolean {
    const node = ungrouped(condition);
    if (node.kind === 'unary' && node.operator === 'not') return !this.holds(node.operand, scope);
    if (node.kind === 'logical') {
      const left = this.holds(node.left, scope);
      return left === (node.operator === 'or') ? left : this.holds(node.right, scope);
    }
    const { value, varies } = this.observe(scope, () => isTrue(evaluate(node, scope)));
    return varies || isAskedOnce(node, scope) ? this.choose(node, scope, value ?? true) : value === true;
  }

  /** The answer for a condition that could go either way; `real` unless this render is to show the other. */
  choose(node: Expression, scope: Scope, real: boolean): boolean {
    const question = scope.session.load(scope.file)?.text.slice(node.span.start, node.span.end) ?? '';
    const holds = this.forced.get(question) ?? real;
    const want = this.wanted.get(node);
    if (want && want.first !== holds) want.path = undefined;
    else if (!want && this.path.length < LONGEST_PATH) {
      this.wanted.set(node, { file: scope.file, first: holds, path: [...this.path, [question, !holds]] });
    } else if (!want) this.outOfReach ??= { file: scope.file, span: node.span };
    this.path.push([question, holds]);
    return holds;
  }

  /** The value for a variable or a macro's argument, which remembers whether it depends on the run. */
  traced(node: Expression, scope: Scope): Value {
    const { value, varies } = this.observe(scope, () => evaluate(node, scope));
    return varies || value === undefined ? new Varying(this, value) : value;
  }

  /** What fails has no value, and counts as varying. */
  observe<T>({ session }: Scope, run: () => T): { value: T | undefined; varies: boolean } {
    const before = this.varyingReads;
    const { node, file } = session;
    const level = currentDepth();
    try {
      return { value: run(), varies: this.varyingReads > before };
    } catch (thrown) {
      if (asProblem(thrown).kind === 'limit') throw thrown;
      session.node = node;
      session.file = file;
      ascendTo(level);
      return { value: undefined, varies: true };
    }
  }
}

/** Outside loops and macros even a fixed condition counts both ways, as with `{% set reload = false %}`. */
function isAskedOnce({ span }: Expression, { session, file }: Scope): boolean {
  const template = session.load(file);
  return template !== undefined && !isInAny(template.repeated, span.start);
}
