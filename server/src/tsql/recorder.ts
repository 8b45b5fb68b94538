import { isSystem, type Name, partOf } from './names';
import type { Creation, Effect, ObjectKind, Script, Span, WriteVerb } from './script';
import type { Tokens } from './tokens';

/** What holds for a statement because of what came before it. */
export interface Setting {
  database?: string;
  body?: Creation;
  conditional: boolean;
  avoidable: boolean;
}

/** Adds what is found in one batch, or in one piece of dynamic SQL, to the script. */
export class Recorder {
  /** The routine that runs this text, if it is dynamic SQL. */
  readonly outerBody: Creation | undefined;

  constructor(
    readonly script: Script,
    readonly tokens: Tokens,
    /** From offsets in the tokens' text to offsets in the script. */
    readonly place: (span: Span) => Span,
    readonly setting: Setting,
  ) {
    this.outerBody = setting.body;
  }

  located(first: number, end: number): { span: Span; body?: Creation } {
    return { span: this.place(this.tokens.span(first, end)), body: this.setting.body };
  }

  read(name: Name | undefined, foreignKey = false): void {
    if (this.lasts(name)) this.add({ kind: 'read', foreignKey, ...this.named(name) });
  }

  write(name: Name | undefined, verb: WriteVerb, object: ObjectKind = 'table'): void {
    if (this.lasts(name)) this.add({ kind: 'write', verb, object, ...this.named(name) });
  }

  readIndirectly(name: Name | undefined): void {
    if (this.lasts(name)) this.add({ kind: 'read', foreignKey: false, implied: true, ...this.named(name) });
  }

  rename(name: Name | undefined): void {
    if (this.lasts(name))
      this.add({ kind: 'write', verb: 'switch', object: 'table', implied: true, ...this.named(name) });
  }

  call(name: Name | undefined): void {
    if (!this.lasts(name)) return;
    const keepsCode = this.tokens.key(name.first - 1) === '=';
    this.add({ kind: 'call', keepsCode, avoidable: this.setting.avoidable, ...this.named(name) });
  }

  need(name: Name | undefined, object?: ObjectKind): Effect | undefined {
    return this.lasts(name) ? this.add({ kind: 'need', object, ...this.named(name) }) : undefined;
  }

  create(name: Name | undefined, object: ObjectKind, whole: { first: number; end: number }, alters = false) {
    if (!this.lasts(name)) return undefined;
    const statement = this.located(whole.first, whole.end).span;
    return this.add<Creation>({
      kind: 'create',
      object,
      alters,
      deferred: object !== 'view',
      statement,
      ...this.named(name),
    });
  }

  private add<Found extends Effect>(effect: Found): Found {
    this.script.effects.push(effect);
    return effect;
  }

  private named({ parts, first, end }: Name) {
    const { database, body, conditional } = this.setting;
    return { parts, span: this.place(this.tokens.span(first, end)), database, body, conditional };
  }

  /** Whether it is the whole name of a user's object that outlives the session. */
  private lasts(name: Name | undefined): name is Name {
    if (!name || this.tokens.kind(name.first) === 'variable' || isSystem(name)) return false;
    const last = partOf(name);
    if (last === '' || last.startsWith('#')) return false;
    const isChangedRows = name.parts.length === 1 && (last === 'inserted' || last === 'deleted');
    return !(isChangedRows && this.setting.body?.object === 'trigger');
  }
}
