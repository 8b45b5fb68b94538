import { unfaithful } from '../problem';
import { DICT_MEMBERS, LIST_MEMBERS, TUPLE_MEMBERS } from './collection-methods';
import { Dict } from './collections';
import { likeText, Markup } from './markup';
import { Builtin, Facade, Members } from './members';
import { FLOAT_MEMBERS, INT_MEMBERS } from './number-methods';
import { repr, tryItem } from './protocols';
import { stringMethods } from './string-methods';
import {
  type Arguments,
  asNumber,
  asSequence,
  asText,
  aType,
  defined,
  type MemberInfo,
  type MemberTable,
  PyObject,
  Tuple,
  typeName,
  Undefined,
  type Value,
} from './value';

const STRING_MEMBERS = new Members(stringMethods({ getAttribute, getItem }), 'encode');

/** `object.name`: an attribute, or else an item. */
export function getAttribute(wrapped: Value, name: string): Value {
  const object = defined(wrapped);
  const attribute = tryAttribute(object, name);
  const found = attribute === undefined ? tryItem(object, name) : attribute;
  return found === undefined ? missing(object, name) : found;
}

/** `object[key]`: an item, or else an attribute. */
export function getItem(wrapped: Value, key: Value): Value {
  const object = defined(wrapped);
  const item = tryItem(object, key);
  if (item !== undefined) return typeof item === 'string' ? likeText(object, item) : item;
  const name = asText(key);
  const attribute = name === undefined ? undefined : tryAttribute(object, name);
  if (attribute !== undefined) return attribute;
  return key instanceof Undefined ? key : missing(object, key);
}

/** Python's `getattr`, as Airflow's sandbox allows it. */
export function tryAttribute(object: Value, name: string): Value | undefined {
  if (name.startsWith('__') && /^__\w+__$/.test(name)) {
    if (object instanceof Dict && object.contains(name))
      unfaithful(`The key '${name}' after a dot`, 'write it in brackets');
    return new Undefined(`Airflow's sandbox refuses the attribute '${name}'.`, undefined, 'security');
  }
  const own = object instanceof PyObject ? object.attribute?.(name) : undefined;
  if (own !== undefined) return own;
  if (object instanceof Markup) return markupAttribute(object, name);
  const found = tableOf(object)?.read((asText(object) ?? asNumber(object) ?? object) as never, name, typeName(object));
  const isPlain = !(object instanceof PyObject) || object instanceof Dict;
  return found === undefined && name.startsWith('_') && !isPlain
    ? unfaithful(`The private attribute '${name}'`)
    : found;
}

/** What can follow a dot: keys first, then attributes and methods. */
export function listMembers(object: Value): MemberInfo[] {
  const kind = object instanceof Dict ? 'key' : 'attribute';
  const names = object instanceof PyObject ? (object.names?.() ?? []) : [];
  const table = object instanceof Facade ? object.table : tableOf(object);
  const members = table?.list().filter(({ name }) => name !== 'new') ?? [];
  return [...names.map((name): MemberInfo => ({ name, kind })), ...members];
}

function tableOf(object: Value): MemberTable | undefined {
  if (asText(object) !== undefined) return STRING_MEMBERS;
  if (Array.isArray(object)) return LIST_MEMBERS;
  if (object instanceof Dict) return DICT_MEMBERS;
  if (object instanceof Tuple) return TUPLE_MEMBERS;
  if (object instanceof PyObject) return object.members?.();
  if (object === null) return undefined;
  return typeof object === 'number' ? FLOAT_MEMBERS : INT_MEMBERS;
}

function missing(object: Value, key: Value): Undefined {
  const subject = (object instanceof Dict && object.label) || (object instanceof Facade && object.typeName);
  const owner = subject ? `'${subject}'` : aType(object).replace(/^a/, 'A');
  const name = asText(key);
  if (name === undefined) {
    const length = asSequence(object)?.length;
    const item = asNumber(key) === undefined ? `for ${aType(key)}` : repr(key);
    return new Undefined(`${owner}${length === undefined ? '' : ` of ${length}`} has no item ${item}.`);
  }
  const candidates = () => (object instanceof Dict ? object.names() : listMembers(object).map((it) => it.name));
  return new Undefined(`${owner} has no ${object instanceof Dict ? 'key' : 'attribute'} '${name}'.`, candidates);
}

/** Which arguments Markup's methods escape depends on the version of MarkupSafe, so none may need it. */
function markupAttribute({ text }: Markup, name: string): Value | undefined {
  if (/^(?:striptags|unescape|escape|format|format_map|join)$/.test(name)) unfaithful(`Markup.${name}`);
  const method = STRING_MEMBERS.read(text, name, 'Markup');
  if (!(method instanceof Builtin)) return method;
  const marked = (value: Value): Value => (typeof value === 'string' ? new Markup(value) : value);
  return new Builtin(method.info, (args: Arguments) => {
    const result = method.call(args);
    const given = [...args.positional, ...args.keywords.values()];
    if (typeof result !== 'object' && typeof result !== 'string') return result;
    const isUntouched = name === 'replace' && result === text && !text.includes('&');
    if (!isUntouched && given.some((value) => typeof value === 'string' && /[&<>'"]/.test(value))) {
      unfaithful(`Markup.${name} with & < > or a quote`, "it may escape them; add '| string' or use a filter");
    }
    if (result instanceof Tuple) return new Tuple(result.items.map(marked));
    return Array.isArray(result) ? result.map(marked) : marked(result);
  });
}
