import type { Span } from '../../base';
import { isSystem, type Name, partOf } from '../syntax/names';
import type { Tokens } from '../syntax/tokens';
import { detached } from '../syntax/vocabulary';
import type { Creation, Effect, ObjectKind, Script, WriteVerb } from './script';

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
    return { span: this.spanOf({ first, end }), body: this.setting.body };
  }

  // Each effect is written out in full: spreading what they share costs more than finding them.

  read(name: Name | undefined, foreignKey = false): Effect | undefined {
    if (!this.lasts(name)) return undefined;
    const { database, body, conditional } = this.setting;
    return this.add({
      kind: 'read',
      parts: partsOf(name),
      span: this.spanOf(name),
      database,
      body,
      conditional,
      foreignKey,
    });
  }

  write(name: Name | undefined, verb: WriteVerb, object: ObjectKind = 'table'): Effect | undefined {
    if (!this.lasts(name)) return undefined;
    const { database, body, conditional } = this.setting;
    return this.add({
      kind: 'write',
      parts: partsOf(name),
      span: this.spanOf(name),
      database,
      body,
      conditional,
      verb,
      object,
    });
  }

  /** The rows of one table come to stand under another name. */
  rename(old: Name | undefined, fresh: Name | undefined): void {
    this.readImplied(old);
    imply(this.write(fresh, 'switch'));
  }

  /** Its rows go on elsewhere, though no FROM names it. */
  readImplied(name: Name | undefined): void {
    imply(this.read(name));
  }

  call(name: Name | undefined): void {
    if (!this.lasts(name)) return;
    const { database, body, conditional, avoidable } = this.setting;
    const keepsCode = this.tokens.key(name.first - 1) === '=';
    this.add({
      kind: 'call',
      parts: partsOf(name),
      span: this.spanOf(name),
      database,
      body,
      conditional,
      keepsCode,
      bare: name.first === 0,
      avoidable,
    });
  }

  need(name: Name | undefined, object?: ObjectKind): Effect | undefined {
    if (!this.lasts(name)) return undefined;
    const { database, body, conditional } = this.setting;
    return this.add({
      kind: 'need',
      parts: partsOf(name),
      span: this.spanOf(name),
      database,
      body,
      conditional,
      object,
    });
  }

  create(name: Name | undefined, object: ObjectKind, whole: { first: number; end: number }, alters = false) {
    if (!this.lasts(name)) return undefined;
    const { database, body, conditional } = this.setting;
    const [span, statement] = [this.spanOf(name), this.spanOf(whole)];
    const deferred = object !== 'view';
    return this.add<Creation>({
      kind: 'create',
      parts: partsOf(name),
      span,
      database,
      body,
      conditional,
      object,
      alters,
      deferred,
      statement,
    });
  }

  private add<Found extends Effect>(effect: Found): Found {
    this.script.effects.push(effect);
    return effect;
  }

  private spanOf({ first, end }: { first: number; end: number }): Span {
    return this.place(this.tokens.span(first, end));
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

function imply(effect: Effect | undefined): void {
  if (effect) effect.implied = true;
}

/** An effect is kept for much longer than its script. */
function partsOf({ parts }: Name): string[] {
  return parts.map(detached);
}
