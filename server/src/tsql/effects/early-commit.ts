// Follows @@TRANCOUNT through a script that runs as one transaction, to where it would commit a part of its work.
import { append, memoized, type Span, weaklyMemoized } from '../../base';
import { parse } from '../parser/parse';
import { codeOnly } from '../syntax/regions';
import type { Command, Execute, Expression, If, Name, ParsedScript, Statement, While } from '../tree';
import { allStatements, firstSelectOf } from '../tree';
import { mayRaise } from './catches';
import { dynamicSql, joined } from './dynamic-sql';
import { targetOf } from './targets';
import { firstWordsOf, TRANSACTION_DEPTH, WHOLE_ROLLBACK } from './transactions';

/** A procedure or trigger, or with no name a piece of dynamic SQL. */
export interface Code {
  name?: string;
  sql: string;
  body: Statement[];
}

export interface Routines {
  called(procedure: Name): Code | undefined;
  fired(table: Name, verb: string): Code[];
}

export interface EarlyCommit {
  /** The script's own statement that leads to it. */
  at: Span;
  /** `unwinds`: COMMITs end the transaction. `reopened` and `autocommit`: a write after a ROLLBACK stays. */
  how: 'unwinds' | 'reopened' | 'autocommit';
  /** Undefined for the script's own text. */
  within?: Code;
}

interface State {
  depth: number;
  /** The work that a commit would keep: all of the task's so far, or what came after a ROLLBACK. */
  holds: 'task' | 'later' | 'nothing';
  isImplicit: boolean;
}

/** The states in which the statements of a block are left, other than at its end. */
interface Frame {
  code: Code;
  returned: State[];
  thrown: State[];
  /** By label, and under BREAK and CONTINUE. */
  jumped: Map<string, State[]>;
}

const MOST_NESTING = 400;
const MOST_STEPS = 200_000;
const IMPLICIT = /^set\s+(?:\w+\s*,\s*)*(?:implicit_transactions|ansi_defaults)(?:\s*,\s*\w+)*\s+(on|off)/i;
/** A run sends it with ON. */
const PLAINLY_OFF = /^set\s+implicit_transactions\s+off/i;
const COMPARISON = /^(@@trancount|xact_state)(>=|<>|!=|>|=)(-?\d+)$/;

/** The first that some path reaches. Paths that depend on a variable after a ROLLBACK are not followed. */
export function earlyCommitIn({ sql, batches }: ParsedScript, routines: Routines): EarlyCommit | undefined {
  const parseOnce = memoized((text: string): Code => ({ sql: text, body: statementsOf(parse(text)) }));
  const running: Code[] = [];
  let found: EarlyCommit | undefined;
  let own: Span;
  let [steps, nesting] = [0, 0];

  function report(how: EarlyCommit['how']): void {
    found ??= { at: own, how, within: running.at(-1) };
  }

  function all(body: Statement[], states: State[], frame: Frame): State[] {
    return body.reduce((before, statement) => distinct(one(statement, before, frame)), states);
  }

  function one(statement: Statement | undefined, states: State[], frame: Frame): State[] {
    if (!statement) return states;
    if (found || ++steps > MOST_STEPS) return [];
    if (!running.length) own = statement;
    const after = ++nesting > MOST_NESTING ? [] : follow(statement, states, frame);
    nesting--;
    return after;
  }

  function follow(statement: Statement, states: State[], frame: Frame): State[] {
    switch (statement.kind) {
      case 'block':
        return all(statement.body, states, frame);
      case 'if':
        return branch(statement, states, frame);
      case 'while':
        return loop(statement, states, frame);
      case 'try': {
        const inner = { ...frame, thrown: [...states] };
        const after = all(statement.body, states, inner);
        return [...after, ...all(statement.handler?.body ?? [], distinct(inner.thrown), frame)];
      }
      case 'command':
        return command(statement, states, frame);
      case 'execute':
        return run(codeOf(statement, frame.code), states, frame);
      case 'query':
        return write(firstSelectOf(statement)?.into, states);
      case 'insert':
      case 'update':
      case 'delete':
      case 'merge': {
        const table = targetOf(statement)?.name;
        const triggers = table ? routines.fired(table, statement.kind) : [];
        return triggers.reduce((before, trigger) => run(trigger, before, frame, true), write(table, states));
      }
      default:
        return states;
    }
  }

  function branch({ arms, otherwise }: If, states: State[], frame: Frame): State[] {
    const after: State[] = [];
    let left = states;
    for (const [index, { condition, body }] of arms.entries()) {
      const text = textOf(condition, frame.code);
      // A variable may remember the ROLLBACK, so nobody knows where it leads.
      if (left.some(isEnded) && /(?<!@)@\w/.test(text)) {
        const rest = [...arms.slice(index).map((arm) => arm.body), otherwise].flatMap((it) => it ?? []);
        if (!allStatements(rest).some(divertsOrBegins)) after.push(...left.filter(isEnded));
        left = left.filter((state) => !isEnded(state));
      }
      const entering = left.filter((state) => answer(text, state) !== false);
      after.push(...one(body, entering, frame));
      left = left.filter((state) => answer(text, state) !== true);
    }
    return [...after, ...one(otherwise, left, frame)];
  }

  function loop({ condition, body }: While, states: State[], outer: Frame): State[] {
    const text = textOf(condition, outer.code);
    const after: State[] = [];
    let next = states;
    // How often any other loop runs is unknown.
    for (let turns = COMPARISON.test(text) ? 2 * TRANSACTION_DEPTH : 2; next.length && turns >= 0; turns--) {
      after.push(...next.filter((state) => answer(text, state) !== true));
      const entering = next.filter((state) => turns && answer(text, state) !== false);
      next = distinct([...one(body, entering, outer), ...landing(outer, 'CONTINUE')]);
      after.push(...landing(outer, 'BREAK'));
    }
    return after;
  }

  function command(statement: Command, states: State[], frame: Frame): State[] {
    const { sql } = frame.code;
    const { verb, start, end, objects } = statement;
    const head = firstWordsOf(sql, statement);
    const leave = (to: State[]): State[] => {
      to.push(...states);
      return [];
    };
    const jump = (to: string): State[] => {
      for (const state of states) append(frame.jumped, to, state);
      return [];
    };
    if (verb === 'RETURN') return leave(frame.returned);
    if (mayRaise(sql, statement)) return leave(frame.thrown);
    if (verb === 'BREAK' || verb === 'CONTINUE') return jump(verb);
    if (verb === 'GOTO') return jump(head.slice(verb.length).trim().toLowerCase());
    if (verb === ':') return [...states, ...landing(frame, head.replace(/\s*:.*/s, '').toLowerCase())];
    if (verb === 'BEGIN TRANSACTION')
      return states.map((it) => ({ ...it, depth: it.depth + (it.depth === 0 && it.isImplicit ? 2 : 1) }));
    if (verb === 'COMMIT' || WHOLE_ROLLBACK.test(head)) {
      const open = states.filter(({ depth }) => depth > 0);
      if (verb !== 'COMMIT') return open.map((it) => ({ ...it, depth: 0, holds: 'nothing' }));
      // A run sends the script's own COMMIT so that it can't commit.
      const kept = running.length > 0 && open.find((it) => it.depth === 1 && it.holds !== 'nothing');
      if (kept) report(kept.holds === 'task' ? 'unwinds' : 'reopened');
      return open.map((it) => ({ ...it, depth: it.depth - 1, holds: it.depth > 1 ? it.holds : 'nothing' }));
    }
    const setting = IMPLICIT.exec(head)?.[1]?.toLowerCase();
    if (setting) {
      const isImplicit = setting === 'on' || (!running.length && PLAINLY_OFF.test(sql.slice(start, end)));
      return states.map((it) => ({ ...it, isImplicit }));
    }
    return write(objects.find(({ role }) => role === 'truncate' || role === 'insert')?.name, states);
  }

  function write(table: Name | undefined, states: State[]): State[] {
    if (/^[#@]/.test(table?.parts.at(-1)?.text ?? '#')) return states;
    if (states.some(({ depth, isImplicit }) => depth === 0 && !isImplicit)) report('autocommit');
    return states.map((it) => ({ ...it, depth: it.depth || 1, holds: isEnded(it) ? 'later' : 'task' }));
  }

  function run(code: Code | undefined, states: State[], caller: Frame, isTrigger = false): State[] {
    if (!code || running.includes(code)) return states;
    running.push(code);
    const after = states.flatMap((state) => {
      const frame = frameOf(code);
      // Its SET options end with it.
      const restored = (it: State): State => ({ ...it, isImplicit: state.isImplicit });
      const ends = [...all(code.body, [state], frame), ...frame.returned].map(restored);
      // A trigger that has ended the transaction aborts the batch.
      const aborts = (it: State) => isTrigger && it.depth === 0;
      caller.thrown.push(...frame.thrown.map(restored), ...ends.filter(aborts));
      return ends.filter((it) => !aborts(it));
    });
    running.pop();
    return after;
  }

  function codeOf(execute: Execute, caller: Code): Code | undefined {
    if (execute.remote) return undefined;
    const text = textsRunBy(caller).get(execute);
    return text === undefined ? execute.procedure && routines.called(execute.procedure) : parseOnce(text);
  }

  let states: State[] = [{ depth: TRANSACTION_DEPTH, holds: 'task', isImplicit: true }];
  for (const { statements } of batches) {
    const frame = frameOf({ sql, body: statements });
    const ends = [...all(statements, states, frame), ...frame.returned];
    // After each batch a run fails if the transaction has ended, and else nests it again.
    states = distinct(ends.filter((it) => !isEnded(it)).map((it) => ({ ...it, depth: TRANSACTION_DEPTH })));
  }
  return found;
}

/** The dynamic SQL of each EXEC, as far as its literals, or those last put into a variable, spell it. */
const textsRunBy = weaklyMemoized(({ sql, body }: Code) => {
  const texts = new Map<Execute, string>();
  const setters = new Map<string, string>();
  for (const statement of allStatements(body)) {
    const text = () => sql.slice(statement.start, statement.end);
    if (statement.kind === 'set') setters.set(statement.variable.key, text());
    if (statement.kind === 'declare') for (const { name } of statement.variables) setters.set(name.key, text());
    if (statement.kind !== 'execute') continue;
    const given = statement.text ?? statement.args[0]?.value;
    const setter = given && setters.get(sql.slice(given.start, given.end).toLowerCase());
    const [fragments] = dynamicSql(`${setter ?? ''};\n${text()}`);
    if (fragments) texts.set(statement, joined(fragments));
  }
  return texts;
});

function statementsOf({ batches }: ParsedScript): Statement[] {
  return batches.flatMap(({ statements }) => statements);
}

function frameOf(code: Code): Frame {
  return { code, returned: [], thrown: [], jumped: new Map() };
}

function landing({ jumped }: Frame, label: string): State[] {
  return jumped.get(label)?.splice(0) ?? [];
}

function textOf({ start, end }: Expression, { sql }: Code): string {
  return codeOnly(sql.slice(start, end))
    .replace(/[\s()]/g, '')
    .toLowerCase();
}

/** Undefined unless the condition is about the transaction alone, and the state settles it. */
function answer(condition: string, { depth, holds }: State): boolean | undefined {
  const [, subject, operator, number] = COMPARISON.exec(condition) ?? [];
  // The task's own transaction may be doomed.
  if (!subject || (subject === 'xact_state' && holds === 'task' && number !== '0')) return undefined;
  const difference = (subject === 'xact_state' ? Math.min(depth, 1) : depth) - Number(number);
  if (operator === '>' || operator === '>=') return difference > 0 || (operator === '>=' && difference === 0);
  return (difference === 0) === (operator === '=');
}

function isEnded({ holds }: State): boolean {
  return holds !== 'task';
}

function divertsOrBegins(statement: Statement): boolean {
  const VERBS = /^(RETURN|GOTO|THROW|RAISERROR|BREAK|CONTINUE|ROLLBACK|BEGIN TRANSACTION)$/;
  return statement.kind === 'command' && VERBS.test(statement.verb);
}

function distinct(states: State[]): State[] {
  if (states.length < 2) return states;
  return [...new Map(states.map((it) => [`${it.depth} ${it.holds} ${it.isImplicit}`, it])).values()];
}
