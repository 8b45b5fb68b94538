// The parts of nunjucks' parser that we build on. The package ships no types for it.
declare module 'nunjucks/src/parser.js' {
  /** What nunjucks' own rules build around the operands that ours return. */
  export type Operation<Operand> =
    | { typename: 'Or' | 'And' | 'Pow' | 'Concat'; left: Tree<Operand>; right: Tree<Operand> }
    | { typename: 'Not' | 'Neg' | 'Pos'; lineno: number; target: Tree<Operand> };
  export type Tree<Operand> = Operand | Operation<Operand>;

  export class Parser<Token, Operand> {
    protected peeked: Token | null;
    constructor(tokens: { nextToken(): Token });
    nextToken(): Token;
    peekToken(): Token;
    skipValue(type: string, value: string): boolean;
    skipSymbol(name: string): boolean;
    fail(message: string): never;
    parseOr(): Tree<Operand>;
    parseNot(): Tree<Operand>;
    parseIn(): Tree<Operand>;
    parseConcat(): Tree<Operand>;
    parseAdd(): Tree<Operand>;
    parsePow(): Tree<Operand>;
    parseUnary(noFilters?: boolean): Tree<Operand>;
    parsePrimary(): Tree<Operand>;
    parseFilter(input: Tree<Operand>): Tree<Operand>;
    parseWithContext(): boolean | null;
  }
}
