// A DAG's or a task's params.
import type { Data } from '../../jinja';
import { isTagged, type Value, type WrittenParam } from '../written';
import type { Subject } from './findings';
import { type Keys, keysOf } from './keys';
import { dataOf, entriesIn, inside, itemsIn, type Place } from './values';

export function paramsOf(params: WrittenParam[], subject: Subject): Keys {
  return keysOf(params.map((param) => [param.name, declarationOf(param, { name: `params.${param.name}`, subject })]));
}

function declarationOf({ default: given, description, schema }: WrittenParam, place: Place): Data {
  const value = given === undefined ? undefined : (defaultOf(given, place) ?? null);
  const keywords = keysOf([
    ...Object.entries(schema).map(([name, one]): [string, Data | undefined] => [
      name,
      jsonOf(one, inside(place, name)),
    ]),
    ['description', description == null ? undefined : jsonOf(description, inside(place, 'description'))],
  ]);
  // An empty mapping would be the param's value.
  if (value === undefined) return keywords.size ? keywords : keysOf({ description: '' });
  const isBare = !keywords.size && !(isTagged(given) && given.type === 'dict');
  return isBare ? value : new Map([['default', value], ...keywords]);
}

function defaultOf(value: Value, place: Place): Data | undefined {
  const isRead = isTagged(value) && (value.type === 'reference' || value.type === 'text');
  return isRead ? dataOf(value, place) : jsonOf(value, place);
}

/** A param holds only what JSON can, so a $ form would be taken for a mapping. */
function jsonOf(value: Value, place: Place): Data | undefined {
  const items = itemsIn(value);
  if (items) return items.map((item, index) => jsonOf(item, { ...place, name: `${place.name}[${index}]` }) ?? null);
  const entries = entriesIn(value);
  if (entries) return keysOf(entries.map(([key, item]) => [key, jsonOf(item, inside(place, key)) ?? null]));
  if (!isTagged(value) || value.type === 'withheld' || (value.type === 'number' && value.kind !== 'decimal'))
    return dataOf(value, place);
  if (value.type === 'reference' || value.type === 'text')
    place.subject.leave(
      `${place.name} is read while the DAG is parsed, as only a whole default can be. Make it a param of its own.`,
    );
  else
    place.subject.leave(
      `${place.name} is more than JSON can hold, as a param must be. Write it as text, or as a macro.`,
    );
  return undefined;
}
