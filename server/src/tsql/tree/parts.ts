// Parts of a node that both the effects and the binder ask for.
import type { Name } from './names';
import type { Query, Select } from './queries';

export function textsOf({ parts }: Name): string[] {
  return parts.map(({ text }) => text);
}

export function firstSelectOf({ arms: [first] }: Query): Select | undefined {
  return first?.kind === 'query' ? firstSelectOf(first) : first;
}
