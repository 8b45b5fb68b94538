import type { Statement } from './statements';

interface Level {
  /** The verb of the statement that opened it. */
  verb: string;
  conditional: boolean;
}

const BRANCHES = new Set(['IF', 'ELSE', 'WHILE']);
const BLOCKS = new Set(['BEGIN', 'BEGIN TRY', 'BEGIN CATCH']);
const BLOCK_ENDS = new Set(['END', 'END TRY', 'END CATCH']);

/** Follows IF, ELSE, WHILE and blocks through the statements of a batch. */
export class Nesting {
  private readonly levels: Level[] = [];

  get depth(): number {
    return this.levels.length;
  }

  /** Whether the next statement stands under an IF, ELSE, WHILE or CATCH. */
  get conditional(): boolean {
    return this.levels.at(-1)?.conditional ?? false;
  }

  pass({ verb }: Statement, next: Statement | undefined): void {
    if (verb === ':') return;
    if (BRANCHES.has(verb) || BLOCKS.has(verb)) {
      this.levels.push({ verb, conditional: this.conditional || BRANCHES.has(verb) || verb === 'BEGIN CATCH' });
      return;
    }
    if (BLOCK_ENDS.has(verb)) {
      while (this.inBranch()) this.levels.pop();
      this.levels.pop();
      // A TRY and its CATCH are one statement.
      if (next?.verb === 'BEGIN CATCH') return;
    }
    while (this.inBranch()) if (this.levels.pop()?.verb === 'IF' && next?.verb === 'ELSE') return;
  }

  private inBranch(): boolean {
    return BRANCHES.has(this.levels.at(-1)?.verb ?? '');
  }
}
