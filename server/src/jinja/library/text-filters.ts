import { joinTexts, lazily, repeatText } from '../budget';
import { fail, unfaithful } from '../problem';
import type { Dict } from '../values/collections';
import { percentFormat } from '../values/format-percent';
import { likeText, Markup } from '../values/markup';
import type { Definitions } from '../values/members';
import { binary, slice } from '../values/operators';
import { isTrue, size, str, toIndex, toText } from '../values/protocols';
import { capitalize, center, replace, stripper } from '../values/string-methods';
import { sliceText, splitLines, substitute } from '../values/text';
import { asText, aType, defined, Tuple, type Value } from '../values/value';
import { SPACE } from '../whitespace';
import { prettyPrint } from './pretty-print';
import { wrapLine } from './word-wrap';

const TITLE_WORD = new RegExp(`([^-${SPACE}({[<])([^-${SPACE}({[<]*)`, 'gu');

export const TEXT_FILTERS: Definitions<Value> = {
  'string()': ['The value as text.', asString],
  'upper()': ['In upper case.', (value) => changed(value, (text) => text.toUpperCase())],
  'lower()': ['In lower case.', (value) => changed(value, (text) => text.toLowerCase())],
  'capitalize()': ['With a capital first, and the rest in lower case.', (value) => changed(value, capitalize)],
  'title()': [
    'With each word capitalized.',
    (value) =>
      substitute(textOf(value), TITLE_WORD, (_, first = '', rest = '') => first.toUpperCase() + rest.toLowerCase()),
  ],
  'trim(chars: str = None)': ['Without whitespace, or those characters, at either end.', trim],
  'center(width: int = 80)': [
    'Padded with spaces on both sides.',
    (value, width: number) => changed(value, (text) => center(text, width, ' ')),
  ],
  'replace(old, new, count: int = None)': [
    'With each occurrence of a text replaced, or only the first few.',
    (value, old, replacement, count: number | null) => replace(str(value), str(old), str(replacement), count ?? -1),
  ],
  'format(*args, **kwargs)': ['With each % conversion, such as %s or %05d, replaced by an argument.', format],
  'indent(width=4, first=False, blank=False)': ['With each line but the first indented.', indent],
  "truncate(length: int = 255, killwords=False, end='...', leeway: int = None)": [
    'Cut to that length, unless it is at most five characters longer.',
    truncate,
  ],
  'wordcount()': ['The number of words.', (value) => BigInt(textOf(value).match(/[\p{L}\p{N}_]+/gu)?.length ?? 0)],
  'wordwrap(width: int = 79, break_long_words=True, wrapstring: str = None, break_on_hyphens=True)': [
    'Broken into lines of at most that width.',
    wordWrap,
  ],
  'pprint()': ["The value in Python's notation, with its keys sorted.", (value) => prettyPrint(value)],
};

/** A subclass of str, such as Markup or a run's type, stays what it is. */
function asString(value: Value): Value {
  return asText(value) === undefined ? str(value) : value;
}

function textOf(value: Value): string {
  return asText(value) ?? str(value);
}

function changed(value: Value, change: (text: string) => string): Value {
  return likeText(value, change(textOf(value)));
}

function trim(value: Value, characters: string | null): Value {
  if (value instanceof Markup && /[&<>'"]/.test(characters ?? '')) {
    unfaithful('Trimming & < > or a quote from Markup', "it depends on MarkupSafe's version");
  }
  return changed(value, (text) => stripper('both')(text, characters));
}

function format(value: Value, args: Value[], kwargs: Dict): Value {
  if (args.length > 0 && kwargs.size() > 0)
    fail('runtime', "'format' takes positional or keyword arguments, not both.");
  return percentFormat(asString(value), kwargs.size() > 0 ? kwargs : new Tuple(args));
}

function indent(value: Value, width: Value, first: Value, blank: Value): Value {
  const margin = asText(width) ?? repeatText(' ', toIndex(width, "'width' of indent()"));
  const text = asText(defined(value)) ?? fail(Array.isArray(value) ? 'runtime' : 'type', needsText('indent', value));
  const [indentsFirst, indentsBlank] = [isTrue(first), isTrue(blank)];
  const lines = lazily(splitLines(`${text}\n`).entries(), ([at, line]) =>
    (at === 0 ? indentsFirst : indentsBlank || line !== '') ? margin + line : line,
  );
  if (width instanceof Markup) unfaithful('Indenting with Markup');
  return likeText(value, joinTexts(lines, '\n'));
}

function truncate(value: Value, length: number, killWords: Value, end: Value, leeway: number | null): Value {
  const kept = length - size(end);
  if (kept < 0) fail('runtime', "The length to truncate to is less than that of 'end'.");
  if ((leeway ?? 0) < 0) fail('runtime', "The leeway can't be negative.");
  if (size(value) <= length + (leeway ?? 5)) return value;
  if (isTrue(killWords)) return binary('+', slice(value, null, BigInt(kept)), end);
  const head = sliceText(asText(value) ?? fail('runtime', needsText('truncate', value)), 0, kept);
  return binary('+', likeText(value, head.includes(' ') ? head.slice(0, head.lastIndexOf(' ')) : head), end);
}

function wordWrap(value: Value, width: number, longWords: Value, lineBreak: string | null, hyphens: Value): string {
  if (asText(defined(value)) === undefined) fail('runtime', needsText('wordwrap', value));
  if (hyphens !== true && isTrue(hyphens)) unfaithful("'break_on_hyphens' that is not a bool");
  const options = { width, breaksLongWords: isTrue(longWords), breaksOnHyphens: hyphens === true };
  const separator = lineBreak ?? '\n';
  const lines = splitLines(toText(value, 'the text to wrap'));
  const wrapped = lazily(lines, (line) => joinTexts(wrapLine(line, options), separator));
  return joinTexts(wrapped, separator);
}

function needsText(filter: string, value: Value): string {
  return `The filter '${filter}' needs text, not ${aType(value)}. Add '| string' first.`;
}
