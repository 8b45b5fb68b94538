import { markerAfter, type Statement } from './statements';
import type { Tokens } from './tokens';

const BRANCHES = new Set(['IF', 'ELSE', 'WHILE']);
const BLOCKS = new Set(['BEGIN', 'BEGIN TRY', 'BEGIN CATCH']);
const BLOCK_ENDS = new Set(['END', 'END TRY', 'END CATCH']);

/** Follows IF, ELSE, WHILE and blocks through the statements of a batch. */
export class Nesting {
  /** The verb of the statement that opened each level. */
  private readonly levels: string[] = [];
  private conditions = 0;

  constructor(private readonly tokens: Tokens) {}

  get depth(): number {
    return this.levels.length;
  }

  /** Whether the next statement stands under an IF, ELSE, WHILE or CATCH. */
  get conditional(): boolean {
    return this.conditions > 0;
  }

  pass(statement: Statement): void {
    const { verb } = statement;
    if (verb === ':') return;
    if (BRANCHES.has(verb) || BLOCKS.has(verb)) {
      this.levels.push(verb);
      if (isCondition(verb)) this.conditions++;
      return;
    }
    if (BLOCK_ENDS.has(verb)) {
      while (this.inBranch()) this.leave();
      this.leave();
      // A TRY and its CATCH are one statement.
      if (markerAfter(this.tokens, statement) === 'BEGIN CATCH') return;
    }
    const next = this.inBranch() && markerAfter(this.tokens, statement);
    while (this.inBranch()) if (this.leave() === 'IF' && next === 'ELSE') return;
  }

  private leave(): string {
    const verb = this.levels.pop() ?? '';
    if (isCondition(verb)) this.conditions--;
    return verb;
  }

  private inBranch(): boolean {
    return BRANCHES.has(this.levels.at(-1) ?? '');
  }
}

function isCondition(verb: string): boolean {
  return BRANCHES.has(verb) || verb === 'BEGIN CATCH';
}
