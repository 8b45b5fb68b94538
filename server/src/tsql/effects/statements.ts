// The walk through a script's statements, which knows what holds at each: its database, its routine and its conditions.
import { parse } from '../parser/parse';
import { Tokens } from '../syntax/tokens';
import type { Command, CreateRoutine, Execute, Expression, ParsedScript, Statement, TryCatch } from '../tree';
import { statementsHeldBy } from '../tree';
import { mayRaise, signalsOf } from './catches';
import { needColumnTypes, needTypes, recordCommand, recordRoutine, recordTable } from './definitions';
import { recordExecute } from './execute';
import { EffectRecorder } from './recorder';
import { recordRows } from './rows';
import type { Creation, ScriptEffects } from './script';

/** Finds what a script does to the objects of a database. */
export function effectsOf(script: ParsedScript): ScriptEffects {
  const recorder = new EffectRecorder(script.sql);
  walkScript(script, recorder);
  const { found } = recorder;
  if (found.effects.length > 1) found.effects.sort((one, other) => one.span.start - other.span.start);
  return found;
}

function walkScript({ batches, unread }: ParsedScript, recorder: EffectRecorder): void {
  for (const { statements } of batches) new BatchWalk(recorder).all(statements);
  if (unread) recorder.stopAt(unread);
}

class BatchWalk {
  /** A RETURN or GOTO has been passed. */
  private mayHaveLeft = false;
  /** The TRY blocks that are open. */
  private tries = 0;
  /** The outermost open CATCH. One inside it is part of how that handles its error, and is not judged. */
  private handler: { tries: number; raises: boolean } | undefined;

  constructor(private readonly recorder: EffectRecorder) {}

  all(statements: Statement[]): void {
    for (const statement of statements) this.one(statement);
  }

  /** A statement may make the recorder conditional, or give it a body, until it ends. */
  private one(statement: Statement | undefined): void {
    const { recorder } = this;
    if (!statement || recorder.isFullAt(statement)) return;
    const { conditional, body } = recorder;
    recorder.avoidable = this.mayHaveLeft || this.tries > 0 || (recorder.runBy?.outer.avoidable ?? false);
    if (isGuarded(statement)) recorder.conditional = true;
    if (statement.hasUnknown) this.noteUnknown(statement);
    this.begin(statement);
    this.record(statement);
    recorder.conditional = conditional;
    recorder.body = body;
  }

  private begin({ broken, hasUnknown }: Statement): void {
    this.recorder.given = broken || hasUnknown ? new Set() : undefined;
  }

  private record(statement: Statement): void {
    const { recorder } = this;
    switch (statement.kind) {
      case 'block':
        this.all(statement.body);
        return;
      case 'if': {
        let { start } = statement;
        for (const { condition, body } of statement.arms) {
          this.branch(statement, start, condition, body);
          start = body?.end ?? condition.end;
        }
        this.one(statement.otherwise);
        return;
      }
      case 'while':
        this.branch(statement, statement.start, statement.condition, statement.body);
        return;
      case 'try':
        this.tryCatch(statement);
        return;
      case 'create routine':
        this.routine(statement);
        return;
      case 'create view':
        this.enter(recorder.create(statement.name, 'view', statement, statement.verb === 'alter'));
        break;
      case 'create synonym': {
        const synonym = recorder.create(statement.name, 'synonym', statement);
        this.enter(synonym);
        if (synonym) synonym.target = recorder.need(statement.target);
        break;
      }
      case 'create table':
      case 'alter table':
        recordTable(recorder, statement);
        break;
      case 'create type':
        recorder.create(statement.name, 'type', statement);
        if (statement.table) needColumnTypes(recorder, statement.table);
        break;
      case 'drop':
        for (const name of statement.names) recorder.write(name, 'drop', statement.object);
        return;
      case 'declare':
        needTypes(recorder, statement.variables);
        break;
      case 'command':
        this.command(statement);
        break;
      case 'execute':
        this.execute(statement);
        break;
      case 'insert':
        if (statement.rows?.kind === 'execute') this.execute(statement.rows);
    }
    recordRows(recorder, statement, statement, statement);
  }

  private enter(creation: Creation | undefined): void {
    if (creation) this.recorder.body = creation;
  }

  private branch(statement: Statement, start: number, condition: Expression, body: Statement | undefined): void {
    const { recorder } = this;
    this.begin(statement);
    recordRows(recorder, statement, condition, { start, end: body?.start ?? condition.end });
    recorder.conditional = true;
    this.one(body);
  }

  private routine(routine: Statement & CreateRoutine): void {
    const { recorder } = this;
    const { returns, body } = routine;
    // Routines don't nest: a second one in a batch only lacks its GO.
    recorder.body = recorder.runBy?.outer.body;
    const creation = recordRoutine(recorder, routine);
    if (creation && routine.guarded) creation.conditional = true;
    // Only a function can have a query before its statements.
    if (routine.object === 'function') this.enter(creation);
    const head = { start: routine.start, end: body[0]?.start ?? routine.end };
    recordRows(recorder, routine, returns && 'query' in returns ? returns.query : undefined, head);
    this.enter(creation);
    this.all(body);
  }

  private tryCatch({ body, handler }: TryCatch): void {
    const { recorder } = this;
    const { effects, silentCatches } = recorder.found;
    this.tries++;
    this.all(body);
    this.tries--;
    if (!handler) return;
    const [outer, before] = [this.handler, effects.length];
    const open = outer ?? { tries: this.tries, raises: false };
    this.handler = open;
    recorder.conditional = true;
    this.all(handler.body);
    this.handler = outer;
    const isClosed = /CATCH/i.test(recorder.sql.slice(handler.end - 'CATCH'.length, handler.end));
    if (outer || open.raises || !isClosed || recorder.found.unread) return;
    const calls = effects.slice(before).filter(({ kind }) => kind === 'call');
    silentCatches.push({ ...recorder.located(handler), calls, ...signalsOf(recorder.sql, handler) });
  }

  private command(command: Command): void {
    const { recorder } = this;
    const { conditional, avoidable } = recorder;
    recordCommand(recorder, command);
    this.mayHaveLeft ||= command.verb === 'RETURN' || command.verb === 'GOTO';
    if (!mayRaise(recorder.sql, command)) return;
    recorder.found.raises.push({ ...recorder.located(command), conditional, avoidable });
    this.noteRaise();
  }

  /** The recursion is shallow, because each level doubles the quotes. */
  private execute(execute: Execute): void {
    const { recorder } = this;
    const literal = recordExecute(recorder, execute);
    if (!literal) return;
    const inner = new EffectRecorder(literal.sql, { outer: recorder, place: literal.place });
    inner.database = literal.database ?? inner.database;
    const before = recorder.found.raises.length;
    walkScript(parse(literal.sql), inner);
    if (recorder.found.raises.length > before) this.noteRaise();
  }

  /** Unknown text that starts a statement may be any statement. On the last line of one, alone, it may be a THROW. */
  private noteUnknown(statement: Statement): void {
    const { recorder } = this;
    if (!(recorder.runBy || this.handler) || statementsHeldBy(statement).length) return;
    const tokens = new Tokens(recorder.sql.slice(statement.start, statement.end));
    const last = tokens.length - 1;
    if (recorder.runBy && tokens.isUnknown(0)) recorder.found.dynamic.push(recorder.located(statement));
    if (tokens.isUnknown(0) || (tokens.isUnknown(last) && tokens.startsLine(last))) this.noteRaise();
  }

  private noteRaise(): void {
    if (this.handler?.tries === this.tries) this.handler.raises = true;
  }
}

/** A routine's guard doesn't hold for its body, and that of ALTER TABLE is about a column or a constraint. */
function isGuarded(statement: Statement): boolean {
  return 'guarded' in statement && statement.guarded && !/^(?:create routine|alter table)$/.test(statement.kind);
}
