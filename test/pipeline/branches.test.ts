import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { openPipeline } from '../../server/src/disk/open';
import { upstreamIds } from '../../server/src/graph/task-graph';
import { completions, definition, rename } from '../../server/src/ide';
import { edited, type Files, fixture, pipelineOf, problems } from '../support/fixture';

const header = (keys: string, sql = '') => `/* sqldag {${keys}} */ ${sql}`;
const choose = (yes: string, no: string) => header(`branch: {if_true: [${yes}], if_false: [${no}]}`, 'SELECT 1');
const JOIN = 'trigger_rule: none_failed_min_one_success';

function edges(files: Files): string[] {
  return [...upstreamIds(pipelineOf(files))].flatMap(([id, above]) => above.map((from) => `${from} > ${id}`)).sort();
}

describe('the graph', () => {
  test('targets are written edges, and a group stands for its tasks', () => {
    const files = { 'c.sql': choose('g', 'b'), 'g/1_x.sql': '', 'g/2_y.sql': '', 'b.sql': '' };
    expect(edges(files)).toEqual(['c > b', 'c > g.1_x', 'g.1_x > g.2_y']);
    expect([...pipelineOf(files).tasks.get('c').branch.cases]).toEqual([
      ['true', ['g.1_x', 'g.2_y']],
      ['false', ['b']],
    ]);
    expect(problems({ 'c.sql': choose('lod', 'c'), 'load.sql': '' })).toEqual([
      'c.sql: unknown-task: lod',
      'c.sql: cycle: c',
    ]);
  });

  test('numbers join no two arms, and still order each arm with what is around them', () => {
    const files = {
      '1_c.sql': choose('2_a', '3_b'),
      '2_a.sql': '',
      '3_b.sql': '',
      '4_a2.sql': header('depends_on: 2_a'),
      '5_join.sql': header(JOIN),
    };
    expect(edges(files)).toEqual(['1_c > 2_a', '1_c > 3_b', '2_a > 4_a2', '3_b > 5_join', '4_a2 > 5_join']);
    expect(problems(files)).toEqual([]);
  });

  test('between folders that hold both arms, each arm keeps its order', () => {
    const files = {
      'c.sql': choose('a, a2', 'b, b2'),
      '1_x/a.sql': '',
      '1_x/b.sql': '',
      '2_y/a2.sql': '',
      '2_y/b2.sql': '',
    };
    expect(edges(files).filter((edge) => !edge.startsWith('c'))).toEqual(['x.a > y.a2', 'x.b > y.b2']);
  });

  test('tables join no two arms, which never overlap either', () => {
    const arms = { 'a.sql': 'TRUNCATE TABLE t INSERT u VALUES (1)', 'b.sql': 'INSERT t SELECT * FROM u' };
    expect(edges({ 'c.sql': choose('a', 'b'), ...arms })).toEqual(['c > a', 'c > b']);
    expect(problems({ 'c.sql': choose('a', 'b'), ...arms })).toEqual([]);
    expect(edges({ 'c.sql': choose('a, b', 'b'), ...arms })).toContain('a > b');
  });

  test('a task that runs after a skip does overlap the other arm', () => {
    const after = header('depends_on: a, trigger_rule: none_failed', 'TRUNCATE TABLE t');
    const files = { 'c.sql': choose('a', 'b'), 'a.sql': '', 'after.sql': after, 'b.sql': 'INSERT t VALUES (1)' };
    expect(problems(files)).toEqual(['after.sql: table-conflict: t']);
  });

  test('a one_success join waits for the arm that runs, and passes its failure on', () => {
    const join = header('depends_on: [a, b], trigger_rule: one_success', 'TRUNCATE TABLE t');
    const files = { 'a.sql': 'INSERT t VALUES (1)', 'b.sql': '', 'join.sql': join };
    expect(problems({ ...files, 'c.sql': choose('a', 'b') })).toEqual([]);
    expect(problems({ ...files, 'c.sql': choose('a, b', 'b') })).toEqual([
      'join.sql: hidden-failure: one_success',
      'join.sql: table-conflict: t',
    ]);
  });

  test('an implied edge from a branch stays', () => {
    const files = { '1_c.sql': choose('a', ''), 'a.sql': '', '2_b.sql': header('depends_on: a') };
    expect(edges(files)).toEqual(['1_c > 2_b', '1_c > a', 'a > 2_b']);
  });
});

test('the example has three arms that write one table, and no problem', () => {
  const { pipeline } = openPipeline(path.join(import.meta.dirname, '../../examples/source_changes'));
  expect(checkPipeline(pipeline)).toEqual([]);
  expect(Object.fromEntries(upstreamIds(pipeline))).toEqual({
    count_before: [],
    choose: ['count_before'],
    add_orders: ['choose'],
    add_bad_order: ['choose'],
    mend_bad_order: ['choose'],
    count_after: ['add_bad_order', 'add_orders', 'mend_bad_order'],
  });
});

describe('diagnostics', () => {
  const arms = { 'c.sql': choose('a', 'b'), 'a.sql': '', 'b.sql': '' };

  test('a join with the default rule never runs, and the fix mends it', () => {
    const files = { ...arms, 'join.sql': header('depends_on: [a, b]'), 'last.sql': header('depends_on: join') };
    const found = checkPipeline(pipelineOf(files));
    expect(found.map(({ code }) => code)).toEqual(['hidden-failure', 'hidden-failure', 'always-skipped']);
    for (const { message } of found) expect(message).toContain(JOIN);
    expect(problems(edited(files, found[2].fixes[0].edits))).toEqual([]);
  });

  test('so does a task after the branch that no case names', () => {
    const [found, ...others] = checkPipeline(pipelineOf({ ...arms, 'd.sql': header('depends_on: c') }));
    expect([found.code, others]).toEqual(['always-skipped', []]);
    expect(found.message).toContain('d never runs: it comes straight after the branch c (d depends_on c)');
  });

  test('a failure that only a skipped task would pass on is hidden', () => {
    const withFlow = (flow: string) => ({ ...arms, 'x.sql': '', 'sqldag.yml': `flow: [${flow}]` });
    expect(checkPipeline(pipelineOf(withFlow('x >> a')))).toMatchObject([
      { code: 'hidden-failure', message: expect.stringContaining("a is skipped when c takes 'false'") },
    ]);
    expect(problems(withFlow('x >> a, x >> b'))).toEqual([]);
    expect(problems(withFlow('x >> a, x >> c'))).toEqual([]);
  });

  test.each([
    ['{ enum: [a, 1], default: a }', 'a: [], 1: ', []],
    ['true', 'true: [], false: []', []],
    ['true', 'true: []', ["c fails when 'p' is 'false'."]],
    ['x', 'a: []', ["c fails when 'p' is 'x'."]],
    ['{ enum: [a], default: a }', 'a: [], b: []', ["'p' is never 'b'"]],
  ])('the param %s with the cases %s', (param, cases, expected) => {
    const manifest = `params: { p: ${param} }\ntasks: { c: { branch: { param: p, cases: { ${cases} } } } }`;
    const messages = checkPipeline(pipelineOf({ 'sqldag.yml': manifest })).map(({ message }) => message);
    expect(messages).toEqual(expected.map((text) => expect.stringContaining(text)));
  });

  test('its param must be declared', () => {
    const manifest = 'tasks: { c: { branch: { param: mode, cases: { a: [] } } } }';
    expect(problems({ 'sqldag.yml': manifest })).toEqual(['sqldag.yml: unknown-param: mode']);
  });
});

describe('the editor', () => {
  const manifest = (param: string, target: string, declared = 'mode') => `params: { ${declared}: a }
tasks:
  c: { branch: { param: ${param}, cases: { a: [${target}] } } }
  o: { operator: a.B, args: { command: "echo {{ params.${declared} }}" } }
  i: { check: { type: threshold, min_threshold: "{{ params.${declared} | length }}" }, sql: SELECT 1 }`;
  const at = (text: string) => fixture({ 'sqldag.yml': text, 'load.sql': '' });

  test.each([
    [manifest('mode', 'lo$0ad'), 'fill', manifest('mode', 'fill')],
    [manifest('mo$0de', 'load'), 'kind', manifest('kind', 'load', 'kind')],
  ])('renames targets and params', (text, name, expected) => {
    const { pipeline, cursor, files } = at(text);
    expect(edited(files, rename(pipeline, cursor, name).edits)['sqldag.yml']).toBe(expected);
  });

  test('goes to a target', () => {
    const { pipeline, cursor } = at(manifest('mode', 'lo$0ad'));
    expect(definition(pipeline, cursor).targets).toMatchObject([{ file: 'load.sql' }]);
  });

  test.each([
    [manifest('mode', '$0'), 'load'],
    [manifest('$0', 'load'), 'mode'],
    ['tasks: { c: { sql: x, branch: { if_false: [$0] } } }', 'load'],
    ['tasks: { c: { sql: x, check: { type: $0 } } }', 'no_rows'],
  ])('completes in %j', (text, label) => {
    const { snapshot, cursor } = at(text);
    expect(completions(snapshot, cursor).items.map((item) => item.label)).toContain(label);
  });
});
