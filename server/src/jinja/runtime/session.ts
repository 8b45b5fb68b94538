import { LIMITS } from '../limits';
import { ALREADY_REPORTED, asProblem, overLimit, type Problem } from '../problem';
import { lastIndexAtOrBefore } from '../source-map';
import type { Template } from '../tree';
import type { Observer, Printed, RenderProblem, Span, TemplateContext, TemplateHost } from '../types';
import type { Choices } from './choices';
import { compileProblems } from './compile-checks';

/** The state of one render. */
export class Session {
  readonly problems: RenderProblem[] = [];
  readonly printed: Printed[] = [];
  private readonly templates = new Map<string, Template | undefined>();
  private readonly reported = new Set<string>();
  private callDepth = 0;

  constructor(
    readonly context: Pick<TemplateContext, 'airflow' | 'logicalDate'>,
    readonly host: TemplateHost,
    readonly observer?: Observer,
    readonly choices?: Choices,
  ) {}

  /** Airflow compiles a file when it first needs it, so that is when its syntax problems count. */
  load(file: string): Template | undefined {
    if (this.templates.has(file)) return this.templates.get(file);
    const template = this.host.template(file);
    this.templates.set(file, template);
    for (const problem of template ? [...template.problems, ...compileProblems(template, this.context.airflow)] : []) {
      this.report({ ...problem, file });
    }
    return template;
  }

  /** Notes what made a tag fail, so that the render can go on. A cap ends the whole render. */
  recover(thrown: unknown, file: string, span: Span): void {
    const problem = placed(thrown, file, span);
    if (problem.kind === 'limit') throw problem;
    this.note(problem);
  }

  note(problem: Problem): void {
    const { kind, message, file = '', span = { start: 0, end: 0 }, candidates } = problem;
    if (problem === ALREADY_REPORTED || (kind !== 'limit' && this.isInBrokenTag(file, span))) return;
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
    const tags = this.templates.get(file)?.brokenTags ?? [];
    return start < (tags[lastIndexAtOrBefore(tags, start, (tag) => tag.start)]?.end ?? 0);
  }

  private report(problem: RenderProblem): void {
    const place = `${problem.span.start} ${problem.span.end} ${problem.file}`;
    if (problem.kind !== 'limit' && (this.reported.has(place) || this.problems.length >= LIMITS.problems)) return;
    this.reported.add(place);
    this.problems.push(problem);
  }
}

/** Gives a problem this place, unless it has a narrower one. */
export function placed(thrown: unknown, file: string, span: Span): Problem {
  const problem = asProblem(thrown);
  if (problem === ALREADY_REPORTED) return problem;
  problem.span ??= span;
  problem.file ??= file;
  return problem;
}
