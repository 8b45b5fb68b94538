// Which tasks each use of an object has to wait for.
import { groupBy, once } from '../../base';
import { type DataObject, dependsOnRun, type Use, withLookalikes } from '../../catalog';
import { addsRows, byTask, changesOf, type Lineage, type Roles, rolesOf } from '../../lineage';
import type { Reach } from '../reach';
import type { TaskSet } from '../task-set';

export interface Need {
  object: DataObject;
  use: Use;
  sources: TaskSet;
  /** The words before a source's name, such as `written by`. */
  doneBy(source: string): string;
  /** It is of rows, and not only of the object's being there. */
  ofRows: boolean;
  /** Other writers whose rows it reads, where nothing tells who should go first. */
  rivals?: TaskSet;
}

/** Gives lists whose needs are of one object. `reach` has the order so far. */
export type Needs = (lineage: Lineage, reach: Reach) => Iterable<Need[]>;

/** An object's own uses, with those of others that may be it. */
export interface ObjectUses {
  object: DataObject;
  uses: Use[];
  isOwn(use: Use): boolean;
  doneBy(use: Use, source: Use | undefined, done: string): string;
}

/** Of those that only read a table, and of all that use what another creates. */
export function* sureNeeds({ objects }: Lineage, reach: Reach): Iterable<Need[]> {
  for (const object of objects) if (isShared(object.uses)) yield* plainNeeds(certainUses(object), reach);
}

/** Of those that read a table and also write it. */
export function* sharedNeeds({ objects }: Lineage, reach: Reach): Iterable<Need[]> {
  for (const object of objects) if (isShared(object.uses, changes)) yield needsOfWriters(certainUses(object), reach);
}

/** Both kinds, by what is guessed of each object itself, or of its lookalikes too. */
export function guessedNeeds(extent: 'itself' | 'same name' | 'any name'): Needs {
  return function* ({ doubtful }, reach) {
    for (const object of doubtful) {
      const hasSameName = ({ name }: DataObject): boolean => name === object.name && !dependsOnRun(name);
      const others =
        extent === 'itself' ? [] : object.lookalikes.filter((one) => extent === 'any name' || hasSameName(one));
      const isNew =
        extent === 'itself'
          ? object.guesses.length
          : extent === 'same name'
            ? others.length
            : !others.every(hasSameName);
      const seen = isNew ? guessedUses(object, others) : undefined;
      if (!seen || !isShared(seen.uses)) continue;
      yield* plainNeeds(seen, reach);
      if (isShared(seen.uses, changes)) yield needsOfWriters(seen, reach);
    }
  };
}

function guessedUses(object: DataObject, others: DataObject[]): ObjectUses {
  const certain = once(() => new Set(object.uses));
  const owners = new Map<Use, DataObject>();
  for (const other of others) for (const use of [...other.uses, ...other.guesses]) owners.set(use, other);
  return {
    object,
    uses: [...object.uses, ...object.guesses, ...owners.keys()],
    isOwn: (use) => !owners.has(use),
    doneBy(use, source, done) {
      const other = source && owners.get(source);
      if (other) return `which may be ${placeOf(other, object)}, ${done} by`;
      if (source && !certain().has(source))
        return `which may be ${done} ${source.through ? `through ${source.through.label} ` : ''}by`;
      return certain().has(use) ? `${done} by` : `or may do so, ${done} by`;
    },
  };
}

function certainUses(object: DataObject): ObjectUses {
  return { object, uses: object.uses, isOwn: () => true, doneBy: (_use, _source, done) => `${done} by` };
}

/** The name of a lookalike, with whatever tells it from the other. */
function placeOf({ label, connId, database, parts }: DataObject, other: DataObject): string {
  if (connId !== other.connId) return `${label} on ${connId}`;
  if (label !== other.label) return label;
  return `${label} in ${!database ? "the connection's database" : dependsOnRun(database) ? 'a database of the run' : parts[0]}`;
}

const changes = ({ role }: Use): boolean => role === 'write';

function isShared(uses: Use[], counts: (use: Use) => boolean = () => true): boolean {
  const first = uses.find(counts)?.task;
  return uses.some((use) => use.task !== first && counts(use));
}

function* plainNeeds(seen: ObjectUses, reach: Reach): Iterable<Need[]> {
  const roles = rolesOf(seen);
  if (roles.readers.size && roles.writers.size) yield needsOfReaders(seen, roles, reach);
  if (roles.creators.size) yield needsOfCreation(seen, roles, reach);
}

function needOf(
  seen: ObjectUses,
  use: Use,
  sources: TaskSet,
  doers: Map<string, Use>,
  done: 'written' | 'created',
): Need {
  const doneBy = (source: string): string => seen.doneBy(use, doers.get(source), done);
  return { object: seen.object, use, sources, doneBy, ofRows: done === 'written' };
}

function needsOfReaders(seen: ObjectUses, { writers, readers }: Roles, reach: Reach): Need[] {
  const sources = rowSources(seen.uses, writers, reach);
  // A purge finds a child's rows through their parents, so those must still be there.
  const children = withLookalikes(seen.object).flatMap((object) => object.children);
  const purgers = new Set(children.flatMap((child) => [...changesOf(child).onlyRemoving.keys()]));
  const keeping = purgers.size
    ? sources.without(reach.graph.setOf(changesOf(seen.object).onlyRemoving.keys()))
    : sources;
  return [...readers.values()]
    .filter(seen.isOwn)
    .map((use) => needOf(seen, use, purgers.has(use.task) ? keeping : sources, writers, 'written'));
}

/** A task that only empties the table once it has been filled is cleaning up. */
function rowSources(uses: Use[], writers: Map<string, Use>, reach: Reach): TaskSet {
  const ids = [...writers.keys()];
  if (uses.every(({ role, task }) => role !== 'write' || task === ids[0])) return reach.graph.setOf(ids);
  const fillers = byTask(uses, ({ role, verb }) => role === 'write' && verb !== 'truncate');
  const filled = reach.graph.setOf(fillers.keys());
  return reach.graph.setOf(
    ids.filter((id) => fillers.has(id) || !fillers.size || !filled.without(reach.before(id)).isEmpty),
  );
}

/** What a task that writes a table does with it. Of two, the one that is more of a reader waits. */
interface WriterKind {
  reads: boolean;
  /** Its rows go on into another table or a result. */
  consumes: boolean;
  /** It only changes or removes rows, or adds one that may be missing. */
  touchesUp: boolean;
  /** All that it writes is such a row, as the unknown member of a dimension is. */
  seeds: boolean;
}

function needsOfWriters(seen: ObjectUses, reach: Reach): Need[] {
  const { graph } = reach;
  const { writers } = rolesOf(seen);
  const sources = rowSources(seen.uses, writers, reach);
  const writerKinds = [...groupBy(seen.uses, ({ task }) => task)].flatMap(([task, uses]) => {
    const kind = writerKindOf(uses);
    const use = uses.find((one) => one.role === 'read' && seen.isOwn(one));
    return kind ? [{ kind, task, use }] : [];
  });
  const kinds = [...groupBy(writerKinds, ({ kind }) => JSON.stringify(kind)).values()];
  const tasksThat = (counts: (kind: WriterKind) => boolean): TaskSet =>
    graph.setOf(kinds.filter(([first]) => counts(first.kind)).flatMap((alike) => alike.map(({ task }) => task)));
  return kinds.flatMap((alike) => {
    const own = alike[0].kind;
    const earlier = sources.without(tasksThat((other) => !goesBefore(other, own)));
    const isRival = (other: WriterKind): boolean =>
      !other.seeds && !goesBefore(other, own) && !(other.reads && goesBefore(own, other));
    const rivals = own.seeds && !own.consumes ? undefined : tasksThat(isRival);
    return alike.flatMap(({ use }) => (use ? [{ ...needOf(seen, use, earlier, writers, 'written'), rivals }] : []));
  });
}

/** None for a task that fills the table without a look at it, which comes before every reader. */
function writerKindOf(uses: Use[]): WriterKind | undefined {
  const reads = uses.filter(({ role }) => role === 'read');
  // A script that alters or remakes a table and then looks at it is still its deploy script.
  const isRemade = uses.some(({ role }) => role === 'create');
  const own = uses.filter((one) => changes(one) && one.verb !== 'alter' && !(isRemade && one.verb === 'drop'));
  const touchesUp = own.every(({ verb, minor }) => minor || !addsRows(verb));
  if (!own.length || (!reads.length && !touchesUp)) return undefined;
  const consumes = reads.some(({ minor }) => !minor);
  return { reads: reads.length > 0, consumes, touchesUp, seeds: own.every(({ minor }) => minor) };
}

function goesBefore(one: WriterKind, other: WriterKind): boolean {
  const steps = (['consumes', 'touchesUp'] as const).map((key) => Number(other[key]) - Number(one[key]));
  return steps.includes(1) && !steps.includes(-1);
}

function needsOfCreation(
  seen: ObjectUses,
  { creators, guarded, writers, readers, dependants }: Roles,
  reach: Reach,
): Need[] {
  const { graph } = reach;
  const all = graph.setOf(creators.keys());
  const followsOne = (id: string): boolean => !all.within(reach.before(id)).isEmpty;
  const certain = all.without(graph.setOf(guarded));
  const earliest = graph.setOf(certain.isEmpty ? [...guarded].filter((id) => !followsOne(id)) : []);
  const written = graph.setOf(writers.keys());
  const needs = [...dependants.values()].filter(seen.isOwn).map((use) => {
    const sources = !certain.isEmpty || followsOne(use.task) ? certain : earliest;
    return needOf(seen, use, readers.has(use.task) ? sources.without(written) : sources, creators, 'created');
  });
  // A plain CREATE fails if a guarded one got there first.
  for (const [id, use] of creators)
    if (guarded.has(id) && seen.isOwn(use))
      needs.push(needOf(seen, { ...use, role: 'need' }, certain, creators, 'created'));
  return needs;
}
