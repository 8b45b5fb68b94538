// Whether any run could give a rendering whose conditions were answered against their values.

import { isContextName } from '../context/names';
import { children, type Expression, type Node } from '../tree';

interface Condition {
  holds: boolean;
  /** Its value is another, or isn't known. */
  isAssumed: boolean;
  /** The last words of what it reads: `mode` for `params.mode`. */
  subjects: string[];
  /** It reads a variable of the template, which may have been made from anything. */
  isIndirect: boolean;
  /** For `x == 'literal'`, the text of `x`. */
  compared: string | undefined;
}

/** What one render takes for granted. In doubt, it counts as contradictory. */
export class Assumptions {
  /** What is read now only decides a condition. */
  isDeciding = false;
  private readonly conditions = new Map<string, Condition>();
  private last: Condition | undefined;
  /** The subjects whose values went into the text or into a variable. */
  private readonly used = new Set<string>();
  /** What was compared with literals, and had an `else` for any other value. */
  private readonly hasOthers = new Set<string | undefined>();
  /** The subjects that print as unknown, which agrees with any answer. */
  private readonly unknown = new Set<string>();
  private isInDoubt = false;

  noteRead(node: Expression): void {
    const word = this.isDeciding ? undefined : wordOf(node);
    if (word !== undefined) this.used.add(word);
  }

  noteAnswer(node: Expression, question: string, holds: boolean, real: boolean | undefined): void {
    this.last = this.conditions.get(question);
    if (this.last) {
      this.isInDoubt ||= real !== undefined && this.last.isAssumed !== (holds !== real);
      return;
    }
    const subjects: string[] = [];
    const isIndirect = gather(node, subjects);
    const isEquality = node.kind === 'compare' && node.rest.length === 1 && node.rest[0]?.operator === '==';
    const isLiteral = isEquality && ['string', 'constant'].includes(node.rest[0]?.operand.kind ?? '');
    const compared = isLiteral ? question.slice(0, node.first.span.end - node.span.start) : undefined;
    this.last = { holds, isAssumed: holds !== real, subjects, isIndirect, compared };
    this.conditions.set(question, this.last);
    if (real === undefined) for (const subject of subjects) this.unknown.add(subject);
  }

  noteDoubt(): void {
    this.isInDoubt = true;
  }

  noteElse(): void {
    this.hasOthers.add(this.last?.compared);
  }

  get isContradictory(): boolean {
    const all = [...this.conditions.values()];
    return this.isInDoubt || all.some((one) => one.isAssumed && this.conflicts(one, all));
  }

  private conflicts(assumed: Condition, all: Condition[]): boolean {
    const isUsed = ({ subjects }: Condition): boolean => subjects.some((subject) => this.used.has(subject));
    if (assumed.subjects.some((subject) => this.used.has(subject) && !this.unknown.has(subject))) return true;
    const cases = assumed.compared === undefined ? [assumed] : all.filter((one) => one.compared === assumed.compared);
    const met = cases.filter(({ holds }) => holds).length;
    // Cases with no `else` are taken to list all the values that there are.
    if (met > 1 || (cases.length > 1 && met === 0 && !this.hasOthers.has(assumed.compared))) return true;
    return all.some(
      (other) =>
        !cases.includes(other) &&
        (other.subjects.some((subject) => assumed.subjects.includes(subject)) ||
          (assumed.isIndirect && (other.isIndirect || isUsed(other))) ||
          (other.isIndirect && isUsed(assumed))),
    );
  }
}

/** The word that a name, or a member that is written out, ends in. */
function wordOf(node: Node): string | undefined {
  if (node.kind === 'name') return node.name === 'params' || node.name === 'var' ? undefined : node.name;
  if (node.kind === 'attribute') return /^(value|json|get)$/.test(node.name.name) ? undefined : node.name.name;
  if (node.kind === 'item') return node.key.kind === 'string' ? node.key.value : undefined;
  const isGet = node.kind === 'call' && node.callee.kind === 'attribute' && node.callee.name.name === 'get';
  const key = isGet ? node.args[0]?.value : undefined;
  return key?.kind === 'string' ? key.value : undefined;
}

/** Adds a condition's subjects, and says whether one is a variable of the template. */
function gather(condition: Node, subjects: string[]): boolean {
  let isIndirect = false;
  const waiting = [condition];
  for (const node of waiting) {
    const word = wordOf(node);
    if (word !== undefined) subjects.push(word);
    isIndirect ||= node.kind === 'name' && !isContextName(node.name);
    for (const child of children(node)) waiting.push(child);
  }
  return isIndirect;
}
