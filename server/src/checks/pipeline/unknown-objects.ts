// Names that neither the folder nor the server's snapshot has.

import { closestName, type Diagnostic, groupBy, memoized, once, replacement, reporter } from '../../base';
import {
  type Address,
  addressOf,
  allUses,
  type DataObject,
  type ObjectMention,
  objectKindOf,
  type Site,
  SNAPSHOT,
  SNAPSHOT_CODES,
  type Snapshot,
  SYSTEM_DATABASES,
  snapshotOf,
  snapshotProblemOf,
  spanOf,
  summaryOf,
  withLookalikes,
} from '../../catalog';
import { graphOf, reachOf } from '../../graph';
import { lineageOf } from '../../lineage';
import type { Pipeline, Task } from '../../project';
import { branchesOf } from '../../render';
import {
  bracketed,
  codeOnly,
  eachRegion,
  nameKey,
  nameParts,
  type ObjectKind,
  quotedAsNeeded,
  UNKNOWN,
} from '../../tsql';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  ...SNAPSHOT_CODES,
  // The snapshot may be older than the object, so the server is never certain to refuse.
  'unknown-object': { severity: 'warning', serverJudges: true },
});

export const unknownObjects: Check = {
  codes,
  pipeline(pipeline) {
    const [snapshot, problem] = [snapshotOf(pipeline), snapshotProblemOf(pipeline)];
    return snapshot ? missingObjects(pipeline, snapshot) : problem ? [problem] : [];
  },
};

type Wanted = 'table or view' | 'procedure' | 'function' | 'sequence';
type Named = Pick<Address, 'schema' | 'name'> & { kind: ObjectKind | undefined };

const KINDS: Record<Wanted, (ObjectKind | undefined)[]> = {
  'table or view': ['table', 'view', 'function', 'synonym'],
  procedure: ['procedure', 'synonym'],
  function: ['function', 'synonym'],
  sequence: ['sequence'],
};
/** From any database, such a name may be found in master. */
const SYSTEM_NAME = /^(sp_|xp_|fn_|sys)/;
const LOOKS_FOR_OBJECTS =
  /\b(OBJECT_ID|COL_LENGTH|HAS_PERMS_BY_NAME|DB_ID|SCHEMA_ID|INFORMATION_SCHEMA|sysobjects)\b|\bsys\]?\s*\./i;

function missingObjects(pipeline: Pipeline, snapshot: Snapshot): Diagnostic[] {
  const { objects } = lineageOf(pipeline);
  const mayBeMadeBefore = once(() => unseenCreation(pipeline, snapshot));
  const guardsOf = memoized((task: Task) => guardsIn(pipeline, task));
  const created = once(() =>
    groupBy(
      objects.filter(({ kind, name }) => kind && name),
      ({ connId }) => connId,
    ),
  );
  const namesIn = memoized((connId: string) =>
    memoized((database: string) =>
      namesOf([
        ...(snapshot.databaseAt(connId, database)?.entries.values() ?? []),
        ...(created().get(connId) ?? [])
          .filter((one) => !one.database || one.database === nameKey(database))
          .map(({ parts, kind }) => ({ schema: parts.at(-2) ?? '', name: parts.at(-1) ?? '', kind })),
      ]),
    ),
  );

  return objects.flatMap((object) => {
    if (!isMissing(object, snapshot, pipeline)) return [];
    return object.mentions.flatMap((mention) => {
      const { site } = mention;
      const task = pipeline.tasks.get(mention.task) as Task;
      const [address, wanted] = [addressOf(task, site.effect), wantedBy(site)];
      if (!wanted) return [];
      const names = namesIn(object.connId)(address.database);
      // Airflow's login may have another default schema.
      if (!site.effect.parts.at(-2) && names.schemasOf(object.name).length) return [];
      // `a.b()` may be a method of the column a.
      if (wanted === 'function' && !names.hasSchema(object.schema)) return [];
      if (guardsOf(task)(site) || mayBeMadeBefore()(mention)) return [];
      return [unknownObject(pipeline, mention, object, wanted, names.nearest(address, wanted))];
    });
  });
}

/** The snapshot lists all that is where it would lie, and nothing that we can see creates it. */
function isMissing(object: DataObject, snapshot: Snapshot, { tasks }: Pipeline): boolean {
  const { kind, onServer, server, schema, name, connId, mentions } = object;
  if (kind || onServer || server || !name || !mentions.length) return false;
  if (schema === 'dbo' && SYSTEM_NAME.test(name)) return false;
  const isListed = ({ task, site }: ObjectMention): boolean => {
    const { database } = addressOf(tasks.get(task) as Task, site.effect);
    return !SYSTEM_DATABASES.test(database) && snapshot.databaseAt(connId, database)?.complete === true;
  };
  return (
    mentions.every(isListed) &&
    !withLookalikes(object).some((one) => one.kind || one.mentions.some(({ site }) => mayCreate(site))) &&
    !allUses(object).some(({ role, verb, through }) => role === 'create' || (verb === 'switch' && through))
  );
}

/** A rename does, and so may a task that declares that it writes the table. */
function mayCreate({ effect, at }: Site): boolean {
  return effect.kind === 'create' || (effect.kind === 'write' && (effect.implied === true || 'span' in at));
}

function wantedBy({ effect, at }: Site): Wanted | undefined {
  if (effect.implied || 'span' in at) return undefined;
  if (effect.kind === 'call') return effect.bare && effect.parts.length === 1 ? undefined : 'procedure';
  const kind = effect.kind === 'read' ? 'table' : effect.object;
  if (kind === 'table' || kind === 'view') return 'table or view';
  return kind === 'procedure' || kind === 'function' || kind === 'sequence' ? kind : undefined;
}

/** Tells whether the task's SQL may be ready for an object to be missing. */
function guardsIn(pipeline: Pipeline, task: Task): (site: Site) => boolean {
  const scripts = branchesOf(pipeline, task).renderings.map(({ sql }) => sql);
  const code = scripts.map(codeOnly).join('\n');
  const [looks, tries] = [LOOKS_FOR_OBJECTS.test(code), /\bBEGIN\s+TRY\b/i.test(code)];
  const wordsOf = (text: string): string =>
    ` ${nameKey(text)
      .replace(/[^\p{L}\p{N}_]+/gu, ' ')
      .trim()} `;
  const strings = scripts.flatMap((sql) =>
    [...eachRegion(sql)].filter(({ kind }) => kind === 'string').map(({ start, end }) => sql.slice(start, end)),
  );
  const quoted = wordsOf(strings.join(' '));
  const { dynamic } = summaryOf(pipeline, task);
  return ({ effect, body }) => {
    // Even if no task calls it, a procedure may build what it goes on to use.
    if (body && dynamic.some((one) => one.body === body)) return true;
    if (effect.kind === 'write' && effect.verb === 'drop' && (effect.conditional || tries)) return true;
    // `IF OBJECT_ID('t') IS NULL RETURN` guards all that follows.
    return looks && (effect.conditional || quoted.includes(wordsOf(effect.parts.at(-1) ?? '')));
  };
}

/** Tells whether SQL that we can't read may run before a place. It may create anything. */
function unseenCreation(pipeline: Pipeline, snapshot: Snapshot): (mention: ObjectMention) => boolean {
  const { unknowns, objects } = lineageOf(pipeline);
  const isBlank = ({ effect }: Site): boolean =>
    (effect.kind === 'create' || effect.kind === 'call' || effect.implied === true) && effect.parts.at(-1) === UNKNOWN;
  const unseen = unknowns.filter(({ cause, through, task }) =>
    cause === 'name' && !through
      ? summaryOf(pipeline, pipeline.tasks.get(task) as Task).sites.some(isBlank)
      : !through || !/view|function/.test(objectKindOf(through) ?? ''),
  );
  const unseenCalls = objects
    .filter((one) => !objectKindOf(one) && !one.server && one.mentions.some(({ runsProcedure }) => runsProcedure))
    .filter((one) => !withLookalikes(one).some(objectKindOf) && !isMissing(one, snapshot, pipeline))
    .flatMap(({ uses }) => uses.filter(({ task }) => !pipeline.tasks.get(task)?.declared));
  const reach = reachOf(graphOf(pipeline));
  const tasks = reach.graph.setOf([...unseen, ...unseenCalls].map(({ task }) => task));
  return ({ task, within }) => !(within ? tasks : tasks.without(reach.after(task, tasks))).isEmpty;
}

/** The names of one database. */
function namesOf(all: Named[]) {
  const byName = groupBy(all, ({ name }) => nameKey(name));
  const bySchema = groupBy(all, ({ schema }) => nameKey(schema));
  const among = memoized((wanted: Wanted) =>
    memoized((schema: string | undefined) => {
      const fitting = (schema === undefined ? all : (bySchema.get(schema) ?? [])).filter(({ kind }) =>
        KINDS[wanted].includes(kind),
      );
      return { fitting, names: fitting.map(({ name }) => name) };
    }),
  );
  const nearestIn = (wanted: Wanted, schema: string | undefined, name: string): Named | undefined => {
    const { fitting, names } = among(wanted)(schema);
    const nearest = closestName(name, names);
    return fitting.find((one) => one.name === nearest);
  };
  return {
    hasSchema: (schema: string) => bySchema.has(schema),
    schemasOf: (name: string) => byName.get(name) ?? [],
    nearest({ schema, name }: Address, wanted: Wanted): Named | undefined {
      const namesakes = byName.get(nameKey(name))?.filter(({ kind }) => KINDS[wanted].includes(kind)) ?? [];
      const meant = closestName(
        schema,
        namesakes.map((one) => one.schema),
      );
      return (
        nearestIn(wanted, nameKey(schema), name) ??
        namesakes.find((one) => one.schema === meant) ??
        namesakes[0] ??
        nearestIn(wanted, undefined, name)
      );
    },
  };
}

function unknownObject(
  pipeline: Pipeline,
  { at, site, task }: ObjectMention,
  { label }: DataObject,
  wanted: Wanted,
  nearest: Named | undefined,
): Diagnostic {
  const place = { ...spanOf(pipeline, at), task };
  const message = `No ${wanted} ${label} is in ${SNAPSHOT}, and no file creates one.`;
  if (!nearest)
    return diagnostic('unknown-object', place, `${message} If it is new on the server, run 'sqldag catalog'.`);
  const { parts } = site.effect;
  const written = pipeline.text(place.file)?.slice(place.span.start, place.span.end) ?? '';
  const isBare = parts.length === 1 && nameKey(nearest.schema) === 'dbo';
  const meant = [...parts.slice(0, -2), ...(isBare ? [] : [nearest.schema]), nearest.name];
  const text = written.endsWith(']') ? bracketed(...meant) : meant.map(quotedAsNeeded).join('.');
  // A name that Jinja makes can't be replaced, and the new one must not end a string or start a tag.
  const canFix = nameParts(written)?.join() === parts.join() && !/['{]/.test(text);
  return diagnostic(
    'unknown-object',
    place,
    `${message} Did you mean '${text}'?`,
    canFix ? [replacement(`Use '${text}'`, place, text)] : [],
  );
}
