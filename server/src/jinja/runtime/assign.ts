import { Namespace } from '../library/globals';
import { fail } from '../problem';
import type { Target } from '../tree';
import { toList } from '../values/protocols';
import { aType, type Value } from '../values/value';
import { evaluate } from './expressions';
import type { Scope } from './scope';

export function assign(target: Target, value: Value, scope: Scope): void {
  if (target.kind === 'variable') scope.assign(target.name, value);
  else if (target.kind === 'field') {
    const object = evaluate(target.object, scope);
    if (!(object instanceof Namespace)) fail('runtime', `Only a namespace() takes an attribute, not ${aType(object)}.`);
    object.fields.set(target.name.name, value);
  } else {
    const items = toList(value);
    if (items.length !== target.items.length) {
      fail('value', `There are ${target.items.length} names to assign to, but the value has ${items.length} items.`);
    }
    for (const [at, item] of target.items.entries()) assign(item, items[at] ?? null, scope);
  }
}
