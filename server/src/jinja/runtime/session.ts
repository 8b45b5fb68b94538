import { LIMITS } from '../limits';
import { ALREADY_REPORTED, asProblem, overLimit, type Problem } from '../problem';
import { isInAny } from '../source-map';
import type { Node, Template } from '../tree';
import type { Observer, Printed, RenderProblem, Span, TemplateContext, TemplateHost } from '../types';
import type { Choices } from './choices';
import { compileProblems } from './compile-checks';

/** The state of one render. */
export class Session {
  readonly problems: RenderProblem[] = [];
  readonly printed: Printed[] = [];
  /**
   * The innermost statement or expression under way, and its file. Whoever catches a problem finds its place here:
   * to catch and throw it again at each level would cost more than the rest of a render.
   */
  node: Node | undefined = undefined;
  file = '';
  /** What the render took, once it has come to its end. */
  steps = 0;
  private readonly templates = new Map<string, Template | undefined>();
  private reported: Set<string> | undefined = undefined;
  private callDepth = 0;

  constructor(
    readonly context: Pick<TemplateContext, 'airflow' | 'logicalDate'>,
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
    for (const problem of template.problems) this.report({ ...problem, file });
    for (const problem of compileProblems(template, this.context.airflow)) this.report({ ...problem, file });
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
    this.note(problem);
  }

  note(problem: Problem): void {
    if (problem === ALREADY_REPORTED) return;
    const { kind, message, file = '', span = { start: 0, end: 0 }, candidates } = problem;
    if (kind !== 'limit' && this.isInBrokenTag(file, span)) return;
    this.report({ kind, message, file, span, ...(candidates && { candidates }) });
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

  private report(problem: RenderProblem): void {
    if (problem.kind !== 'limit' && this.problems.length >= LIMITS.problems) return;
    const place = `${problem.span.start} ${problem.span.end} ${problem.file}`;
    this.reported ??= new Set();
    if (problem.kind !== 'limit' && this.reported.has(place)) return;
    this.reported.add(place);
    this.problems.push(problem);
  }
}
