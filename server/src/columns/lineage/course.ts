// The ways that control can take through a body, as points between which something is stored.
import { memoized } from '../../base';
import type { Expression, Statement, While } from '../../tsql';
import { join, NOWHERE, type Point } from './cells';

export interface Ends {
  /** Where it ends or returns. */
  returned: Point;
  /** That, or where it throws. */
  ended: Point;
}

export interface Standing {
  /** No IF, loop or CATCH holds it. */
  isCertain: boolean;
  /** How many statements hold it. */
  depth: number;
}

/** Gives the point after a statement, not counting those that it holds. */
export type Perform = (statement: Statement, before: Point, standing: Standing) => Point;

interface Around extends Standing {
  loop?: { head: Point; breaks: Point[] };
  /** The points at which the innermost TRY may be left. */
  tried?: Point[];
}

export function follow(statements: readonly Statement[], sql: string, start: Point, perform: Perform): Ends {
  const returns: Point[] = [];
  const throws: Point[] = [];
  const saved: Point[] = [];
  const labelled = memoized((_label: string): Point => ({ before: [], isOpen: true }));
  const textOf = ({ start: from, end }: Statement | Expression): string => sql.slice(from, end);

  const all = (list: readonly Statement[], from: Point, around: Around): Point =>
    list.reduce((point, statement) => one(statement, point, around), from);

  function one(statement: Statement | undefined, from: Point, outer: Around): Point {
    if (!statement) return from;
    const point = perform(statement, from, outer);
    const around = { ...outer, depth: outer.depth + 1 };
    if (point !== from) around.tried?.push(point);
    const inner = { ...around, isCertain: false };
    switch (statement.kind) {
      case 'block':
        return all(statement.body, point, around);
      case 'if':
        return join(
          [...statement.arms.map(({ body }) => body), statement.otherwise].map((arm) => one(arm, point, inner)),
        );
      case 'while':
        return loop(statement, point, inner);
      case 'try': {
        const tried = [point];
        const done = all(statement.body, point, { ...around, tried });
        // Whatever stops the inner CATCH finds these values too.
        const failed = join(tried);
        around.tried?.push(failed);
        return join([done, all(statement.handler?.body ?? [], failed, inner)]);
      }
      case 'command':
        if (statement.verb === 'BEGIN TRANSACTION' || statement.verb === 'SAVE TRANSACTION') saved.push(point);
        if (statement.verb === 'ROLLBACK' && point !== NOWHERE) return { before: [point], restored: [...saved] };
        return jump(statement.verb, textOf(statement), point, around);
      default:
        return point;
    }
  }

  function loop({ condition, body }: While, from: Point, around: Around): Point {
    const head: Point = { before: [from], isOpen: true };
    const breaks: Point[] = [];
    head.before.push(one(body, head, { ...around, loop: { head, breaks } }));
    const isEndless = /^[(\s]*(\d+)\s*=\s*\1[)\s]*$/.test(textOf(condition)) && breaks.length > 0;
    return join(isEndless ? breaks : [head, ...breaks]);
  }

  function jump(verb: string, text: string, point: Point, { loop: inLoop, tried }: Around): Point {
    const label = (): Point => labelled(/([^\s:/]*)\s*:?$/.exec(text)?.[1]?.toLowerCase() ?? '');
    if (verb === ':') {
      label().before.push(point);
      return label();
    }
    const targets: Record<string, Point[] | undefined> = {
      RETURN: returns,
      THROW: tried ?? throws,
      BREAK: inLoop?.breaks,
      CONTINUE: inLoop?.head.before,
    };
    const to = verb === 'GOTO' ? label().before : targets[verb];
    if (!to) return point;
    to.push(point);
    return NOWHERE;
  }

  returns.push(all(statements, start, { isCertain: true, depth: 0 }));
  return { returned: join(returns), ended: join([...returns, ...throws]) };
}
