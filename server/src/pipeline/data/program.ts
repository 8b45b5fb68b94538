// The tasks' SQL as one program: what each task's top level and each definition does, to which object.
import { isSystemProcedure, type Tie, UNKNOWN, type WriteVerb } from '../../tsql';
import { append } from '../collections';
import type { Pipeline, Task } from '../model';
import type { DataObject, Role, Unknown } from './model';
import { type Directory, directoryOf } from './names';
import { isKnown, type Remark, type Scanned, type Site } from './scanned';

/** A site, with the object that it names and the task whose SQL has it. */
export interface Step {
  site: Site;
  object: DataObject;
  author: Task;
  /** The name depends on the run. */
  guessed: boolean;
}

/** What happens when a task's top level runs, or when a definition is used. */
export interface Body {
  steps: Step[];
  unknowns: (Remark & { cause: Unknown['cause'] })[];
  raises: Scanned['raises'];
}

export interface Program {
  directory: Directory;
  bodies: Map<Task | DataObject, Body>;
  /** The triggers of each table. */
  triggers: Map<DataObject, Step[]>;
  /** The tables that the server changes when it changes this one: by a cascade, or as its history. */
  followers: Map<DataObject, { step: Step; passes: Tie['passes'] }[]>;
}

export const NOTHING: Body = { steps: [], unknowns: [], raises: [] };

export function link(scans: Map<Task, Scanned>, locate: Pipeline['locate']): Program {
  const program: Program = {
    directory: directoryOf(scans),
    bodies: new Map(),
    triggers: new Map(),
    followers: new Map(),
  };
  for (const [task, scanned] of scans) addTask(program, task, scanned, locate);
  return program;
}

function addTask(program: Program, task: Task, { sites, dynamic, raises }: Scanned, locate: Pipeline['locate']): void {
  const { directory, bodies, triggers } = program;
  const ownerOf = ({ body }: Remark): DataObject | undefined => body && directory.objectAt(task, body);
  const top: Body = { steps: [], unknowns: [], raises: [] };
  bodies.set(task, top);
  const bodyOf = (owner: DataObject | undefined): Body => {
    if (!owner) return top;
    const body = bodies.get(owner) ?? { steps: [], unknowns: [], raises: [] };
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
    const step = { site, object: directory.objectAt(task, site), author: task, guessed };
    if (!guessed) {
      const { file, span } = locate(site);
      step.object.mentions.push({
        file,
        span,
        task: task.id,
        role: roleOf(site),
        loads: loads(site),
        runsProcedure: runsProcedure(site),
        within,
      });
    }
    bodyOf(within).steps.push(step);
    if (step.object.kind === 'trigger' && site.target) append(triggers, directory.objectAt(task, site.target), step);
    if (site.effect.tie) addTie(program, step, site.effect.tie);
  }
  for (const remark of dynamic) bodyOf(ownerOf(remark)).unknowns.push({ cause: 'dynamic', ...remark });
  for (const remark of raises) bodyOf(ownerOf(remark)).raises.push(remark);
}

function addTie({ directory, followers }: Program, step: Step, { kind, table, passes }: Tie): void {
  const { site, object, author } = step;
  const effect: Site['effect'] = { ...site.effect, kind: 'need', object: 'table', parts: table };
  const own: Site = { ...site, effect, spelling: isKnown({ ...site, effect }) ? undefined : '' };
  const defined = directory.objectAt(author, own);
  if (kind === 'history') append(followers, defined, { step, passes });
  else {
    object.children.push(defined);
    if (passes.delete || passes.update)
      append(followers, object, { step: { ...step, site: own, object: defined }, passes });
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
