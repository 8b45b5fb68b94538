import { ascendTo, descend, spend } from '../budget';
import { ALREADY_REPORTED } from '../problem';
import type { Body, Statement, StatementOf } from '../tree';
import type { Value } from '../values/value';
import { Varying } from './choices';
import type { Output } from './output';
import type { RenderSession } from './session';
import { assignedFirstIn, symbolsOf } from './symbols';

/** Stands for the value of an assignment that failed, so that its uses add no problems of their own. */
export const FAILED = Symbol('failed');

export type Slot = Value | typeof FAILED;
export type Lookup = (name: string) => Slot | undefined;

export interface BlockSource {
  file: string;
  block: StatementOf<'block'>;
}

/** Jinja's context: what a template shares with its blocks and with the templates that it extends. */
export class SharedContext {
  /** What was assigned at the top level. */
  readonly variables = new Map<string, Slot>();
  readonly exported = new Set<string>();

  /** `hasContext` is false in what is imported without Airflow's names. */
  constructor(
    private readonly inherited: Lookup,
    readonly hasContext: boolean,
    /** By name, from the child's version to the base's. */
    readonly blocks = new Map<string, BlockSource[]>(),
  ) {}

  lookUp(name: string): Slot | undefined {
    const own = this.variables.get(name);
    return own === undefined ? this.inherited(name) : own;
  }
}

/** One file's run from top to bottom, or one block's. */
export interface Activation {
  session: RenderSession;
  /** The interpreter of statements, which loops, macros and files call back into. */
  execute: (statements: Statement[], scope: Scope, output: Output) => void;
  file: string;
  shared: SharedContext;
  /** The file that `extends` named, once it has. */
  base?: string;
}

/** A frame: the top level, or the body of a loop, macro or other block. An `if` has none of its own. */
export class Scope {
  readonly variables = new Map<string, Slot>();
  isTopLevel = false;
  /** False in a macro or a `set` block, whose text counts even after `extends`. */
  printsToFile: boolean;
  /** In a macro, a recursive loop, or a `set` or `filter` block. */
  isCaptured: boolean;
  autoescape: boolean;
  readonly session: RenderSession;
  readonly file: string;
  private assignedFirst: ReadonlySet<string> | undefined = undefined;

  constructor(
    readonly activation: Activation,
    private readonly statements: Statement[],
    private readonly parent?: Scope,
  ) {
    this.session = activation.session;
    this.file = activation.file;
    this.printsToFile = parent?.printsToFile ?? true;
    this.isCaptured = parent?.isCaptured ?? false;
    this.autoescape = parent?.autoescape ?? false;
  }

  /** After `extends`, only the base prints. */
  get isMuted(): boolean {
    return this.printsToFile && this.activation.base !== undefined;
  }

  inner(statements: Statement[]): Scope {
    return new Scope(this.activation, statements, this);
  }

  run(body: Body, output: Output): void {
    this.session.observer?.body?.(this.file, body);
    const level = descend();
    this.activation.execute(body.statements, this, output);
    ascendTo(level);
  }

  lookUp(name: string): Value | undefined {
    const slot = this.slot(name);
    if (slot === FAILED) throw ALREADY_REPORTED;
    if (this.session.standIns.names.size) this.session.standIns.noteRead(name);
    return slot instanceof Varying ? slot.fetch() : slot;
  }

  assign(name: string, value: Slot, isExported = true): void {
    this.variables.set(name, value);
    if (this.session.standIns.names.size) this.session.standIns.noteAssigned(name);
    if (!this.isTopLevel) return;
    const { variables, exported } = this.activation.shared;
    variables.set(name, value);
    if (isExported && !name.startsWith('_')) exported.add(name);
    else exported.delete(name);
  }

  /** What an included file sees: the variables, then the context. */
  visible(name: string): Slot | undefined {
    if (this.variables.has(name)) return this.variables.get(name);
    return this.parent ? this.parent.visible(name) : this.activation.shared.lookUp(name);
  }

  /** The same for an imported file, whose macros keep seeing the variables as they are now. */
  snapshot(): Lookup {
    const { shared } = this.activation;
    const variables = new Map([...shared.variables, ...this.locals()]);
    spend(4 * variables.size);
    return (name) => (variables.has(name) ? variables.get(name) : shared.lookUp(name));
  }

  locals(): [string, Slot][] {
    return [...(this.parent?.locals() ?? []), ...this.variables];
  }

  slot(name: string): Slot | undefined {
    const own = this.variables.get(name);
    if (own !== undefined) return own;
    this.assignedFirst ??= assignedFirstIn(this.statements);
    if (this.assignedFirst.has(name) && !this.parent?.mentions(name)) return undefined;
    return this.parent ? this.parent.slot(name) : this.activation.shared.lookUp(name);
  }

  private mentions(name: string): boolean {
    return this.variables.has(name) || symbolsOf(this.statements).mentioned.has(name) || !!this.parent?.mentions(name);
  }
}
