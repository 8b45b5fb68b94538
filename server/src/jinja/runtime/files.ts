import { spend } from '../budget';
import { ALREADY_REPORTED, fail, Problem, unfaithful } from '../problem';
import { startsOf, templatePath } from '../references';
import { alternatives, type Expression, type StatementOf } from '../tree';
import { type Arguments, asSequence, asText, aType, defined, PyObject, Undefined, type Value } from '../values/value';
import { evaluate } from './expressions';
import { captured, Output } from './output';
import { type Activation, type BlockSource, FAILED, Scope, SharedContext } from './scope';
import type { RenderSession } from './session';

type Caller = Pick<Activation, 'session' | 'execute'>;

/** Renders a file that is known to exist, and then the one that it extends. */
export function renderFile({ session, execute }: Caller, file: string, shared: SharedContext, output: Output): void {
  // Finding and entering a file takes as long as this many steps, however little it holds.
  spend(30);
  registerBlocks(session, file, shared);
  runFile({ session, execute, file, shared }, output);
}

export function include(statement: StatementOf<'include'>, scope: Scope, output: Output): void {
  if (scope.isCaptured && !statement.withContext) {
    unfaithful("An include 'without context' in a macro or a block of text", 'Jinja writes it out of place');
  }
  const named = defined(evaluate(statement.template, scope));
  const names = (named === null ? [] : (asSequence(named) ?? [named]))
    .filter((name) => !(name instanceof Undefined))
    .map(nameOfFile);
  const file = find(names, statement.template, scope.session);
  if (file !== undefined) renderFile(scope.activation, file, sharedFor(statement, scope), output);
  else if (!statement.ignoreMissing) notFound(names, statement.template);
}

export function importModule(statement: StatementOf<'import' | 'from'>, scope: Scope): TemplateModule {
  const module = new TemplateModule(fileNamedBy(statement.template, scope), sharedFor(statement, scope));
  renderFile(scope.activation, module.file, module.shared, module.output);
  return module;
}

export function importNames(statement: StatementOf<'from'>, scope: Scope): void {
  const module = importModule(statement, scope);
  for (const { name, alias = name } of statement.names) {
    const missing = new Undefined(`${module.file} defines no '${name.name}'.`, () => module.names());
    missing.place = { file: scope.file, span: name.span };
    const slot = module.shared.exported.has(name.name) ? module.shared.variables.get(name.name) : undefined;
    scope.assign(alias.name, slot === undefined ? missing : slot, false);
  }
}

export function extend(statement: StatementOf<'extends'>, scope: Scope): void {
  const { activation, session } = scope;
  if (activation.base !== undefined) fail('runtime', 'A template can extend only one other.');
  activation.base = fileNamedBy(statement.template, scope);
  registerBlocks(session, activation.base, activation.shared);
}

export function renderBlock(block: StatementOf<'block'>, scope: Scope, output: Output): void {
  if (scope.isTopLevel && scope.isMuted) return;
  const { shared } = scope.activation;
  const versions = shared.blocks.get(block.name.name) ?? [];
  if (block.required && versions.length <= 1) fail('runtime', `Nothing fills the required block '${block.name.name}'.`);
  const seen = block.scoped ? new SharedContext(scope.snapshot(), shared.hasContext, shared.blocks) : shared;
  new BlockReference(scope.activation, seen, versions, 0).render(output);
}

function runFile(activation: Activation, output: Output): void {
  const { session, execute, file, shared } = activation;
  const statements = session.load(file)?.body ?? [];
  const scope = new Scope(activation, statements);
  scope.variables.set('self', new SelfReference(activation, shared));
  scope.isTopLevel = true;
  session.call(() => {
    execute(statements, scope, output);
    if (activation.base !== undefined) runFile({ session, execute, file: activation.base, shared }, output);
  });
}

function registerBlocks(session: RenderSession, file: string, { blocks }: SharedContext): void {
  for (const block of session.load(file)?.blocks ?? []) {
    spend();
    blocks.set(block.name.name, [...(blocks.get(block.name.name) ?? []), { file, block }]);
  }
}

function sharedFor({ kind, withContext }: StatementOf<'include' | 'import' | 'from'>, scope: Scope): SharedContext {
  if (!withContext) return new SharedContext(scope.session.global, false);
  const { hasContext } = scope.activation.shared;
  return new SharedContext(kind === 'include' ? (name) => scope.visible(name) : scope.snapshot(), hasContext);
}

function fileNamedBy(expression: Expression, scope: Scope): string {
  const names = [nameOfFile(defined(evaluate(expression, scope)))];
  return find(names, expression, scope.session) ?? notFound(names, expression);
}

function nameOfFile(value: Value): string {
  return asText(value) ?? unfaithful(`Naming a file with ${aType(value)}`);
}

function find(names: string[], expression: Expression, session: RenderSession): string | undefined {
  const { host } = session;
  for (const name of names.map(templatePath)) {
    const file = /\\|(?:^|\/)\.\.(?:\/|$)/.test(name) ? undefined : (host.fileNamed?.(name) ?? name);
    if (file === undefined || !session.load(file)) continue;
    const isWritten = (choice: Expression): boolean => choice.kind === 'string' && templatePath(choice.value) === name;
    if (alternatives(expression).some(isWritten) || host.isComputable?.(name, startsOf(expression)) !== false)
      return file;
    const message = `The DAG would not have ${file} for this computed path. Write the path's start in quotes, as in 'sql/' ~ name, or list the file's own folder in 'search_path'. Only .sql and Jinja files count.`;
    throw new Problem('runtime', message, expression.span);
  }
  return undefined;
}

function notFound(names: string[], { span }: Expression): never {
  const listed = names.map((name) => `'${name}'`).join(' or ') || 'in this empty list';
  const message = `There is no file ${listed}. A path starts at the pipeline's folder or one of 'search_path', has '/' and no '..'.`;
  throw new Problem('not_found', message, span);
}

/** An imported file. Airflow keeps no cache of templates, so each import runs the file again. */
export class TemplateModule extends PyObject {
  readonly typeName = 'TemplateModule';
  readonly output = new Output();
  private text?: string;

  constructor(
    readonly file: string,
    readonly shared: SharedContext,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    const slot = this.shared.exported.has(name) ? this.shared.variables.get(name) : undefined;
    if (slot === FAILED) throw ALREADY_REPORTED;
    return slot === undefined ? new Undefined(`${this.file} defines no '${name}'.`, () => this.names()) : slot;
  }

  override names(): string[] {
    return [...this.shared.exported];
  }

  override str(): string {
    this.text ??= this.output.text;
    return this.text;
  }
}

/** `self` */
class SelfReference extends PyObject {
  readonly typeName = 'TemplateReference';

  constructor(
    private readonly caller: Caller,
    private readonly shared: SharedContext,
  ) {
    super();
  }

  override item(key: Value): Value | undefined {
    const versions = this.shared.blocks.get(asText(key) ?? '');
    return versions && new BlockReference(this.caller, this.shared, versions, 0);
  }

  override names(): string[] {
    return [...this.shared.blocks.keys()];
  }
}

/** `self.name` or `super` */
class BlockReference extends PyObject {
  readonly typeName = 'BlockReference';

  constructor(
    private readonly caller: Caller,
    private readonly shared: SharedContext,
    private readonly versions: BlockSource[],
    private readonly level: number,
  ) {
    super();
  }

  render(output: Output): void {
    const { caller, shared } = this;
    const { session, execute } = caller;
    const source = this.versions[this.level];
    if (!source) return;
    const { body } = source.block;
    const scope = new Scope({ session, execute, file: source.file, shared }, body.statements);
    scope.variables.set('self', new SelfReference(caller, shared)).set('super', this.inherited());
    session.call(() => scope.run(body, output));
  }

  override attribute(name: string): Value | undefined {
    return name === 'super' ? this.inherited() : name === 'name' ? this.versions[0]?.block.name.name : undefined;
  }

  override call({ positional, keywords }: Arguments): Value {
    if (positional.length + keywords.size > 0) fail('type', 'A block takes no arguments.');
    return captured((output) => this.render(output));
  }

  private inherited(): Value {
    if (this.level + 1 >= this.versions.length) return new Undefined('No extended template has this block.');
    return new BlockReference(this.caller, this.shared, this.versions, this.level + 1);
  }
}
