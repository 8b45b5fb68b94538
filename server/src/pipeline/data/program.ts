// The tasks' SQL as one program: what each task's top level and each definition does, to which object.
import type { Pipeline, Task } from '../model';
import type { DataObject, Role } from './model';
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
  unknowns: (Remark & { cause: 'dynamic' | 'name' })[];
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
  const directory = directoryOf(new Map([...scans].map(([task, { sites }]) => [task, sites.filter(isKnown)])));
  const program: Program = { directory, bodies: new Map(), triggers: new Map() };
  for (const [task, { sites, dynamic, raises }] of scans) {
    const ownerOf = ({ body }: Remark): DataObject | undefined => body && directory.objectAt(task, body);
    const bodyOf = (remark: Remark): Body => {
      const owner = ownerOf(remark) ?? task;
      const body = program.bodies.get(owner) ?? { steps: [], unknowns: [], raises: [] };
      program.bodies.set(owner, body);
      return body;
    };
    for (const site of sites) {
      if (!isKnown(site)) {
        bodyOf(site).unknowns.push({ ...site, cause: 'name' });
        continue;
      }
      const object = directory.objectAt(task, site);
      object.mentions.push({ ...locate(site), task: task.id, role: roleOf(site), within: ownerOf(site) });
      bodyOf(site).steps.push({ site, object, author: task });
      if (object.kind !== 'trigger' || !site.target || !isKnown(site.target)) continue;
      const table = directory.objectAt(task, site.target);
      program.triggers.set(table, [...(program.triggers.get(table) ?? []), { site, object, author: task }]);
    }
    for (const remark of dynamic) bodyOf(remark).unknowns.push({ ...remark, cause: 'dynamic' });
    for (const remark of raises) bodyOf(remark).raises.push(remark);
  }
  return program;
}

export function roleOf({ effect }: Site): Role {
  if (effect.kind === 'need') return effect.object === 'function' ? 'call' : 'need';
  return effect.kind === 'read' && effect.foreignKey ? 'need' : effect.kind;
}
