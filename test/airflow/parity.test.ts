// Random graphs, run by the command and by Airflow. SQLDAG_SEED draws others, and SQLDAG_PARITY_ROUNDS more of them.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { TRIGGER_RULES } from '../../server/src/config/settings';
import { evaluateTriggerRule } from '../../server/src/run/scheduler/trigger-rules';
import { jsonLines } from '../run/support';
import { AIRFLOW_VERSIONS } from '../support/airflow';
import { folderWith, sqldag } from '../support/cli';
import { pipelineOf } from '../support/fixture';
import { startTdsServer } from '../support/tds-server';
import { useDatabase } from './dags-test';
import { CONF, KINDS, type RandomGraph, randomGraphs, scriptReplies, triesSentTo } from './parity-graphs';
import { END_STATES, type Ending, possibleEndings, refusedBy, verdictPipeline } from './parity-timings';
import { describeEachAirflow, generateEach, generateInto, rulesOf, useProbe } from './probe';

const SEED = process.env.SQLDAG_SEED ?? '1';
const ROUNDS = Array.from({ length: Number(process.env.SQLDAG_PARITY_ROUNDS ?? 1) }, (_, index) => index + 1);
const GRAPHS_A_ROUND = 8;
const DATE = '2025-03-01T06:00:00+00:00';

/** What was compared, over all versions. */
const tally = { rounds: 0, runs: 0, runStates: 0, tasks: 0, states: 0, sql: 0 };
const covered = new Set<string>();

async function scriptedServer() {
  const server = await startTdsServer();
  onTestFinished(server.close);
  scriptReplies(server);
  return { server, env: { AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?encrypt=false` } };
}

async function runLocally(root: string, env: Record<string, string>) {
  const { stdout, stderr } = await sqldag(
    ['run', root, '--json', '--logical-date', DATE, '--param', `mode=${CONF.mode}`],
    { env: { ...env, XDG_STATE_HOME: path.join(root, '.state') } },
  );
  const events = jsonLines(stdout);
  const changes = events.filter(({ event }) => event === 'task');
  expect(changes, stderr).not.toEqual([]);
  return { state: events.at(-1).state, tasks: Object.fromEntries(changes.map(({ task, state }) => [task, state])) };
}

function compare({ dagId, tasks, files }: RandomGraph, endings: Ending[], upstream, ours, theirs) {
  const about = `${dagId}\n${Object.entries(files)
    .map(([name, text]) => `--- ${name}\n${text}`)
    .join('')}`;
  const isCertain = (pick: (ending: Ending) => string) => new Set(endings.map(pick)).size === 1;
  const certain = tasks.filter(({ id }) => isCertain((ending) => ending.tasks[id]));
  const certainSql = tasks.filter(({ id }) => isCertain((ending) => ending.sent[id]));
  const hasCertainState = isCertain((ending) => ending.state);
  const certainPart = (run) => ({
    state: hasCertainState ? run.state : undefined,
    tasks: Object.fromEntries(certain.map(({ id }) => [id, run.tasks[id]])),
    sql: Object.fromEntries(certainSql.map(({ id }) => [id, run.sent[`${dagId}/${id}`]])),
  });
  const possible = endings.map(({ state, tasks }) => ({ state, tasks }));
  expect.soft(possible, `Airflow's run of ${about}`).toContainEqual({ state: theirs.state, tasks: theirs.tasks });
  expect.soft(certainPart(ours), about).toEqual(certainPart(theirs));
  // Where timing decides, ours must still be a run that Airflow could have made.
  expect.soft(possible, `Our run of ${about}`).toContainEqual({ state: ours.state, tasks: ours.tasks });

  tally.runs++;
  tally.runStates += Number(hasCertainState);
  tally.tasks += tasks.length;
  tally.states += certain.length;
  tally.sql += certainSql.length;
  if (hasCertainState) covered.add(`run ${theirs.state}`);
  const refused = tasks.flatMap((task) => (theirs.tasks[task.id] === 'success' ? refusedBy(task, upstream) : []));
  for (const task of certain) {
    const { id, kind, rule, failureThreshold } = task;
    const state = theirs.tasks[id];
    const tries = certainSql.includes(task) ? (theirs.sent[`${dagId}/${id}`] ?? []) : [];
    const facts = {
      [`${kind} ${state}`]: true,
      [`${rule} ${state === 'success' || state === 'failed' ? 'runs' : 'is held'}`]:
        upstream[id].length > 0 && !refused.includes(id) && !failureThreshold,
      [`${kind} skips`]: state === 'success' && refusedBy(task, upstream).length > 0,
      [`retried to ${state}`]: tries.length > 1,
      tolerated: state === 'skipped' && tries.length > 0 && failureThreshold > 0,
      'pulls rows': /-- .*'n': 1/.test(tries.join()),
      'pulls None': /-- None/.test(tries.join()),
      'in a group': task.group,
    };
    for (const [fact, holds] of Object.entries(facts)) if (holds) covered.add(fact);
  }
}

await describeEachAirflow((airflow) => {
  useDatabase(airflow);
  const probe = useProbe(airflow, 'run_probe');
  const folder = path.join(airflow.home, 'dags', 'current');
  const { version } = airflow;
  let verdicts: Record<string, string>;

  /** Airflow 3 reads the whole folder again for each run, so it holds only what is needed. */
  async function loadOnly(generate: () => unknown) {
    fs.rmSync(folder, { recursive: true, force: true });
    await generate();
    const { errors, dags } = await probe.ask('load', { folder });
    expect(errors).toEqual([]);
    return dags;
  }

  beforeAll(async () => {
    const { files, states } = verdictPipeline(version);
    await loadOnly(() => generateEach([pipelineOf(files)], { out: folder, inline: true }));
    verdicts = await probe.ask('verdicts', { dag_id: 'verdicts', states });
  });

  test('every rule gives our verdict for every mix of upstream states', () => {
    const ours = Object.keys(verdicts)
      .filter((key) => key.includes('-'))
      .map((key) => {
        const [rule, ...upstream] = key.split('-');
        const counts = END_STATES.map((state) => [state, Number(upstream.includes(state))]);
        return [key, evaluateTriggerRule(rule, { all: upstream.length, ...Object.fromEntries(counts) })];
      });
    expect(ours).toHaveLength(rulesOf(version).length * 31);
    expect(verdicts).toMatchObject(Object.fromEntries(ours));
  });

  const withRoles = [
    ['a teardown that fails', 'works works works broken', 'success'],
    ['work that fails', 'works broken works works', 'failed'],
    ['a setup that fails', 'broken works works works', 'failed'],
  ];
  // The oldest and the newest.
  test.each(version === AIRFLOW_VERSIONS[0] || version === AIRFLOW_VERSIONS.at(-1) ? withRoles : [])(
    'a run with %s ends alike',
    async (_, fates, state) => {
      const dagId = fates.replaceAll(' ', '_');
      const roles = ['setup: true', '', 'trigger_rule: all_done', 'teardown: true'];
      const tasks = fates.split(' ').map((fate, at) => `  t${at}: { sql: EXEC ${fate}, ${roles[at]} }`);
      const manifest = `dag_id: ${dagId}\nparams: { mode: a }\nflow: [t0 >> t1 >> t2 >> t3, t0 >> t3, t1 >> t4]`;
      const root = folderWith({ 'sqldag.yml': `${manifest}\ntasks:\n${tasks.join('\n')}\n  t4: { sql: EXEC works }` });
      await loadOnly(() => generateInto(folder, root));
      const { env } = await scriptedServer();
      const ours = await runLocally(root, env);
      expect(await probe.ask('run_unlogged', { dag_id: dagId, date: DATE, conf: CONF, env })).toMatchObject(ours);
      expect(ours.state).toBe(state);
    },
  );

  test.each(ROUNDS)('random graphs end alike and send the same SQL, round %i', async (round) => {
    const graphs = randomGraphs(`${SEED} ${version} ${round}`, GRAPHS_A_ROUND, version);
    const files = graphs.flatMap(({ dagId, files }) =>
      Object.entries(files).map(([name, text]) => [`${dagId}/${name}`, text]),
    );
    const parent = folderWith(Object.fromEntries(files));
    const dags = await loadOnly(() => generateInto(folder, parent));
    for (const graph of graphs) {
      const { dagId, tasks } = graph;
      const [local, remote] = [await scriptedServer(), await scriptedServer()];
      const [ours, theirs] = await Promise.all([
        runLocally(path.join(parent, dagId), local.env),
        probe.ask('run_unlogged', { dag_id: dagId, date: DATE, conf: CONF, env: remote.env }),
      ]);
      const upstream = Object.fromEntries(tasks.map(({ id }) => [id, dags[dagId].tasks[id].upstream]));
      compare(
        graph,
        possibleEndings(tasks, { version, verdicts, upstream }),
        upstream,
        { ...ours, sent: triesSentTo(local.server) },
        { ...theirs, sent: triesSentTo(remote.server) },
      );
    }
    tally.rounds++;
  });
});

test('timing left little out, and the rest has every rule, kind and end', ({ skip }) => {
  skip(tally.rounds < AIRFLOW_VERSIONS.length * ROUNDS.length, 'It needs every round of every version.');
  console.info('Compared:', tally);
  expect(tally.states / tally.tasks).toBeGreaterThan(0.85);
  expect(tally.sql / tally.tasks).toBeGreaterThan(0.85);
  expect(tally.runStates / tally.runs).toBeGreaterThan(0.75);
  const neverHeld = ['always', 'all_done', 'all_done_setup_success'];
  const wanted = [
    ...TRIGGER_RULES.flatMap((rule) => [`${rule} runs`, ...(neverHeld.includes(rule) ? [] : [`${rule} is held`])]),
    ...KINDS.flatMap((kind) => END_STATES.map((state) => `${kind} ${state}`)),
    ...['sql_branch skips', 'param_branch skips', 'retried to success', 'retried to failed', 'tolerated'],
    ...['pulls rows', 'pulls None', 'in a group', 'run success', 'run failed'],
  ];
  expect(wanted.filter((fact) => !covered.has(fact))).toEqual([]);
});
