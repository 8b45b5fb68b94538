// Every way in which Airflow could end a run, found by trying each order of its events. Nothing here comes from our
// scheduler: the edges and the verdicts of the trigger rules are Airflow's own, and its real run must be among the ways.
import { stringify } from 'yaml';
import type { RandomTask } from './parity-graphs';
import { rulesOf } from './probe';

export const END_STATES = ['success', 'skipped', 'failed', 'upstream_failed'];
/** How an upstream task can stand. A rule asks only which of these occur, not how often. */
const STANDINGS = [...END_STATES, 'running'];

export interface Ending {
  state: string;
  tasks: Record<string, string>;
  /** For each task, what decides its SQL: the number of each try that was sent, and which XComs it saw. */
  sent: Record<string, string>;
}

export interface Setting {
  version: string;
  /** By `verdictKey`: `run`, `wait`, or a state. */
  verdicts: Record<string, string>;
  upstream: Record<string, string[]>;
}

/** A pipeline with a task named `verdictKey` for each rule and each mix of upstream states, and how its roots must stand. */
export function verdictPipeline(version: string) {
  const mixes = STANDINGS.reduce<string[][]>((all, state) => all.flatMap((mix) => [mix, [...mix, state]]), [[]]);
  const judged = rulesOf(version).flatMap((rule) =>
    mixes.map((mix) => [verdictKey(rule, mix), { sql: 'SELECT 1', trigger_rule: rule, depends_on: mix }]),
  );
  const tasks = Object.fromEntries([...STANDINGS.map((state) => [state, { sql: 'SELECT 1' }]), ...judged]);
  return {
    files: { 'sqldag.yml': stringify({ dag_id: 'verdicts', airflow: version, allow: ['hidden-failure'], tasks }) },
    states: Object.fromEntries(STANDINGS.map((state) => [state, state])),
  };
}

function verdictKey(rule: string, upstream: string[]): string {
  return [rule, ...STANDINGS.filter((state) => upstream.includes(state))].join('-');
}

interface Instance {
  /** What others see: `none`, `scheduled`, `running`, or an end. */
  state: string;
  tries: number;
  sent: string;
  /** How the try under way will end. It can outlast the state `running`. */
  trying?: 'success' | 'failure' | 'unrendered';
  hasXcom?: boolean;
  /** A branch that has ended didn't follow it. */
  refused?: boolean;
}

type World = Record<string, Instance>;

export function possibleEndings(tasks: RandomTask[], setting: Setting): Ending[] {
  const { upstream } = setting;
  const ids = tasks.map(({ id }) => id);
  const leaves = ids.filter((id) => !ids.some((other) => upstream[other].includes(id)));
  const keyOf = (world: World) => ids.map((id) => Object.values(world[id]).join()).join(';');
  const fresh = { state: 'none', tries: 0, sent: '', trying: undefined, hasXcom: false, refused: false };
  const first = Object.fromEntries(ids.map((id) => [id, fresh]));
  const worlds = new Map<string, World>([[keyOf(first), first]]);
  const endings: Ending[] = [];
  for (const world of worlds.values()) {
    const next = tasks.flatMap((task) => movesOf(task, world, setting));
    for (const moved of next) worlds.set(keyOf(moved), moved);
    if (next.length > 0) continue;
    const each = (field: 'state' | 'sent') => Object.fromEntries(ids.map((id) => [id, world[id][field]]));
    const state = leaves.some((id) => world[id].state.endsWith('failed')) ? 'failed' : 'success';
    endings.push({ state, tasks: each('state'), sent: each('sent') });
  }
  return endings;
}

/** What can happen next to a task: the scheduler judges it, a worker starts it, or its try ends. */
function movesOf(task: RandomTask, world: World, setting: Setting): World[] {
  const own = world[task.id];
  const becomes = (change: Partial<Instance>): World => ({ ...world, [task.id]: { ...own, ...change } });
  if (own.trying) {
    const ended = endOfTry(task, world, setting);
    if (own.state === 'running') return [ended];
    // A branch has marked it skipped. Airflow may stop it first; if not, only Airflow 2 lets it write its own end.
    const kept = { ...ended, [task.id]: { ...ended[task.id], state: 'skipped' } };
    return [becomes({ trying: undefined }), setting.version.startsWith('2') ? ended : kept];
  }
  if (own.state === 'scheduled') return [becomes(startOfTry(task, world))];
  if (own.state !== 'none') return [];
  if (own.refused) return [becomes({ state: 'skipped' })];
  const standings = setting.upstream[task.id].map((id) => world[id].state);
  const key = verdictKey(
    task.rule,
    standings.map((state) => (END_STATES.includes(state) ? state : 'running')),
  );
  const verdict = setting.verdicts[key];
  return verdict === 'wait' ? [] : [becomes({ state: verdict === 'run' ? 'scheduled' : verdict })];
}

function startOfTry({ id, kind, pulls, strict, failures }: RandomTask, world: World): Partial<Instance> {
  const tries = world[id].tries + 1;
  const seen = pulls.map((pulled) => world[pulled].hasXcom);
  if (strict && !seen[0]) return { state: 'running', tries, trying: 'unrendered' };
  const sent = kind === 'param_branch' ? '' : `${world[id].sent}${tries}:${seen} `;
  return { state: 'running', tries, sent, trying: tries > failures ? 'success' : 'failure' };
}

function endOfTry(task: RandomTask, world: World, setting: Setting): World {
  const own = world[task.id];
  const ended = { ...own, trying: undefined };
  if (own.trying !== 'success') {
    const isTolerated = own.trying === 'failure' && task.failureThreshold > 0;
    const state = isTolerated ? 'skipped' : own.tries > task.retries ? 'failed' : 'none';
    return { ...world, [task.id]: { ...ended, state } };
  }
  const hasXcom = task.kind === 'select' || task.kind === 'check';
  const next = { ...world, [task.id]: { ...ended, state: 'success', hasXcom } };
  const spared = setting.version >= '3.2' ? ['running', 'success', 'failed'] : [];
  for (const id of refusedBy(task, setting.upstream))
    next[id] = { ...next[id], refused: true, state: spared.includes(next[id].state) ? next[id].state : 'skipped' };
  return next;
}

export function refusedBy({ id: branch, chosen }: RandomTask, upstream: Setting['upstream']): string[] {
  if (!chosen) return [];
  const isFollowed = (id: string): boolean => chosen.includes(id) || upstream[id].some(isFollowed);
  return Object.keys(upstream).filter((id) => upstream[id].includes(branch) && !isFollowed(id));
}
