import { spendOnText } from '../budget';
import { parseData } from '../data';
import { fail, unfaithful } from '../problem';
import { type Dict, fromData } from '../values/collections';
import { jsonText } from '../values/json';
import { PyModule } from '../values/members';
import { isTrue, toList, toText } from '../values/protocols';
import type { Value } from '../values/value';

export const JSON_MODULE = new PyModule(
  'json',
  {
    'dumps(obj, *, ensure_ascii=True, indent=None, separators=None, sort_keys=False, **options)': [
      'The value as JSON, with keys in their own order.',
      (_, value, ensureAscii, indent, separators, sortKeys, options: Dict) => {
        refuseOptions('dumps', options);
        const style = { indent, sortKeys: isTrue(sortKeys), ensureAscii: isTrue(ensureAscii) };
        return jsonText(value, { ...style, separators: separators === null ? undefined : toPair(separators) });
      },
    ],
    'loads(s, **options)': [
      'The value that a JSON text holds.',
      (_, text, options: Dict) => {
        refuseOptions('loads', options);
        return loadJson(toText(text, 'the text of loads()'), 'This text');
      },
    ],
  },
  'JSONDecodeError JSONDecoder JSONEncoder codecs decoder detect_encoding dump encoder load scanner tool',
);

/** `subject` starts the sentence of an error, and `label` is what later ones call the value. */
export function loadJson(text: string, subject: string, label?: string): Value {
  spendOnText(text);
  try {
    return fromData(parseData(text), label);
  } catch (thrown) {
    if (!(thrown instanceof SyntaxError)) throw thrown;
    if (/^(Values are nested|An integer has)/.test(thrown.message))
      unfaithful('JSON this deep or with so long a number');
    return fail('value', `${subject} is not JSON. ${thrown.message}.`);
  }
}

function toPair(separators: Value): [string, string] {
  const [comma, colon, extra] = toList(separators);
  if (typeof comma === 'string' && typeof colon === 'string' && extra === undefined) return [comma, colon];
  return unfaithful('json.dumps() with separators that are not two strings');
}

function refuseOptions(name: string, options: Dict): void {
  for (const option of options.names()) unfaithful(`json.${name}() with '${option}'`);
}
