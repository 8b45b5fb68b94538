// The names that a system procedure is given.
import { nameParts } from '../syntax/quoting';
import { UNKNOWN } from '../syntax/unknown';
import type { Argument } from '../tree';

/** For each of its parameters, in their order. What isn't written out is UNKNOWN. */
export function textArguments(sql: string, args: Argument[], parameters: string[]): (string | undefined)[] {
  return parameters.map((key, at) => {
    const { value } = args.find(({ parameter }, index) => (parameter ? parameter.key === key : index === at)) ?? {};
    const text = value && sql.slice(value.start, value.end);
    if (value?.kind === 'string') return text?.replace(/^N?'|'$/gi, '').replaceAll("''", "'");
    return value?.kind === 'keyword' ? nameParts(text ?? '')?.join('.') : value && UNKNOWN;
  });
}
