import { fail } from '../problem';
import type { StatementOf } from '../tree';
import { Dict } from '../values/collections';
import { Members } from '../values/members';
import { type Arguments, PyObject, Tuple, Undefined, type Value } from '../values/value';
import { evaluate } from './expressions';
import { captured } from './output';
import type { Scope } from './scope';
import { reads } from './symbols';

const MACRO_MEMBERS = new Members<Macro>(
  {
    name: ['The name of the macro.', (self) => self.name ?? null],
    arguments: [
      'The names of its parameters.',
      (self) => new Tuple(self.definition.parameters.map(({ name }) => name)),
    ],
    catch_varargs: ['Whether it reads varargs.', (self) => self.takes('varargs')],
    catch_kwargs: ['Whether it reads kwargs.', (self) => self.takes('kwargs')],
    caller: ['Whether it reads caller.', (self) => reads(self.definition.body.statements, 'caller')],
  },
  'explicit_caller',
);

/** A macro, or the body of a call block. */
export class Macro extends PyObject {
  readonly typeName = 'Macro';

  constructor(
    readonly definition: StatementOf<'macro' | 'callBlock'>,
    readonly closure: Scope,
  ) {
    super();
  }

  get name(): string | undefined {
    return this.definition.kind === 'macro' ? this.definition.name.name : undefined;
  }

  /** Whether it gets one of the variables that Jinja supplies on demand. */
  takes(special: 'caller' | 'varargs' | 'kwargs'): boolean {
    const { body, parameters } = this.definition;
    return reads(body.statements, special) && !parameters.some(({ name }) => name === special);
  }

  override members(): Members<Macro> {
    return MACRO_MEMBERS;
  }

  override repr(): string {
    return `<Macro ${this.name ? `'${this.name}'` : 'anonymous'}>`;
  }

  override call(args: Arguments): Value {
    const { body } = this.definition;
    const scope = this.closure.inner(body.statements);
    scope.printsToFile = false;
    scope.isCaptured = true;
    return scope.session.call(() => {
      this.bind(args, scope);
      return captured((output) => scope.run(body, output));
    });
  }

  private bind({ positional, keywords }: Arguments, scope: Scope): void {
    const { parameters } = this.definition;
    const subject = this.name ? `The macro '${this.name}'` : 'The body of this call block';
    const unused = new Map(keywords);
    const take = (name: string) => {
      const value = unused.get(name);
      unused.delete(name);
      return value;
    };
    const absent = parameters.filter(({ name }, at) => {
      const value = at < positional.length ? positional[at] : take(name);
      scope.assign(name, value === undefined ? new Undefined(`${subject} was called without '${name}'.`) : value);
      return value === undefined;
    });
    if (this.takes('caller')) scope.assign('caller', take('caller') ?? new Undefined(`${subject} needs a call block.`));
    if (this.takes('kwargs')) scope.assign('kwargs', new Dict(unused));
    else if (unused.has('caller')) fail('type', `${subject} doesn't use caller(), so it takes no call block.`);
    else for (const name of unused.keys()) fail('type', `${subject} takes no keyword argument '${name}' here.`);
    if (this.takes('varargs')) scope.assign('varargs', new Tuple(positional.slice(parameters.length)));
    else if (positional.length > parameters.length) {
      fail('type', `${subject} got ${positional.length} arguments, but takes at most ${parameters.length}.`);
    }
    for (const { name, default: fallback } of absent) if (fallback) scope.assign(name, evaluate(fallback, scope));
  }
}
