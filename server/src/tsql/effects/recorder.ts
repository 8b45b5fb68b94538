import type { Span } from '../../base';
import { SCAN_LIMITS } from '../limits';
import { detached } from '../syntax/lexemes';
import { isSystem, type ObjectName, partOf } from '../syntax/names';
import type { TokenRange, Tokens } from '../syntax/tokens';
import type { ObjectKind } from '../tree';
import type { Creation, Effect, Mention, Script, WriteVerb } from './script';

/** What holds for a statement because of what came before it. */
export interface ScanContext {
  /** Of the objects that the script has mentioned. */
  names: Set<string>;
  database?: string;
  body?: Creation;
  conditional: boolean;
  avoidable: boolean;
}

/** What an effect of each kind has beside what all have. */
type Particulars<One = Effect> = One extends Effect ? Omit<One, keyof Mention> : never;

/** Adds what is found in one batch, or in one piece of dynamic SQL, to the script. */
export class EffectRecorder {
  /** The routine that runs this text, if it is dynamic SQL. */
  readonly outerBody: Creation | undefined;

  constructor(
    readonly script: Script,
    readonly tokens: Tokens,
    /** From offsets in the tokens' text to offsets in the script. */
    readonly place: (span: Span) => Span,
    readonly context: ScanContext,
  ) {
    this.outerBody = context.body;
  }

  located(first: number, end: number): { span: Span; body?: Creation } {
    return { span: this.spanOf({ first, end }), body: this.context.body };
  }

  /** Whether the script can take nothing more. If so, it is unread from this token on. */
  isFullAt(at: number): boolean {
    const { dynamic, raises, silentCatches } = this.script;
    if (dynamic.length + raises.length + silentCatches.length >= SCAN_LIMITS.distinct) this.stopAt(at);
    return this.script.unread !== undefined;
  }

  stopAt(at: number): void {
    this.script.unread ??= this.spanOf({ first: at, end: at + 1 });
  }

  read(name: ObjectName | undefined, foreignKey = false): Effect | undefined {
    return this.add(name, { kind: 'read', foreignKey });
  }

  write(name: ObjectName | undefined, verb: WriteVerb, object: ObjectKind = 'table'): Effect | undefined {
    return this.add(name, { kind: 'write', verb, object });
  }

  /** The rows of one table come to stand under another name. */
  rename(old: ObjectName | undefined, fresh: ObjectName | undefined): void {
    this.readImplied(old);
    imply(this.write(fresh, 'switch'));
  }

  /** Its rows go on elsewhere, though no FROM names it. */
  readImplied(name: ObjectName | undefined): void {
    imply(this.read(name));
  }

  call(name: ObjectName | undefined): void {
    if (!name) return;
    const keepsCode = this.tokens.key(name.first - 1) === '=';
    this.add(name, { kind: 'call', keepsCode, bare: name.first === 0, avoidable: this.context.avoidable });
  }

  need(name: ObjectName | undefined, object?: ObjectKind): Effect | undefined {
    return this.add(name, { kind: 'need', object });
  }

  create(name: ObjectName | undefined, object: ObjectKind, whole: TokenRange, alters = false): Creation | undefined {
    const statement = this.spanOf(whole);
    return this.add(name, { kind: 'create', object, alters, deferred: object !== 'view', statement });
  }

  private add<Own extends Particulars>(name: ObjectName | undefined, particulars: Own): (Mention & Own) | undefined {
    if (!this.lasts(name)) return undefined;
    const { names, database, body, conditional } = this.context;
    if (this.script.effects.length >= SCAN_LIMITS.findings || names.size >= SCAN_LIMITS.distinct)
      return void this.stopAt(name.first);
    names.add(name.parts.join('.'));
    // An effect is kept for much longer than its script.
    const mention: Mention = { parts: name.parts.map(detached), span: this.spanOf(name), database, body, conditional };
    const effect = Object.assign(mention, particulars);
    this.script.effects.push(effect);
    return effect;
  }

  private spanOf({ first, end }: TokenRange): Span {
    return this.place(this.tokens.span(first, end));
  }

  /** Whether it is the whole name of a user's object that outlives the session. */
  private lasts(name: ObjectName | undefined): name is ObjectName {
    if (!name || this.tokens.kind(name.first) === 'variable' || isSystem(name)) return false;
    const last = partOf(name);
    if (last === '' || last.startsWith('#')) return false;
    const isChangedRows = name.parts.length === 1 && (last === 'inserted' || last === 'deleted');
    return !(isChangedRows && this.context.body?.object === 'trigger');
  }
}

function imply(effect: Effect | undefined): void {
  if (effect) effect.implied = true;
}
