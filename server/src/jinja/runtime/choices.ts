import type { FileSpan } from '../../base';
import { LIMITS } from '../limits';
import { ALREADY_REPORTED } from '../problem';
import type { Expression } from '../tree';
import { LazyProxy, type Value } from '../values/value';
import { Assumptions } from './assumptions';

/** The text of a condition, and whether it holds. Conditions that are written alike get one answer. */
type Answer = [question: string, holds: boolean];

/** Printed for a value that isn't known. The T-SQL parser reads it as part of a name, or as any SQL. */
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
  /** Those of the render in progress. */
  assumptions = new Assumptions();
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
    this.assumptions = new Assumptions();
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

  /** `real`, or true if that isn't known, unless this render is to show the other outcome. */
  answer(node: Expression, file: string, question: string, real: boolean | undefined): boolean {
    const holds = this.forced.get(question) ?? real ?? true;
    this.assumptions.noteAnswer(node, question, holds, real);
    const want = this.wanted.get(node);
    if (want && want.first !== holds) want.path = undefined;
    else if (!want && this.path.length < LONGEST_PATH) {
      this.wanted.set(node, { file, first: holds, path: [...this.path, [question, !holds]] });
    } else if (!want) this.outOfReach ??= { file, span: node.span };
    this.path.push([question, holds]);
    return holds;
  }
}
