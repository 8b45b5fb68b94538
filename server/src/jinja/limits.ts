/** Where a render stops with a `limit` problem. Each is far above what a real script needs. */
export const LIMITS = {
  /** Stretches of text, lines that end in CR, and tokens inside tags, in one file. */
  templateParts: 1_500_000,
  /** Syntax problems in one file. What comes after them is not read. */
  mistakes: 1000,
  /** Levels of operators and brackets in one expression. */
  expressionDepth: 150,
  /** Blocks inside one another in one file. Python refuses more than 20 loops. */
  blockDepth: 20,
  /** Macro calls, includes and recursive loops under way at once. Python gives up at about twice as many. */
  callDepth: 100,
  /** Blocks and expressions under way at once, and the levels of a nested value. */
  depth: 500,
  /** Statements and expressions evaluated, and items that operations on values went through. */
  steps: 10_000_000,
  /** Characters in one string. */
  stringLength: 32_000_000,
  /** Items in one list, tuple or dict. */
  collectionSize: 1_000_000,
  /** Digits of an integer; Python refuses to print more. */
  integerDigits: 4300,
  /** Characters of rendered SQL. */
  outputLength: 32_000_000,
  /** Renderings of one file that `renderBranches` makes. */
  branchRenderings: 200,
  /** Problems that one render collects. */
  problems: 100,
} as const;
