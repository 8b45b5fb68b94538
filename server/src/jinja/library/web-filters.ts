import { joinTexts, lazily } from '../budget';
import { fail, unfaithful } from '../problem';
import { Dict } from '../values/collections';
import { jsonText, unicodeEscape } from '../values/json';
import { escaped, Markup } from '../values/markup';
import type { Definitions } from '../values/members';
import { isTrue, iterate, str, toList, tryIterate } from '../values/protocols';
import { split } from '../values/string-methods';
import { substitute } from '../values/text';
import { asText, aType, defined, LazyProxy, Undefined, type Value } from '../values/value';

const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\xa0' }));

/** Jinja's filters for HTML, URLs and JSON. */
export const WEB_FILTERS: Definitions<Value> = {
  'tojson(indent=None)': ["The value as JSON with its keys sorted, and < > & ' as \\u escapes.", toJson],
  'escape()': ['With & < > and quotes as HTML entities. For SQL, use the filter sql.', escaped],
  'e()': ['The same as escape.', escaped],
  'forceescape()': ['Escaped as HTML, even if it already is.', (value) => escaped(str(value))],
  'safe()': ['Marked as HTML that needs no escaping. It changes no text.', (value) => new Markup(str(value))],
  'striptags()': ['Without HTML tags, and with each run of whitespace as one space.', stripTags],
  'urlencode()': ['Text quoted for a URL; a dict or pairs as a query string.', urlEncode],
  'urlize(trim_url_limit=None, nofollow=False, target=None, rel=None, extra_schemes=None)': [
    "With URLs as HTML links. It can't be previewed on text that may hold one.",
    (value) => (/[.:@]\S/.test(str(value)) ? unfaithful("The filter 'urlize'") : escaped(value).text),
  ],
  'xmlattr(autospace=True)': ['A dict as the attributes of an XML element.', xmlAttributes],
};

function toJson(value: Value, indent: Value): Markup {
  const json = jsonText(value, { indent, sortKeys: true, ensureAscii: true });
  return new Markup(substitute(json, /[<>&']/g, unicodeEscape));
}

function stripTags(value: Value): string {
  const text = withoutSpans(withoutSpans(str(value), '<!--', '-->'), '<', '>');
  return substitute(split(text, null, -1).join(' '), /&(?:#(\d+)|#x(\p{AHex}+)|([a-z]\w+))(;?)/giu, entity);
}

function withoutSpans(text: string, opener: string, closer: string): string {
  let kept = '';
  for (let done = 0; ; ) {
    const start = text.indexOf(opener, done);
    const end = start === -1 ? -1 : text.indexOf(closer, start);
    if (end === -1) return kept + text.slice(done);
    if (end < start + opener.length) unfaithful(`Stripping '${opener}>'`, "it depends on MarkupSafe's version");
    kept += text.slice(done, start);
    done = end + closer.length;
  }
}

function entity(whole: string, decimal?: string, hex?: string, name = '', semicolon?: string): string {
  const code = decimal ? Number(decimal) : Number.parseInt(hex ?? '', 16);
  const isOrdinary = (code >= 0x20 && code < 0x7f) || (code >= 0xa0 && code < 0xd800);
  if (isOrdinary) return String.fromCodePoint(code);
  return (semicolon && ENTITIES.get(name)) || unfaithful(`The HTML entity '${whole}'`);
}

function urlEncode(value: Value): string {
  // Python takes any proxy for an iterable, whatever it stands for.
  if (value instanceof LazyProxy) unfaithful("The filter 'urlencode' on a proxy");
  if (asText(value) !== undefined || !tryIterate(value)) return quoted(value).replaceAll('%2F', '/');
  const pairs: Iterable<Value[]> = value instanceof Dict ? value.entries() : lazily(iterate(value), toList);
  const fields = lazily(pairs, (pair) =>
    pair.length === 2 ? pair.map(quoted).join('=') : fail('value', "The filter 'urlencode' needs pairs."),
  );
  return joinTexts(fields, '&').replaceAll('%20', '+');
}

function quoted(value: Value): string {
  const utf8 = new TextEncoder();
  return substitute(asText(value) ?? str(value), /[^\w.~-]/gu, (character) =>
    Array.from(utf8.encode(character), (byte) => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`).join(''),
  );
}

function xmlAttributes(wrapped: Value, autospace: Value): string {
  const value = defined(wrapped);
  if (!(value instanceof Dict)) fail('runtime', `The filter 'xmlattr' needs a dict, not ${aType(value)}.`);
  const present = [...value.entries()].filter(([, item]) => item !== null && !(item instanceof Undefined));
  const attributes = lazily(present, ([key, item]) => {
    if (/[\t-\r />=]/.test(asText(key) ?? ' ')) {
      unfaithful(`The key '${str(key)}' in 'xmlattr'`, "it depends on Jinja's version");
    }
    return `${escaped(key).text}="${escaped(item).text}"`;
  });
  const text = joinTexts(attributes, ' ');
  return text && isTrue(autospace) ? ` ${text}` : text;
}
