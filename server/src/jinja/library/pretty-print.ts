import { deeper, joinTexts, lazily } from '../budget';
import { unfaithful } from '../problem';
import { Dict } from '../values/collections';
import { repr, reprOfItems, sorted } from '../values/protocols';
import { textLength } from '../values/text';
import { asNumber, asSequence, Tuple, type Value } from '../values/value';

const WIDTH = 80;

/** Python's `pprint.pformat`. The value starts at `column`, and `reserved` closing characters will follow it. */
export function prettyPrint(value: Value, column = 0, reserved = 0): string {
  const line = oneLine(value);
  if (column + textLength(line) + reserved <= WIDTH) return line;
  if (typeof value === 'string' && /\s\S|[^ -~]/.test(value)) unfaithful("'pprint' of a text that needs several lines");
  const entries = entriesOf(value);
  if (!entries) return line;
  const [opener, closer] = bracketsOf(value);
  const lines = lazily(entries.entries(), ([at, [label, item]]) => {
    const following = at === entries.length - 1 ? reserved + closer.length : 1;
    return label + deeper(() => prettyPrint(item, column + 1 + textLength(label), following));
  });
  return opener + joinTexts(lines, `,\n${' '.repeat(column + 1)}`) + closer;
}

function oneLine(value: Value): string {
  const entries = entriesOf(value);
  if (!entries) return repr(value);
  const [opener, closer] = bracketsOf(value);
  const labelled = lazily(entries, ([label, item]) => label + oneLine(item));
  const items = reprOfItems(value, labelled);
  return items === '...' ? unfaithful("'pprint' of a value that holds itself") : opener + items + closer;
}

/** Each item with what is written before it. */
function entriesOf(value: Value): [string, Value][] | undefined {
  if (!(value instanceof Dict)) return asSequence(value)?.map((item) => ['', item]);
  const keys = [...value.iterate()];
  const isSortable = keys.every((key) => typeof key === 'string') || keys.every((key) => asNumber(key) !== undefined);
  if (!isSortable) unfaithful("'pprint' of a dict with such keys");
  return sorted(keys, (key) => key, false).map((key) => [`${repr(key)}: `, value.get(key) ?? null]);
}

function bracketsOf(value: Value): [string, string] {
  if (!(value instanceof Tuple)) return value instanceof Dict ? ['{', '}'] : ['[', ']'];
  if (value.names().length > 0) unfaithful("'pprint' of a named tuple");
  return ['(', value.items.length === 1 ? ',)' : ')'];
}
