import type { Span } from '../../base';
import { ascendTo, currentDepth } from '../budget';
import { lookUpGlobal } from '../library/globals';
import type { OwnFilter } from '../library/library';
import { LIMITS } from '../limits';
import { ALREADY_REPORTED, asProblem, overLimit, type Problem } from '../problem';
import { isInAny } from '../source-map';
import type { Node, Template } from '../tree';
import type { Observer, Printed, RenderProblem, TemplateContext, TemplateHost } from '../types';
import type { Value } from '../values/value';
import type { Choices } from './choices';
import { compileProblems } from './compile-checks';
import { StandIns } from './stand-ins';

/** The state of one render. */
export class RenderSession {
  readonly problems: RenderProblem[] = [];
  readonly printed: Printed[] = [];
  /**
   * The innermost statement or expression under way, and its file. Whoever catches a problem finds its place here:
   * to catch and throw it again at each level would cost more than the rest of a render.
   */
  node: Node | undefined = undefined;
  file = '';
  /** How many tags have failed. Text that was captured while this rose has a gap. */
  failures = 0;
  readonly standIns = new StandIns();
  /** What a file sees even without the context. */
  global: (name: string) => Value | undefined = lookUpGlobal;
  ownFilter: OwnFilter | undefined = undefined;
  private readonly templates = new Map<string, Template | undefined>();
  private callDepth = 0;

  constructor(
    readonly context: Pick<TemplateContext, 'airflow' | 'logicalDate' | 'standIns' | 'macros'>,
    readonly host: TemplateHost,
    readonly observer?: Observer,
    readonly choices?: Choices,
  ) {}

  /** Airflow compiles a file when it first needs it, so that is when its syntax problems count. */
  load(file: string): Template | undefined {
    const known = this.templates.get(file);
    if (known || this.templates.has(file)) return known;
    const template = this.host.template(file);
    this.templates.set(file, template);
    if (!template) return undefined;
    for (const problems of [template.problems, compileProblems(template, this.context.airflow, this.ownFilter)]) {
      for (const problem of problems) if (this.admits(problem, file)) this.problems.push({ ...problem, file });
    }
    return template;
  }

  /** Gives a problem the place of what was under way when it was thrown, unless it has a narrower one. */
  placed(thrown: unknown): Problem {
    const problem = asProblem(thrown);
    if (problem === ALREADY_REPORTED) return problem;
    const { node } = this;
    problem.span ??= node && 'body' in node ? node.body.tag : node?.span;
    problem.file ??= this.file;
    return problem;
  }

  /** Notes what made a tag fail, so that the render can go on. A cap ends the whole render. */
  recover(thrown: unknown): void {
    const problem = this.placed(thrown);
    if (problem.kind === 'limit') throw problem;
    this.failures++;
    this.note(problem);
  }

  note(problem: Problem): void {
    if (problem === ALREADY_REPORTED) return;
    const { kind, message, file = '', span = { start: 0, end: 0 }, candidates } = problem;
    if (kind !== 'limit' && this.isInBrokenTag(file, span)) return;
    if (!this.admits({ kind, span }, file)) return;
    const { names } = this.standIns;
    if (names.size && this.context.standIns && kind !== 'unfaithful') {
      const doubt = `${message} That may be due to a stand-in, so it cannot be previewed faithfully: ${[...names].join(', ')}.`;
      this.problems.push({ kind: 'unfaithful', message: doubt, file, span });
    } else this.problems.push({ kind, message, file, span, ...(candidates && { candidates: candidates() }) });
  }

  /** Whether what `run` gives depends on the run. What fails has no value, and counts as varying. */
  probe<T>(run: () => T): { value: T | undefined; varies: boolean } {
    const { node, file, choices } = this;
    const before = choices?.varyingReads;
    const level = currentDepth();
    try {
      return { value: run(), varies: choices?.varyingReads !== before };
    } catch (thrown) {
      if (asProblem(thrown).kind === 'limit') throw thrown;
      this.node = node;
      this.file = file;
      ascendTo(level);
      return { value: undefined, varies: true };
    }
  }

  call<T>(run: () => T): T {
    if (this.callDepth >= LIMITS.callDepth) overLimit('The recursion here', LIMITS.callDepth, 'calls and includes');
    this.callDepth++;
    try {
      return run();
    } finally {
      this.callDepth--;
    }
  }

  private isInBrokenTag(file: string, { start }: Span): boolean {
    return isInAny(this.templates.get(file)?.brokenTags ?? [], start);
  }

  /** One problem for each place, and only so many; but always the limit that ends the render. */
  private admits({ kind, span }: Pick<RenderProblem, 'kind' | 'span'>, file: string): boolean {
    if (kind === 'limit') return true;
    const isTaken = (one: RenderProblem) =>
      one.span.start === span.start && one.span.end === span.end && one.file === file;
    return this.problems.length < LIMITS.problems && !this.problems.some(isTaken);
  }
}
