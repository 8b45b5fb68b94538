// The tasks' SQL as one program: what each task's top level and each definition does, to which object.

import { append } from '../base';
import {
  type Catalog,
  catalogOf,
  type DataObject,
  type Effects,
  isKnown,
  type Occurrence,
  type Role,
  type Site,
  type Snapshot,
  serverSitesOf,
} from '../catalog';
import type { Task } from '../project';
import { isSystemProcedure, type Tie, UNKNOWN, type WriteVerb } from '../tsql';

/** A site, with the object that it names and the task whose SQL has it. */
export interface Reference {
  site: Site;
  object: DataObject;
  author: Task;
  /** The name depends on the run. */
  guessed: boolean;
}

/** What happens when a task's top level runs, or when a definition is used. */
export interface Body {
  references: Reference[];
  unknowns: (Occurrence & { cause: UnknownCause })[];
  raises: Effects['raises'];
}

/**
 * `name`: a name holds a value of the run. `limit`: a limit kept part of the template from being scanned, and `size` part
 * of the SQL. `unreadable`: the server withheld its text. `undescribed`: the snapshot has only its name.
 */
export type UnknownCause = 'dynamic' | 'name' | 'limit' | 'size' | 'unreadable' | 'undescribed';

export interface Program {
  catalog: Catalog;
  bodies: Map<Task | DataObject, Body>;
  /** The triggers of each table. */
  triggers: Map<DataObject, Reference[]>;
  /** The tables that the server changes when it changes this one: by a cascade, or as its history. */
  followers: Map<DataObject, { reference: Reference; passes: Tie['passes'] }[]>;
}

export const NOTHING: Body = { references: [], unknowns: [], raises: [] };

export function link(summaries: Map<Task, Effects>, snapshot: Snapshot | undefined): Program {
  const program: Program = {
    catalog: catalogOf(summaries, snapshot),
    bodies: new Map(),
    triggers: new Map(),
    followers: new Map(),
  };
  for (const [task, summary] of summaries) addTask(program, task, summary);
  if (snapshot) addServer(program, [...summaries.keys()], snapshot);
  return program;
}

/** Adds what the server's objects do, but for those that the folder defines. No task mentions what they name. */
function addServer(program: Program, tasks: Task[], { databases }: Snapshot): void {
  const { catalog, bodies, triggers } = program;
  for (const { connection, entries } of databases) {
    // Any task will do to find their objects, since each site says its database.
    const author = tasks.find(({ settings }) => settings.connId === connection);
    if (!author) continue;
    const referenceTo = (site: Site): Reference => ({
      site,
      object: catalog.objectAt(author, site),
      author,
      guessed: !isKnown(site),
    });
    for (const entry of entries.values()) {
      if (!entry.described) continue;
      const { definition, sites, ties } = serverSitesOf(entry, entry.described);
      const own = referenceTo(definition);
      const table = definition.target && catalog.objectAt(author, definition.target);
      // A trigger lies in the schema of its table, which its DDL need not say.
      const isSame = ({ object }: Reference): boolean => object.name === own.object.name;
      if (own.object.kind || (table && triggers.get(table)?.some(isSame))) continue;
      const cause = entry.described.unknown;
      const unknowns = cause ? [{ ...definition, cause }] : [];
      if (sites.length || cause) bodies.set(own.object, { references: sites.map(referenceTo), unknowns, raises: [] });
      if (table) append(triggers, table, own);
      for (const site of ties) if (site.effect.tie) addTie(program, referenceTo(site), site.effect.tie);
    }
  }
  for (const object of catalog.objects) {
    const { kind, onServer, mentions } = object;
    if (kind || !mentions[0] || !onServer || onServer.described || /table|type|sequence/.test(onServer.kind)) continue;
    bodies.set(object, { ...NOTHING, unknowns: [{ ...mentions[0].site, cause: 'undescribed' }] });
  }
}

function addTask(program: Program, task: Task, { sites, dynamic, raises }: Effects): void {
  const { catalog, bodies, triggers } = program;
  const ownerOf = ({ body }: Occurrence): DataObject | undefined => body && catalog.objectAt(task, body);
  const top: Body = { references: [], unknowns: [], raises: [] };
  bodies.set(task, top);
  const bodyOf = (owner: DataObject | undefined): Body => {
    if (!owner) return top;
    const body = bodies.get(owner) ?? { references: [], unknowns: [], raises: [] };
    bodies.set(owner, body);
    return body;
  };
  for (const site of sites) {
    const within = ownerOf(site);
    const hasUnknownTable = site.effect.parts.at(-1)?.includes(UNKNOWN) && !isKnown(site);
    // What a task declares stands in for the tables that it can't name.
    if (hasUnknownTable && task.declared && !within) continue;
    if (hasUnknownTable && !site.guessed) bodyOf(within).unknowns.push({ ...site, cause: 'name' });
    const guessed = site.guessed ?? !isKnown(site);
    const reference = { site, object: catalog.objectAt(task, site), author: task, guessed };
    if (!guessed) {
      reference.object.mentions.push({
        at: site.at,
        site,
        task: task.id,
        role: roleOf(site),
        loads: loads(site),
        runsProcedure: runsProcedure(site),
        within,
      });
    }
    bodyOf(within).references.push(reference);
    if (reference.object.kind === 'trigger' && site.target)
      append(triggers, catalog.objectAt(task, site.target), reference);
    if (site.effect.tie) addTie(program, reference, site.effect.tie);
  }
  for (const occurrence of dynamic) bodyOf(ownerOf(occurrence)).unknowns.push({ cause: 'dynamic', ...occurrence });
  for (const occurrence of raises) bodyOf(ownerOf(occurrence)).raises.push(occurrence);
}

function addTie({ catalog, followers }: Program, reference: Reference, { kind, table, passes }: Tie): void {
  const { site, object, author } = reference;
  const effect: Site['effect'] = { ...site.effect, kind: 'need', object: 'table', parts: table };
  const own: Site = { ...site, effect, spelling: isKnown({ ...site, effect }) ? undefined : '' };
  const defined = catalog.objectAt(author, own);
  if (kind === 'history') append(followers, defined, { reference, passes });
  else {
    object.children.push(defined);
    if (passes.delete || passes.update)
      append(followers, object, { reference: { ...reference, site: own, object: defined }, passes });
  }
}

const ADDS_ROWS = new Set<WriteVerb>(['insert', 'into', 'merge', 'switch']);

export function addsRows(verb: WriteVerb | undefined): boolean {
  return verb !== undefined && ADDS_ROWS.has(verb);
}

export function loads({ effect }: Site): boolean {
  return effect.kind === 'write' && addsRows(effect.verb) && !effect.literal;
}

function runsProcedure({ effect }: Site): boolean {
  // One word at the start of a batch is more likely a slip.
  return effect.kind === 'call' && !(effect.bare && effect.parts.length === 1) && !isSystemProcedure(effect.parts);
}

export function roleOf({ effect }: Site): Role {
  if (effect.kind === 'need') return effect.object === 'function' ? 'call' : 'need';
  return effect.kind === 'read' && effect.foreignKey ? 'need' : effect.kind;
}
