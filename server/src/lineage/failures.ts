// Where an error is sure to be raised, and where one is lost.
import { append, weaklyMemoized } from '../base';
import { type DataObject, type Effects, isKnown, type Occurrence, type Site } from '../catalog';
import type { Task } from '../project';
import { type Body, loads, type Program, type Reference } from './program';

type Owner = Task | DataObject;

export function alwaysFails(program: Program, task: Task): boolean {
  return surelyFailing(program).has(task);
}

/** Those of a task's own SQL, and of the procedures that it defines if they load a table or are called. */
export function silentCatches(program: Program, task: Task, summary: Effects): Occurrence[] {
  const objectAt = (site: Site): DataObject => program.catalog.objectAt(task, site);
  const matters = (procedure: DataObject): boolean => isCalled(procedure) || loading(program).has(procedure);
  const rethrows = (calls: Site[]): boolean =>
    calls.some((call) => isKnown(call) && throwing(program).has(objectAt(call)));
  return summary.silentCatches.filter(({ isLookedAtLater, returnsCode, calls, body }) => {
    if (isLookedAtLater || rethrows(calls)) return false;
    return !body || (matters(objectAt(body)) && (!returnsCode || codeIgnored(program).has(objectAt(body))));
  });
}

/** The procedures whose return code some caller ignores. */
const codeIgnored = weaklyMemoized(({ bodies }: Program) => {
  const references = [...bodies.values()].flatMap((body) => body.references);
  return new Set(
    references
      .filter(({ site: { effect } }) => effect.kind === 'call' && !effect.keepsCode)
      .map(({ object }) => object),
  );
});

const surelyFailing = weaklyMemoized((program: Program) =>
  leadingTo(
    program,
    ({ raises }) => raises.some((one) => !one.conditional && !one.avoidable),
    ({ site: { effect, conditional } }) => effect.kind === 'call' && !effect.avoidable && !conditional,
  ),
);

/** One that throws only under an IF is checking its arguments, not passing the error on. */
const throwing = weaklyMemoized((program: Program) =>
  leadingTo(program, ({ raises }) => raises.some((one) => !one.conditional)),
);

const loading = weaklyMemoized((program: Program) =>
  leadingTo(program, ({ references }) => references.some(({ site }) => loads(site))),
);

const isCalled = weaklyMemoized(({ uses, guesses }: DataObject) =>
  [...uses, ...guesses].some(({ role }) => role === 'call'),
);

/** The owners of the bodies that `counts`, and all that call them, at any depth. */
function leadingTo(
  { bodies }: Program,
  counts: (body: Body) => boolean,
  follows = ({ site }: Reference): boolean => site.effect.kind === 'call',
): Set<Owner> {
  const found = new Set<Owner>();
  bodies.forEach((body, owner) => {
    if (counts(body)) found.add(owner);
  });
  const callers = new Map<Owner, Owner[]>();
  for (const [owner, { references }] of found.size ? bodies : [])
    for (const reference of references) if (follows(reference)) append(callers, reference.object, owner);
  for (const owner of found) for (const caller of callers.get(owner) ?? []) found.add(caller);
  return found;
}
