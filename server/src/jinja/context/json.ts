import { deeper, joinTexts, lazily, repeatText, spendOnText } from '../budget';
import { parseData } from '../data';
import { fail, unfaithful } from '../problem';
import { Dict, fromData } from '../values/collections';
import { sortedJson } from '../values/json';
import { Facade, Members } from '../values/members';
import { isTrue, sorted, toIndex, toList, toText } from '../values/protocols';
import { asSequence, asText, type Value } from '../values/value';

interface Style {
  /** One level of indentation; without it, all is on one line. */
  step: string | undefined;
  comma: string;
  colon: string;
  sortsKeys: boolean;
  isAscii: boolean;
}

export const JSON_MODULE = new Facade(
  'json',
  new Members<null>(
    {
      'dumps(obj, *, ensure_ascii=True, indent=None, separators=None, sort_keys=False, **options)': [
        'The value as JSON, with keys in their own order.',
        (_, value, ensureAscii, indent, separators, sortKeys, options: Dict) => {
          refuseOptions('dumps', options);
          const step = indent === null ? undefined : (asText(indent) ?? repeatText(' ', toIndex(indent, 'the indent')));
          const [comma, colon, extra] =
            separators === null ? [step === undefined ? ', ' : ',', ': '] : toList(separators);
          if (typeof comma !== 'string' || typeof colon !== 'string' || extra !== undefined) {
            return unfaithful('json.dumps() with separators that are not two strings');
          }
          return dumps(value, { step, comma, colon, sortsKeys: isTrue(sortKeys), isAscii: isTrue(ensureAscii) }, '\n');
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
  ),
  null,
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

function dumps(value: Value, style: Style, margin: string): string {
  const text = asText(value);
  if (text !== undefined && !style.isAscii) return JSON.stringify(text);
  const items = asSequence(value);
  if (!items && !(value instanceof Dict)) return sortedJson(value, null);
  const inner = margin + (style.step ?? '');
  const parts =
    value instanceof Dict ? entries(value, style, inner) : lazily(items ?? [], (item) => dumps(item, style, inner));
  const body = deeper(() => joinTexts(parts, style.comma + (style.step === undefined ? '' : inner)));
  const [opener, closer] = items ? '[]' : '{}';
  return style.step === undefined || body === '' ? opener + body + closer : opener + inner + body + margin + closer;
}

function entries(dict: Dict, style: Style, margin: string): Iterable<string> {
  const keys = style.sortsKeys ? sorted(toList(dict), (key) => key, false) : toList(dict);
  return lazily(keys, (key) => {
    if (asSequence(key)) fail('type', "JSON can't have a tuple as a key.");
    const name = asText(key) ?? sortedJson(key, null);
    return dumps(name, style, margin) + style.colon + dumps(dict.get(key) ?? null, style, margin);
  });
}

function refuseOptions(name: string, options: Dict): void {
  for (const option of options.names()) unfaithful(`json.${name}() with '${option}'`);
}
