// All that speaks against a rename, short of making it: uses that can't be seen or edited, and names that are data.
import { type Home, UNKNOWN } from '../../../tsql';
import type { Found, Search } from '../search';
import { objectsOf } from '../tasks';
import { COMPUTED, mayBe } from '../words';
import { asData } from './as-data';
import type { Doubt, Subject } from './doubt';
import { inCode } from './in-code';
import { inStrings } from './in-strings';
import { inUnknownText } from './in-unknown-text';
import { outsideRenderings } from './unrendered';

export function doubtsAbout(search: Search, found: Found): Doubt[] {
  const { pipeline, schema, key } = search;
  const homes = [...found.entities].flatMap(({ home, kind }) => (kind === 'column' && home ? home : []));
  const stored = homes.filter(({ kind }) => kind === 'stored');
  const lookalikes = stored.flatMap((home) => objectsOf(pipeline, schema, home)).flatMap((object) => object.lookalikes);
  const doubtfulIds = new Set([
    ...lookalikes.map((object) => schema.idOf(object)),
    ...homes.flatMap(({ kind, id }) => (kind === 'temporary' ? id : [])),
  ]);
  const mayMatch = ({ id, parts }: Home): boolean =>
    doubtfulIds.has(id) ||
    (COMPUTED.test(parts.join()) &&
      stored.some((home) => [-1, -2].every((at) => mayBe(parts.at(at) || UNKNOWN, home.parts.at(at) ?? ''))));

  const inRenderings = found.readings.flatMap((reading) => {
    const { entities } = reading;
    const isOurs: Subject['isOurs'] = ({ columns, object, passes }, offset) =>
      columns.some((column) => column.key === key && found.entities.has(entities.ofColumn(column, offset))) ||
      (object !== undefined && homes.length > 0 && found.entities.has(entities.within(object.home, offset))) ||
      passes.some((source) => isOurs(source, offset));
    const mayBeOurs: Subject['mayBeOurs'] = ({ open, object, passes, key: own }, offset) =>
      open &&
      (object
        ? mayMatch(object.home)
        : (own === UNKNOWN && stored.length > 0) || passes.some((one) => mayBeOurs(one, offset)));
    const subject = { search, found, reading, isOurs, mayBeOurs };
    return [...inCode(subject), ...inUnknownText(subject), ...asData(subject), ...inStrings(subject)];
  });
  return [...inRenderings, ...outsideRenderings(search, found)];
}
