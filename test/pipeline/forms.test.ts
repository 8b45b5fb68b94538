// The `$` forms, and what previews and local runs take for references.
import { expect, test } from 'vitest';
import { resolveReference } from '../../server/src/config';
import { contextFields } from '../../server/src/ide';
import { dataToJson, parseData } from '../../server/src/jinja';
import { renderTask } from '../../server/src/render';
import { planRun } from '../../server/src/run/plan/plan';
import REFERENCES from '../cases/references.json';
import { edgesOf } from '../support/edges';
import { pipelineOf, problems, RUN } from '../support/fixture';

test.for(REFERENCES.cases)('$reference is read', ({ reference, value, problem }) => {
  const read = resolveReference(parseData(JSON.stringify(reference)), REFERENCES.variables);
  expect('value' in read ? JSON.parse(dataToJson(read.value)) : read).toEqual(
    problem ? { problem: expect.stringContaining(problem) } : value,
  );
});

const task = (keys: string) => `tasks: { t: { operator: a.B, ${keys} }, u: { sql: PRINT 1 } }`;
const arg = (value: string) => task(`args: { x: ${value} }`);

test.for([
  [arg('{ $datetime: "2025-02-30 06:00" }'), '2025-02-30 06:00'],
  [arg('{ $datetime: "2025-01-31 06:00+01:00" }'), '2025-01-31 06:00+01:00'],
  [arg('{ $datetime: 2025-01-31, timezone: Mars }'), 'Mars'],
  [arg('{ $time: "24:00" }'), '24:00'],
  [arg('{ $set: [[1]] }'), '[[1]]'],
  [arg('{ $dict: [[1]] }'), '[[1]]'],
  [arg('{ $object: a.B, $args: 1 }'), '1'],
  [arg('{ $var: a, path: [b] }'), 'path'],
  [arg('{ $var: a, as: number }'), 'number'],
  [arg('{ $var: a, default: { $output: u } }'), '$output'],
  [arg('{ $conn: a }'), '$conn'],
  [arg('{ $text: [1] }'), '[1]'],
  [task('args: { pool: { $variable: a } }'), '$variable'],
  [task('expand: { x: 1 }'), 'x'],
  [task('expand: { x: [1] }, args: { x: 1 }'), 'x'],
  [task('expand_kwargs: [1]'), 'expand_kwargs'],
  ['tasks: { t: { sql: PRINT 1, expand: { x: [1] } } }', 'expand'],
  [task('owner: { $env: A, field: host }'), 'field'],
  [task('retries: { a: 1 }'), '{ a: 1 }'],
  [task('email: [a, { b: 1 }]'), '{ b: 1 }'],
  [task('setup: true, teardown: true'), 'true'],
  [task('teardown: true, trigger_rule: always'), 'true'],
  [
    'tasks: { t: { sql: PRINT 1, setup: true }, u: { sql: PRINT 1, depends_on: t, trigger_rule: none_failed } }',
    'true',
  ],
  [`params: { p: { $var: a, json: 1 } }\n${task('expand: { x: ["{{ params.p }}"] }')}`, '1'],
])('%s is refused at %s', ([manifest = '', at]) => {
  expect(problems({ 'sqldag.yml': manifest })).toEqual([`sqldag.yml: invalid-value: ${at}`]);
});

test.for([
  [arg('{ $output: nope }'), 'unknown-task: nope'],
  [`${task('')}\nedge_labels: { t >> u: x }`, 'ignored-setting: u'],
  [`${task('')}\ngroups: { g: {} }`, 'ignored-setting: g'],
])('%s gets %s', ([manifest = '', expected]) => {
  expect(problems({ 'sqldag.yml': manifest })).toEqual([`sqldag.yml: ${expected}`]);
});

test.for([
  ['', []],
  [', on_failure_fail_dagrun: true', ['sqldag.yml: hidden-failure: end']],
] as const)('a teardown%s hides a failure only if it is a last task', ([keys, expected]) => {
  const manifest = `tasks: { a: { sql: PRINT 1 }, end: { sql: PRINT 1, depends_on: a, teardown: true${keys} } }`;
  expect(problems({ 'sqldag.yml': manifest })).toEqual(expected);
});

const READING = {
  'sqldag.yml': `
schedule: "@daily"
start_date: 2025-01-01
dag_args: { max_active_tasks: { $var: lanes, default: 2, as: int } }
params: { table: { $var: table } }
defaults: { conn_id: { $text: [dw_, { $env: STAGE }] }, retries: { $var: retries, default: 1 }, owner: { $var: owner } }
environments:
  dev: { variables: { table: x, "env:STAGE": dev, retries: "3", owner: me } }
  bare: {}`,
  'a.sql': 'INSERT x VALUES (1)',
  'b.sql': 'SELECT * FROM {{ params.table }}',
  'c.sql': "PRINT '{{ task.owner }}'",
};

test("a preview reads the environment's variables, and says which is missing", () => {
  const pipeline = pipelineOf(READING);
  const preview = (id: string, context: object) => {
    const { sql, problems } = renderTask(pipeline, pipeline.tasks.get(id), { ...RUN, ...context });
    return problems[0]?.message ?? sql;
  };
  expect(preview('b', {})).toBe('SELECT * FROM x');
  expect(preview('b', { variables: { table: 'y' } })).toBe('SELECT * FROM y');
  expect(preview('c', {})).toBe("PRINT 'me'");
  expect(preview('b', { environment: 'bare' })).toMatch(
    /'table' has no default. The variable 'table' has no value here. Add/,
  );
  expect(preview('c', { environment: 'bare' })).toMatch(/^'owner' can't be read. The variable 'owner' has no value/);
  const asked = contextFields(pipeline, RUN).filter(({ key }) => key.kind === 'variable');
  expect(asked.map(({ label }) => label).sort()).toEqual(['env:STAGE', 'lanes', 'owner', 'retries', 'table']);
});

test('a run takes its connection and retries from them', () => {
  const plan = (variables: object) =>
    planRun(pipelineOf(READING), { kind: 'tasks', tasks: ['a'] }, { variables: new Map(Object.entries(variables)) });
  expect(plan({ 'env:STAGE': 'dev', retries: '3' })).toMatchObject({
    plan: { connIds: ['dw_dev'], errors: [] },
    nodes: [{ retries: 3 }],
    mostAtOnce: 2,
  });
  expect(plan({ retries: 'many' }).plan.errors.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^'conn_id' can't be read. .* Add 'env:STAGE' to the environment's 'variables'/),
    "'retries' must be a whole number, and what it reads here is not.",
  ]);
});

test('the graph depends on none of their values', () => {
  const withTable = (name: string) =>
    edgesOf(pipelineOf({ ...READING, 'sqldag.yml': READING['sqldag.yml'].replace('table: x', `table: ${name}`) }));
  expect(withTable('x')).toEqual(withTable('other'));
});
