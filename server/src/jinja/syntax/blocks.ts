import type { Span } from '../../base';
import { LIMITS } from '../limits';
import { overLimitMessage } from '../problem';
import type { Body, Statement, Template } from '../tree';
import { bodyAfter, type Tag } from './tag-parser';

interface OpenBlock {
  name: string;
  statement: Statement;
  opening: Span;
  body: Body;
  hasElse: boolean;
}

/** Nests tags into blocks. A tag that fits nowhere is reported and left out; an unclosed block keeps its body. */
export class BlockBuilder {
  private readonly open: OpenBlock[] = [];
  /** How many of the open blocks are past the limit, and so not in the tree. */
  private tooDeep = 0;

  constructor(private readonly template: Template) {}

  /** Where the next statement goes. */
  get statements(): Statement[] {
    return this.open.at(-1)?.body.statements ?? this.template.body;
  }

  add(name: string, tag: Tag, span: Span): void {
    if (tag.role === 'whole') this.place(tag.statement);
    else if (tag.role === 'open') this.begin(name, tag, span);
    else if (this.tooDeep > 0) this.tooDeep -= tag.role === 'close' ? 1 : 0;
    else if (tag.role === 'more') this.branch(name, tag, span);
    else this.end(name.slice('end'.length), tag, span);
  }

  /** Closes what is still open above `depth`, at `offset`. */
  abandon(depth: number, offset: number): void {
    if (depth === this.open.length) return;
    for (const { name, statement, opening, body } of this.open.splice(depth)) {
      body.span.end = statement.span.end = Math.max(offset, body.span.start);
      if (statement.kind !== 'broken') this.report(opening, `This '${name}' is never closed with {% end${name} %}.`);
    }
  }

  private place(statement: Statement): void {
    this.statements.push(statement);
    const { kind } = statement;
    if (kind === 'block') this.template.blocks.push(statement);
    else if (kind === 'include' || kind === 'import' || kind === 'from' || kind === 'extends') {
      this.template.loads.push(statement);
    } else if (repeats(statement) && !this.open.some((block) => repeats(block.statement))) {
      this.template.repeated.push(statement.span);
    }
  }

  private begin(name: string, { statement, body }: Tag & { role: 'open' }, span: Span): void {
    if (this.open.length === LIMITS.blockDepth) {
      if (this.tooDeep++ > 0) return;
      const message = overLimitMessage('The nesting of blocks', LIMITS.blockDepth, 'levels');
      this.template.problems.push({ kind: 'limit', span, message });
      return;
    }
    body.span = { start: span.end, end: span.end };
    this.place(statement);
    this.open.push({ name, statement, opening: span, body, hasElse: false });
  }

  private branch(name: string, { test }: Tag & { role: 'more' }, span: Span): void {
    const block = this.open.at(-1);
    if (!block || block.hasElse || !(block.name === 'if' || (block.name === 'for' && !test))) {
      this.report(span, block?.hasElse ? `No '${name}' can follow an 'else'.` : `This '${name}' belongs to no 'if'.`);
      return;
    }
    const body = bodyAfter(span);
    if (block.statement.kind === 'if') block.statement.branches.push({ test, body });
    else if (block.statement.kind === 'for') block.statement.otherwise = body;
    else if (block.statement.kind === 'broken') block.statement.bodies.push(body);
    block.body.span.end = span.start;
    block.body = body;
    block.hasElse = !test;
  }

  private end(name: string, { blockName }: Tag & { role: 'close' }, span: Span): void {
    const depth = this.open.findLastIndex((block) => block.name === name);
    const block = this.open[depth];
    if (!block) {
      this.report(span, `This 'end${name}' closes no '${name}'.`);
      return;
    }
    this.abandon(depth + 1, span.start);
    this.open.pop();
    const { statement, body } = block;
    body.span.end = span.start;
    statement.span.end = span.end;
    if (blockName && statement.kind === 'block' && statement.name.name !== blockName) {
      this.report(span, `This closes the block '${statement.name.name}', not '${blockName}'.`);
    }
  }

  private report(span: Span, message: string): void {
    this.template.problems.push({ kind: 'syntax', span, message });
  }
}

function repeats({ kind }: Statement): boolean {
  return kind === 'for' || kind === 'macro';
}
