// What an editor can ask about values. A problem in a template is never thrown from here.
import { metered } from './budget';
import { airflowLookup } from './context/lookup';
import { GLOBAL_FUNCTIONS } from './library/globals';
import { FILTER_TABLE, TEST_TABLE, withOwnFilters } from './library/library';
import { asProblem } from './problem';
import { evaluate } from './runtime/expressions';
import { withOwnNames } from './runtime/own-names';
import { Scope, SharedContext } from './runtime/scope';
import { RenderSession } from './runtime/session';
import { execute } from './runtime/statements';
import type { Expression } from './tree';
import type { TemplateContext, TemplateHost } from './types';
import { listMembers } from './values/lookup';
import { repr, str } from './values/protocols';
import { LazyProxy, type MemberInfo, typeName, Undefined, unwrap, type Value } from './values/value';

export interface Description {
  /** Python's name for the type. */
  type: string;
  /** Python's `repr`; absent, like `text`, where it can't be previewed. */
  repr?: string;
  /** What `{{ }}` prints. */
  text?: string;
  isUndefined: boolean;
}

export const GLOBALS: readonly MemberInfo[] = GLOBAL_FUNCTIONS.list();
export const FILTERS: readonly MemberInfo[] = FILTER_TABLE.list();
/** Without those such as `==`, which only `select` can name. */
export const TESTS: readonly MemberInfo[] = TEST_TABLE.list().filter(({ name }) => /^\w/.test(name));

/** Python's name for the type. */
export function typeOf(value: Value): string {
  return typeName(fetched(value));
}

export function describe(wrapped: Value): Description {
  const value = fetched(wrapped);
  const type = typeName(value);
  if (value instanceof Undefined) return { type, isUndefined: true };
  return { type, isUndefined: false, repr: attempt(() => repr(value)), text: attempt(() => str(value)) };
}

/** What can follow a dot: keys first, then attributes and methods. */
export function membersOf(value: Value): MemberInfo[] {
  return attempt(() => listMembers(unwrap(value))) ?? [];
}

/** What an expression gives with only the context's names in scope; undefined where it fails. */
export function valueIn(expression: Expression, context: TemplateContext, host: TemplateHost): Value | undefined {
  return attempt(() => {
    const session = new RenderSession(context, host);
    const shared = new SharedContext(withOwnNames(session, airflowLookup(context)), true);
    const scope = new Scope({ session, execute, file: '', shared }, []);
    return withOwnFilters(session.ownFilter, () => evaluate(expression, scope));
  });
}

function fetched(wrapped: Value): Value {
  const value = wrapped instanceof LazyProxy ? attempt(wrapped.fetch) : wrapped;
  return value === undefined ? wrapped : value;
}

function attempt<T>(run: () => T): T | undefined {
  try {
    return metered(run);
  } catch (thrown) {
    asProblem(thrown);
    return undefined;
  }
}
