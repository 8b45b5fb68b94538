import { spend } from '../budget';
import { fail, unfaithful } from '../problem';
import { Members } from '../values/members';
import { textRepr } from '../values/text';
import { PyObject, type Value } from '../values/value';
import { DAY, HOUR, offsetText, SECOND } from './calendar';
import { abbreviation, CHANGED_SINCE_2020, offsetSeconds, spelling } from './zone-names';

/** The major version of pendulum. */
export type Pendulum = 2 | 3;

/** Whose class a zone is. They agree on offsets, and on little else. */
type ZoneMaker = Pendulum | 'datetime' | 'dateutil' | 'pydantic';

const STEPS_PER_LOOKUP = 20;

/** A `tzinfo`. Offsets are in microseconds. */
export class Zone extends PyObject {
  readonly typeName = 'timezone';

  /** Without `fixed`, `name` is a zone of the IANA database. */
  constructor(
    readonly maker: ZoneMaker,
    readonly name: string,
    readonly fixed?: bigint,
  ) {
    super();
    if (fixed !== undefined && (fixed <= -DAY || fixed >= DAY)) unfaithful('An offset of a day or more');
  }

  get isPendulum(): boolean {
    return typeof this.maker === 'number';
  }

  offsetAt(instant: bigint): bigint {
    if (this.fixed !== undefined) return this.fixed;
    // Outside these years the libraries, and the editions of the database, disagree.
    const first = this.maker === 2 ? 2009 : 1977;
    const year = new Date(Number(instant / 1000n)).getUTCFullYear();
    if (year < first || year > 2037) unfaithful(`A time in ${this.name} before ${first} or after 2037`);
    spend(STEPS_PER_LOOKUP);
    return BigInt(offsetSeconds(this.name, Number(instant / SECOND) * 1000)) * SECOND;
  }

  /** The offsets before and after a change of the clocks that skips or repeats this time; else the same one twice. */
  offsetsOn(wall: bigint): [before: bigint, after: bigint] {
    const [before, after] = [this.offsetAt(wall - DAY), this.offsetAt(wall + DAY)];
    if (before === after) return [before, after];
    const [isBefore, isAfter] = [before, after].map((offset) => this.offsetAt(wall - offset) === offset);
    if (isBefore === isAfter) return [before, after];
    return isBefore ? [before, before] : [after, after];
  }

  /** What `tzname()` gives. */
  abbreviationAt(instant: bigint): string {
    if (this.fixed === undefined) return this.known(instant).text;
    return this.name || unfaithful('The name of this time zone', "it depends on the worker's own");
  }

  dstAt(instant: bigint): bigint {
    return this.fixed === undefined && this.known(instant).isSummer ? HOUR : 0n;
  }

  isSame(other: Zone | undefined): boolean {
    return this.maker === other?.maker && this.name === other.name && this.fixed === other.fixed;
  }

  override members(): Members<Zone> {
    return this.isPendulum ? PENDULUM_ZONE_MEMBERS : ZONE_MEMBERS;
  }

  override repr(): string {
    const isNamed = this.maker === 2 || (this.maker === 3 && (this.fixed === undefined || this.name === 'UTC'));
    if (isNamed) return `Timezone(${textRepr(this.name)})`;
    return this.maker === 'datetime' && this.name === 'UTC' ? 'datetime.timezone.utc' : super.repr();
  }

  override str(): string {
    const printsName = this.maker === 3 ? this.fixed === undefined || this.name === 'UTC' : this.maker !== 2;
    return printsName && this.maker !== 'dateutil' ? this.name : this.repr();
  }

  override equals(other: Value): boolean {
    return other instanceof Zone && (this === other || unfaithful('Comparing time zones'));
  }

  override hashKey(): string {
    return unfaithful('A time zone as a key');
  }

  private known(instant: bigint) {
    spend(STEPS_PER_LOOKUP);
    const known = abbreviation(this.name, Number(instant / 1000n), Number(this.offsetAt(instant)) / Number(HOUR));
    return known ?? unfaithful(`The abbreviation or the summer time of ${this.name}`);
  }
}

const ZONE_METHODS = 'dst fromutc tzname utcoffset is_ambiguous';
const ZONE_MEMBERS = new Members<Zone>({}, ZONE_METHODS);
const PENDULUM_ZONE_MEMBERS = new Members<Zone>(
  { name: ['The name of the zone.', (zone) => zone.name] },
  `${ZONE_METHODS} clear_cache convert datetime from_file key no_cache offset`,
);

export function utc(maker: ZoneMaker): Zone {
  return new Zone(maker, 'UTC', 0n);
}

/** Python's `datetime.timezone(offset)`. */
export function offsetZone(offset: bigint): Zone {
  return new Zone('datetime', offset === 0n ? 'UTC' : `UTC${offsetText(offset)}`, offset);
}

export function fixedZone(pendulum: Pendulum, offset: bigint): Zone {
  if (offset % (60n * SECOND) !== 0n) unfaithful('An offset with seconds');
  return new Zone(pendulum, offsetText(offset), offset);
}

export function pendulumZone(pendulum: Pendulum, name: string): Zone {
  if (name.toLowerCase() === 'utc') return utc(pendulum);
  if (name === 'local') unfaithful("The time zone 'local'", "it is the worker's own");
  if (pendulum === 2 && CHANGED_SINCE_2020.has(name)) {
    unfaithful(`The time zone ${name}`, 'the pendulum 2 of this Airflow has its rules of 2020, which have changed');
  }
  const advice = "Use a name such as 'Europe/Berlin', in this letter case.";
  return namedZone(pendulum, name) ?? fail('runtime', `There is no time zone ${textRepr(name)}. ${advice}`);
}

export function namedZone(maker: ZoneMaker, name: string): Zone | undefined {
  spend(STEPS_PER_LOOKUP);
  const verdict = spelling(name);
  if (verdict === 'doubtful') unfaithful(`The time zone ${textRepr(name)}`, "use a name such as 'Europe/Berlin'");
  return verdict === 'right' ? new Zone(maker, name) : undefined;
}
