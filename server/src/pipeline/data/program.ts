// The tasks' SQL as one program: what each task's top level and each definition does, to which object.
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
}

export const NOTHING: Body = { steps: [], unknowns: [], raises: [] };

export function link(scans: Map<Task, Scanned>, locate: Pipeline['locate']): Program {
  const program: Program = { directory: directoryOf(scans), bodies: new Map(), triggers: new Map() };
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
    if (!isKnown(site)) {
      bodyOf(ownerOf(site)).unknowns.push({ ...site, cause: 'name' });
      continue;
    }
    const step = { site, object: directory.objectAt(task, site), author: task };
    const { file, span } = locate(site);
    const within = ownerOf(site);
    step.object.mentions.push({ file, span, task: task.id, role: roleOf(site), within });
    bodyOf(within).steps.push(step);
    if (step.object.kind === 'trigger' && site.target && isKnown(site.target))
      append(triggers, directory.objectAt(task, site.target), step);
  }
  for (const remark of dynamic) bodyOf(ownerOf(remark)).unknowns.push({ cause: 'dynamic', ...remark });
  for (const remark of raises) bodyOf(ownerOf(remark)).raises.push(remark);
}

export function roleOf({ effect }: Site): Role {
  if (effect.kind === 'need') return effect.object === 'function' ? 'call' : 'need';
  return effect.kind === 'read' && effect.foreignKey ? 'need' : effect.kind;
}
