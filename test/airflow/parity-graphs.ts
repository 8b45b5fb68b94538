// Random pipelines for the parity test. Each try's SQL says how the server must answer it.
import { stringify } from 'yaml';
import type { TdsServer } from '../support/tds-server';
import { rulesOf } from './probe';
import { type Random, seeded } from './random';

export const KINDS = ['exec', 'select', 'check', 'sql_branch', 'param_branch'] as const;

export interface RandomTask {
  id: string;
  group?: string;
  kind: (typeof KINDS)[number];
  rule: string;
  /** How many of its first tries go wrong. */
  failures: number;
  retries: number;
  failureThreshold: number;
  /** The tasks whose XComs it prints. If it is `strict`, its template fails unless the first has one. */
  pulls: string[];
  strict: boolean;
  /** For a branch: the tasks of the case that it takes. */
  chosen?: string[];
}

export interface RandomGraph {
  dagId: string;
  tasks: RandomTask[];
  files: Record<string, string>;
}

/** Overrides the param's default, so that a run which ignores it takes other branches. */
export const CONF = { mode: 'taken' };

const ALWAYS = 9;
const SIZE = 10;

export function scriptReplies(server: TdsServer): void {
  const cell = (value: number | string) => ({ columns: ['n'], rows: [[value]] });
  server.on('FROM one', cell(1));
  server.on('FROM zero', cell(0));
  server.on('FROM neither', cell('neither'));
  server.on('FROM broken', cell(1), { error: 'After a result set' });
  server.on('EXEC broken', { error: 'Not today' });
}

/** The batches of each try, by `dag_id/task_id`. */
export function triesSentTo({ sessions }: TdsServer): Record<string, string[][]> {
  const tries: Record<string, string[][]> = {};
  for (const { batches } of sessions) {
    const [, task] = /PRINT '(\S+)/.exec(batches.join('\n')) as RegExpExecArray;
    tries[task] = [...(tries[task] ?? []), batches];
  }
  return tries;
}

export function randomGraphs(seed: string, count: number, version: string): RandomGraph[] {
  const random = seeded(seed);
  const decks = {
    // The newest rule is in only some versions, so it comes twice there.
    rule: random.deck([...rulesOf(version), version >= '3.1' ? 'all_done_min_one_success' : 'all_success']),
    kind: random.deck<RandomTask['kind']>([...KINDS, 'exec', 'select', 'select']),
    fate: random.deck([
      ...Array(6).fill({}),
      { failureThreshold: 1 },
      { failures: ALWAYS },
      { failures: ALWAYS },
      { failures: ALWAYS, retries: 1 },
      { failures: 1, retries: 2 },
      { failures: 1, retries: 1, failureThreshold: 1 },
    ]),
  };
  return Array.from({ length: count }, (_, index) => {
    const dagId = `parity_${seed}_${index}`.replace(/\W/g, '_');
    const tasks: RandomTask[] = [];
    for (const [at, group] of groupsOf(random).entries()) {
      const kind = decks.kind();
      const pulled = kind !== 'param_branch' && random.chance(0.4) ? random.some(tasks, random.pick([1, 1, 2])) : [];
      tasks.push({
        id: `${group ? `${group}.` : ''}t${at}`,
        group,
        kind,
        rule: at < 2 ? 'all_success' : decks.rule(),
        ...{ failures: 0, retries: 0, failureThreshold: 0, ...decks.fate() },
        pulls: pulled.map(({ id }) => id),
        strict: pulled.length === 1 && random.chance(0.3),
      });
    }
    const manifest = {
      dag_id: dagId,
      airflow: version,
      params: { mode: 'other', lost: 'neither' },
      defaults: { retry_delay: '0s' },
      allow: ['hidden-failure'],
      flow: [...new Set(tasks.map(({ group }) => group))].flatMap((group) => {
        const first = tasks.findIndex((task) => task.group === group);
        const before = group && random.chance(0.4) ? random.some(namesIn(tasks.slice(0, first), group), 1) : [];
        return before.map((name) => `${name} >> ${group}`);
      }),
    };
    const files = tasks.map((task, at) => [`${task.id.replace('.', '/')}.sql`, fileOf(random, tasks, at)]);
    return { dagId, tasks, files: { 'sqldag.yml': stringify(manifest), ...Object.fromEntries(files) } };
  });
}

/** The group of each task. A group's tasks are neighbours, so edges that lead forward close no cycle. */
function groupsOf(random: Random): (string | undefined)[] {
  const groups: (string | undefined)[] = [];
  while (groups.length < SIZE)
    groups.push(...(random.chance(0.2) ? Array(random.pick([2, 3])).fill(`g${groups.length}`) : [undefined]));
  return groups.slice(0, SIZE);
}

/** Those of the tasks, and of their groups but for `own`. */
function namesIn(tasks: RandomTask[], own: string | undefined): string[] {
  return [...new Set(tasks.flatMap(({ id, group }) => (group && group !== own ? [id, group] : [id])))];
}

/** Also sets what a branch chooses. */
function fileOf(random: Random, tasks: RandomTask[], at: number): string {
  const task = tasks[at];
  const { kind, group, failures } = task;
  const earlier = namesIn(tasks.slice(0, at), group).slice(-5);
  const header: Record<string, unknown> = {
    trigger_rule: task.rule,
    depends_on: at < 2 ? [] : random.some(earlier, random.pick(task.pulls.length ? [0, 1] : [1, 1, 2, 2, 3])),
    ...(task.retries && { retries: task.retries }),
    ...(task.failureThreshold && { failure_threshold: task.failureThreshold }),
  };
  const either = (bad: string, good: string) => `{{ '${bad}' if ti.try_number <= ${failures} else '${good}' }}`;
  let statement = kind === 'exec' ? `EXEC ${either('broken', 'works')}` : `SELECT n FROM ${either('broken', 'one')}`;
  if (kind === 'check') {
    header.check = random.pick(CHECKS);
    statement = `SELECT n FROM ${either('zero', 'one')}`;
  }
  if (kind === 'sql_branch' || kind === 'param_branch') {
    const targets = random.some(namesIn(tasks.slice(at + 1), group), 2);
    const [taken, other] = random.chance(0.8) ? [targets.slice(0, 1), targets.slice(1)] : [[], targets.slice(0, 1)];
    task.chosen = tasks.filter(({ id, group }) => taken.some((name) => name === id || name === group)).map(idOf);
    const isTrue = random.chance(0.5);
    statement = `SELECT n FROM ${either('neither', isTrue ? 'one' : 'zero')}`;
    header.branch = isTrue ? { if_true: taken, if_false: other } : { if_true: other, if_false: taken };
    if (kind === 'param_branch') {
      task.failures &&= ALWAYS;
      header.branch = { param: failures ? 'lost' : 'mode', cases: { taken, other } };
    }
  }
  const head = `/* sqldag\n${stringify(header)}*/\n`;
  if (kind === 'param_branch') return head;
  const print = `PRINT '{{ dag.dag_id }}/{{ task.task_id }} try {{ ti.try_number }} of << ds >>, {{ params.mode }}'`;
  return `${head}${print} -- ${pullOf(task)}\nGO\n${statement}\n`;
}

const idOf = ({ id }: RandomTask) => id;

/** Each passes for 1 and fails for 0. */
const CHECKS = [
  { type: 'truthy' },
  { type: 'value', pass_value: 1 },
  { type: 'threshold', min_threshold: 'SELECT n FROM one', max_threshold: 5 },
];

function pullOf({ pulls, strict }: RandomTask): string {
  // By bare names, which the generator must resolve.
  const names = pulls.map((id) => `'${id.replace(/.*\./, '')}'`);
  if (names.length === 0) return 'no XCom';
  if (names.length > 1) return `{{ ti.xcom_pull(task_ids=[${names.join(', ')}]) | list }}`;
  return `{{ ti.xcom_pull(task_ids=${names[0]})${strict ? '[0].n' : ''} }}`;
}
