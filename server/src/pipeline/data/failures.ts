// Where an error is sure to be raised, and where one is lost.
import { weaklyMemoized } from '../collections';
import type { Task } from '../model';
import type { DataObject } from './model';
import { type Body, NOTHING, type Program, type Step } from './program';
import { isKnown, type Remark, type Scanned, type Site } from './scanned';

export function alwaysFails(program: Program, task: Task): boolean {
  const isSure = ({ site: { effect, conditional } }: Step): boolean =>
    effect.kind === 'call' && !effect.avoidable && !conditional;
  return reached(program, [task], isSure).some(({ raises }) =>
    raises.some((one) => !one.conditional && !one.avoidable),
  );
}

/** Those of a task's own SQL, and of the procedures that it defines if they load anything or are called. */
export function silentCatches(program: Program, task: Task, scanned: Scanned): Remark[] {
  const objectAt = (site: Site): DataObject => program.directory.objectAt(task, site);
  const matters = (procedure: DataObject): boolean =>
    procedure.uses.some(({ role }) => role === 'call') ||
    reached(program, [procedure]).some(({ steps }) => steps.some(({ site }) => site.effect.kind === 'write'));
  // One that throws only under an IF is checking its arguments, not passing the error on.
  const rethrows = (calls: Site[]): boolean =>
    reached(program, calls.filter(isKnown).map(objectAt)).some(({ raises }) => raises.some((one) => !one.conditional));
  return scanned.silentCatches.filter(({ isLookedAtLater, returnsCode, calls, body }) => {
    if (isLookedAtLater || rethrows(calls)) return false;
    return !body || (matters(objectAt(body)) && (!returnsCode || codeIgnored(program).has(objectAt(body))));
  });
}

/** The procedures whose return code some caller ignores. */
const codeIgnored = weaklyMemoized(({ bodies }: Program) => {
  const steps = [...bodies.values()].flatMap((body) => body.steps);
  return new Set(
    steps.filter(({ site: { effect } }) => effect.kind === 'call' && !effect.keepsCode).map(({ object }) => object),
  );
});

/** These bodies, and those of all that they call. */
function reached(
  { bodies }: Program,
  start: (Task | DataObject)[],
  follows = ({ site }: Step): boolean => site.effect.kind === 'call',
): Body[] {
  const owners = new Set(start);
  for (const owner of owners)
    for (const step of bodies.get(owner)?.steps ?? []) if (follows(step)) owners.add(step.object);
  return [...owners].map((owner) => bodies.get(owner) ?? NOTHING);
}
