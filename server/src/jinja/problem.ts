import type { Span } from '../base';

/** How Airflow would fail, or `unfaithful` where we can't tell what it would do, or `limit` past one of our caps. */
export type ProblemKind =
  | 'syntax'
  | 'undefined'
  | 'not_found'
  | 'security'
  | 'type'
  | 'value'
  | 'zero_division'
  | 'variable_missing'
  | 'runtime'
  | 'limit'
  /** It needs one of the team's macros, whose stand-in this render may not use. */
  | 'stand_in'
  | 'unfaithful';

/**
 * Thrown to abandon a tag; never leaves this folder. Not an Error, because half-typed text raises many and a stack
 * trace is dear. The innermost expression that sees one without a place gives it its own.
 */
export class Problem {
  file?: string;

  constructor(
    readonly kind: ProblemKind,
    readonly message: string,
    public span?: Span,
    /** Asked for only if the problem is reported, since they can be many. */
    public candidates?: () => string[],
  ) {}
}

/** Abandons a tag that depends on something whose problem is already reported. */
export const ALREADY_REPORTED = new Problem('runtime', '', { start: 0, end: 0 });

export function fail(kind: ProblemKind, message: string): never {
  throw new Problem(kind, message);
}

/** For what Airflow can do and we can't promise to do alike. `construct` starts the sentence. */
export function unfaithful(construct: string, reason?: string): never {
  fail('unfaithful', `${construct} cannot be previewed faithfully${reason ? `: ${reason}` : ''}.`);
}

export function overLimit(what: string, limit: number, unit: string): never {
  fail('limit', overLimitMessage(what, limit, unit));
}

export function overLimitMessage(what: string, limit: number, unit: string): string {
  return `${what} is over the limit of ${String(limit).replace(/\B(?=(\d{3})+$)/g, ',')} ${unit}.`;
}

/** Rethrows whatever is a fault of ours and not of the template. */
export function asProblem(thrown: unknown): Problem {
  if (thrown instanceof Problem) return thrown;
  throw thrown;
}
