// Which errors a batch raises, and which it swallows.

import type { Statement } from '../syntax/statements';
import type { Tokens } from '../syntax/tokens';
import type { EffectRecorder } from './recorder';

class OpenCatch {
  raises = false;
  returnsCode = false;
  jumps = false;
  /** In lower case. */
  readonly variables = { declared: new Set<string>(), set: new Set<string>() };
  /** The TRY blocks and the CATCH blocks that are open inside it. */
  tries = 0;
  catches = 0;

  constructor(
    readonly statement: Statement,
    /** How many effects the script had when it began. */
    readonly effectsBefore: number,
  ) {}
}

/** A CATCH inside another is part of how the outer one handles its error, so only the outer one is judged. */
export class Catches {
  private open: OpenCatch | undefined;
  private lastVerb = '';
  private tries = 0;
  private mayHaveLeft = false;

  constructor(private readonly recorder: EffectRecorder) {}

  get mayHideErrors(): boolean {
    return this.mayHaveLeft || this.tries > 0;
  }

  pass(statement: Statement): void {
    const { recorder, open } = this;
    const { tokens, script } = recorder;
    const { verb, first, end } = statement;
    this.tries += Number(verb === 'BEGIN TRY') - Number(verb === 'END TRY');
    this.mayHaveLeft ||= verb === 'RETURN' || verb === 'GOTO';
    // THROW is not reserved, so after `SELECT ERROR_MESSAGE()` with no semicolon it is the column's name.
    const isAlias = this.lastVerb === 'SELECT' && tokens.key(first - 1) === ')' && end === first + 1;
    this.lastVerb = verb;
    if ((verb === 'THROW' && !isAlias) || (verb === 'RAISERROR' && maySignalError(tokens, statement))) {
      const { conditional, avoidable } = recorder.context;
      script.raises.push({ ...recorder.located(first, end), conditional, avoidable });
      this.noteRaise();
    } else if (!open) {
      if (verb === 'BEGIN CATCH') this.open = new OpenCatch(statement, script.effects.length);
    } else if (verb === 'BEGIN TRY') open.tries++;
    else if (verb === 'END TRY') open.tries--;
    else if (verb === 'BEGIN CATCH') open.catches++;
    else if (verb === 'END CATCH' && open.catches-- === 0) this.close(open, end);
    else if (verb === 'RETURN')
      open.returnsCode ||= !/^[\s(0)]*$/.test(tokens.sql.slice(tokens.end(first), tokens.end(end - 1)));
    else if (mayHideStatement(tokens, statement)) this.noteRaise();
    if (open && verb === 'GOTO') open.jumps = true;
    if (open) noteVariables(tokens, statement, open.variables);
  }

  noteRaise(): void {
    if (this.open && this.open.tries <= 0) this.open.raises = true;
  }

  private close({ statement, effectsBefore, raises, returnsCode, jumps, variables }: OpenCatch, end: number): void {
    this.open = undefined;
    if (raises) return;
    const { script } = this.recorder;
    const calls = script.effects.slice(effectsBefore).filter(({ kind }) => kind === 'call');
    const tellsLaterCode = jumps || [...variables.set].some((name) => !variables.declared.has(name));
    script.silentCatches.push({ ...this.recorder.located(statement.first, end), calls, returnsCode, tellsLaterCode });
  }
}

function noteVariables(tokens: Tokens, { verb, verbAt, end }: Statement, variables: OpenCatch['variables']): void {
  if (verb !== 'DECLARE' && verb !== 'SET' && verb !== 'SELECT') return;
  for (let at = verbAt + 1; at < end; at = tokens.after(at)) {
    if (tokens.kind(at) !== 'variable' || (at > verbAt + 1 && tokens.key(at - 1) !== ',')) continue;
    const name = tokens.text(at).toLowerCase();
    if (verb === 'DECLARE') variables.declared.add(name);
    else if (/^[-+*/%&|^]?=/.test(tokens.key(at + 1) + tokens.key(at + 2))) variables.set.add(name);
  }
}

/** A severity of 10 or less is only a message. */
function maySignalError(tokens: Tokens, { first, end }: Statement): boolean {
  if (tokens.key(first + 1) !== '(') return true;
  let comma = first + 2;
  while (comma < end && tokens.key(comma) !== ',') comma = tokens.after(comma);
  return tokens.kind(comma + 1) !== 'number' || Number(tokens.text(comma + 1)) > 10;
}

/** Unknown text that starts a statement, or has the last line of one to itself, may be a THROW. */
function mayHideStatement(tokens: Tokens, { first, end }: Statement): boolean {
  return tokens.isUnknown(first) || (tokens.isUnknown(end - 1) && tokens.startsLine(end - 1));
}
