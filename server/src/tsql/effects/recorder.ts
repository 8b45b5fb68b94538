import type { Span } from '../../base';
import { SCAN_LIMITS } from '../limits';
import type { Name, ObjectKind } from '../tree';
import { textsOf } from '../tree';
import { isSystem, partOf } from './names';
import type { Creation, Effect, Mention, ScriptEffects, WriteVerb } from './script';

/** What an effect of each kind has beside what all have. */
type Particulars<One = Effect> = One extends Effect ? Omit<One, keyof Mention> : never;

/** Adds what is found in a script, or in one piece of its dynamic SQL, with what holds at that place. */
export class EffectRecorder {
  database: string | undefined;
  body: Creation | undefined;
  conditional: boolean;
  avoidable: boolean;
  /** Where each name starts that it has been given, while a statement may have lost others. */
  given: Set<number> | undefined;
  readonly found: ScriptEffects;
  /** Of the objects that the script has mentioned. */
  private readonly names: Set<string>;

  /** Dynamic SQL has the recorder of the text that runs it, and the way from its own offsets to those of that text. */
  constructor(
    readonly sql: string,
    readonly runBy?: { outer: EffectRecorder; place: (span: Span) => Span },
  ) {
    const outer = runBy?.outer;
    this.database = outer?.database;
    this.body = outer?.body;
    this.conditional = outer?.conditional ?? false;
    this.avoidable = outer?.avoidable ?? false;
    this.found = outer?.found ?? { effects: [], dynamic: [], silentCatches: [], raises: [] };
    this.names = outer?.names ?? new Set();
  }

  located(at: Span): { span: Span; body?: Creation } {
    return { span: this.inScript(at), body: this.body };
  }

  /** Whether the script can take nothing more. If so, it is unread from here on. */
  isFullAt(at: Span): boolean {
    const { dynamic, raises, silentCatches } = this.found;
    if (dynamic.length + raises.length + silentCatches.length >= SCAN_LIMITS.distinct) this.stopAt(at);
    return this.found.unread !== undefined;
  }

  stopAt(at: Span): void {
    this.found.unread ??= this.inScript(at);
  }

  read(name: Name, foreignKey = false) {
    return this.add(name, { kind: 'read', foreignKey }) as Extract<Effect, { kind: 'read' }> | undefined;
  }

  write(name: Name, verb: WriteVerb, object: ObjectKind = 'table') {
    return this.add(name, { kind: 'write', verb, object }) as Extract<Effect, { kind: 'write' }> | undefined;
  }

  /** The rows of one table come to stand under another name. */
  rename(old: Name, fresh: Name): void {
    this.readImplied(old);
    imply(this.write(fresh, 'switch'));
  }

  /** Its rows go on elsewhere, though no FROM names it. */
  readImplied(name: Name): void {
    imply(this.read(name));
  }

  call(name: Name, keepsCode: boolean, bare: boolean): void {
    this.add(name, { kind: 'call', keepsCode, bare, avoidable: this.avoidable });
  }

  need(name: Name, object?: ObjectKind): Effect | undefined {
    return this.add(name, { kind: 'need', object });
  }

  create(name: Name, object: ObjectKind, whole: Span, alters = false): Creation | undefined {
    const statement = this.inScript(whole);
    return this.add(name, { kind: 'create', object, alters, deferred: object !== 'view', statement });
  }

  private add<Own extends Particulars>(name: Name, particulars: Own): (Mention & Own) | undefined {
    this.given?.add(name.start);
    if (!this.lasts(name)) return undefined;
    const { found, names, database, body, conditional } = this;
    if (found.effects.length >= SCAN_LIMITS.findings || names.size >= SCAN_LIMITS.distinct)
      return void this.stopAt(name);
    const mention: Mention = {
      parts: textsOf(name),
      span: this.inScript(name),
      database,
      body,
      conditional,
    };
    names.add(mention.parts.join('.'));
    const effect = Object.assign(mention, particulars);
    found.effects.push(effect);
    return effect;
  }

  /** Always a new span, since a node would keep its tree in memory. */
  private inScript({ start, end }: Span): Span {
    const { runBy } = this;
    return runBy ? runBy.outer.inScript(runBy.place({ start, end })) : { start, end };
  }

  /** Whether it is the whole name of a user's object that outlives the session. */
  private lasts(name: Name): boolean {
    const last = partOf(name);
    if (last === '' || last.startsWith('#') || this.sql[name.start] === '@' || isSystem(name)) return false;
    const isChangedRows = name.parts.length === 1 && (last === 'inserted' || last === 'deleted');
    return !(isChangedRows && this.body?.object === 'trigger');
  }
}

function imply(effect: Effect | undefined): void {
  if (effect) effect.implied = true;
}
