import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { generate } from '../../server/src/airflow';
import { rulesOf } from '../../server/src/config';
import { upstreamIds } from '../../server/src/graph';
import { flowLines } from '../../server/src/import/adopt/flow';
import { pipelineOf } from '../support/fixture';
import { adopted } from './adopted';
import { code, dict, operator, seconds, sqlTask } from './written-dags';

describe('the DAG', () => {
  const at = (iso: string, more = {}) => ({ type: 'datetime', iso, zone: 'UTC', ...more }) as const;
  const asset = (uri: string) => ({ type: 'asset', uri, args: {} }) as const;
  const startDate = at('2025-01-01T00:00:00+00:00');
  const cron = { kind: 'cron', cron: '0 6 * * *', zone: 'UTC', runs: 'trigger' } as const;
  const month = {
    type: 'object',
    class: code('dateutil.relativedelta.relativedelta'),
    positional: [],
    args: { months: 1 },
  };

  const CASES: Record<string, [object, object, RegExp?]> = {
    'a trigger': [
      { timetable: cron, catchup: true },
      { schedule: '0 6 * * *', timetable: 'trigger', catchup: true },
    ],
    'an interval': [
      { timetable: { kind: 'interval', every: seconds(5400), runs: 'data_interval' } },
      { schedule: '1h30m' },
    ],
    months: [{ timetable: { kind: 'interval', every: month, runs: 'data_interval' } }, { schedule: '1mo' }],
    assets: [
      {
        timetable: {
          kind: 'assets',
          assets: { type: 'assets', needs: 'any', items: [asset('s3://a/b'), asset('a.csv')] },
        },
      },
      { schedule: { any: ['s3://a/b', { uri: 'a.csv' }] } },
    ],
    'cron in another zone': [
      { timetable: { ...cron, zone: 'Asia/Tokyo' } },
      {
        timetable: {
          $object: 'airflow.timetables.trigger.CronTriggerTimetable',
          $args: ['0 6 * * *'],
          timezone: 'Asia/Tokyo',
        },
      },
    ],
    'an end in another zone': [
      { endDate: at('2026-01-01T09:00:00+09:00', { zone: 'Asia/Tokyo' }) },
      { end_date: '2026-01-01T09:00:00+09:00' },
    ],
    'a start that moves': [
      { timetable: cron, catchup: true, startDate: { ...startDate, moving: true } },
      { start_date: '2025-01-01' },
      /start_date comes from the clock/,
    ],
    'cron that we refuse': [
      { timetable: { ...cron, cron: '0 6 * * 5L' } },
      {},
      /^schedule is "0 6 \* \* 5L" in the DAG/,
    ],
    'a keyword that we refuse': [
      { params: [{ name: 'p', default: 1, schema: { type: 'integer', anyOf: [] } }] },
      { params: { p: { default: 1, type: 'integer' } } },
      /params.p.anyOf/,
    ],
    'a mapping as a param': [
      { params: [{ name: 'p', default: dict({ type: 'string' }), schema: {} }] },
      { params: { p: { default: { type: 'string' } } } },
    ],
    'its text': [{ args: { doc_md: 'notes.txt' } }, { doc: 'notes.txt\n' }],
    'native templates': [
      {
        args: { render_template_as_native_obj: true },
        tasks: [sqlTask('a', 'SELECT %s', { parameters: ['{{ 1 }}'] })],
      },
      { dag_args: { render_template_as_native_obj: true } },
      /here gives text/,
    ],
    'an id that every object has': [
      { tasks: [sqlTask('__proto__', 'SELECT 1')] },
      { tasks: { ['__proto__']: { sql: 'SELECT 1' } } },
    ],
    'a subclass': [{ subclass: 'x.Dag' }, {}, /is a x.Dag/],
  };
  test.for(Object.entries(CASES))('with %s', ([, [dag, expected, left = /^$/]]) => {
    const { keys, unsettled, errors } = adopted({ startDate, ...dag });
    expect({ keys, errors }).toMatchObject({ keys: expected, errors: [] });
    expect(unsettled.join('\n')).toMatch(left);
  });

  test("has params that take what Airflow's take", () => {
    const { pipeline } = adopted({ params: [{ name: 'days', default: 7, schema: {} }] });
    expect([...pipeline.params.values()].map(rulesOf)).toEqual([new Map()]);
  });

  test('keeps ids that look like groups, numbers or nothing at all', () => {
    const places = {
      'g.a': 'g',
      'g.b': undefined,
      a: 'bare',
      'x.y': undefined,
      10: undefined,
      '02': undefined,
      null: undefined,
    };
    const { pipeline, errors, notes } = adopted({
      groups: [
        { id: 'g', prefix: true, args: {} },
        { id: 'bare', prefix: false, args: {} },
        { id: 'empty', prefix: true, args: {} },
      ],
      tasks: Object.entries(places).map(([id, group]) => sqlTask(id, 'SELECT 1', {}, { group })),
      edges: [
        { from: 'a', to: '10' },
        { from: '10', to: '02' },
      ],
    });
    expect(new Map([...pipeline.tasks.values()].map(({ id, group }) => [id, group]))).toEqual(
      new Map(Object.entries(places)),
    );
    expect([...upstreamIds(pipeline)].filter(([, ids]) => ids.length).sort()).toEqual([
      ['02', ['10']],
      ['10', ['a']],
    ]);
    expect([errors, notes]).toEqual([[], ['The group empty has no task, and is left out.']]);
  });

  test('shares what most tasks have, but nothing that would reach another operator', () => {
    const settings = { retries: 2, pool: 'dw', execution_timeout: seconds(60) };
    const tasks = ['a', 'b', 'c', 'd'].map((id) => sqlTask(id, 'SELECT 1', { database: 'DW' }, { settings }));
    const { keys } = adopted({ tasks: [...tasks, operator('e', 'x.Sensor', { takes: ['database'] })] });
    expect(keys.defaults).toEqual({
      conn_id: 'dw',
      transaction: true,
      xcom: 'tuples',
      retries: 2,
      args: { pool: 'dw' },
    });
    expect(keys.tasks.a).toEqual({ sql: 'SELECT 1', database: 'DW', execution_timeout: '1m' });
    expect(keys.tasks.e).toEqual({ operator: 'x.Sensor', retries: 0, args: { pool: 'default_pool' } });
  });

  test('shows a fault of its own, which stops nothing', () => {
    const tasks = [sqlTask('a', 'SELECT 1'), sqlTask('b', 'SELECT 2', {}, { settings: { trigger_rule: 'all_done' } })];
    const { diagnostics, folder, pipeline, unsettled } = adopted({ tasks, edges: [{ from: 'a', to: 'b' }] });
    expect([diagnostics, unsettled]).toMatchObject([[{ code: 'hidden-failure', severity: 'warning' }], []]);
    expect(generate(folder, pipeline)).toHaveProperty('dagFile');
  });
});

describe('flow', () => {
  const edgesOf = (text: string) => text.split(' ').map((edge) => ({ from: edge[0], to: edge[1] }));
  test.for([
    ['ab ac bd cd', [], ['a >> [b, c] >> d']],
    ['ab ac bd ce df ef', [], ['a >> b >> d >> f', 'a >> c >> e >> f']],
    ['ab bc cd', [{ id: 'g', tasks: ['b', 'c'] }], ['a >> g >> d', 'b >> c']],
  ] as const)('of %s', ([edges, groups, lines]) => {
    expect(flowLines([...'abcdef'], edgesOf(edges), JSON.parse(JSON.stringify(groups)))).toEqual(lines);
  });

  test('gives just the edges of any graph', () => {
    const GROUPS = ['', 'g', 'g.h', 'k'];
    const graphs = fc.tuple(
      fc.array(fc.constantFrom(...GROUPS), { minLength: 7, maxLength: 7 }),
      fc.array(fc.boolean(), { minLength: 49, maxLength: 49 }),
    );
    const holds = ([homes, bits]: [string[], boolean[]]) => {
      const ids = homes.map((home, index) => `${home && `${home}.`}t${index}`);
      const edges = ids.flatMap((to, j) => ids.flatMap((from, i) => (i < j && bits[7 * i + j] ? { from, to } : [])));
      const groups = GROUPS.map((id) => ({ id, tasks: ids.filter((task) => task.startsWith(`${id}.`)) })).filter(
        ({ tasks }) => tasks.length,
      );
      const manifest = {
        discover: false,
        data_edges: false,
        groups: Object.fromEntries(groups.map(({ id }) => [id, {}])),
        tasks: Object.fromEntries(ids.map((id) => [id, { sql: 'SELECT 1' }])),
        flow: flowLines(ids, edges, groups),
      };
      const loaded = [...upstreamIds(pipelineOf({ 'sqldag.yml': JSON.stringify(manifest) }))];
      expect(loaded.flatMap(([to, all]) => all.map((from) => `${from}>${to}`)).sort()).toEqual(
        edges.map(({ from, to }) => `${from}>${to}`).sort(),
      );
    };
    fc.assert(fc.property(graphs, holds), { numRuns: 100, seed: 1 });
  });
});
