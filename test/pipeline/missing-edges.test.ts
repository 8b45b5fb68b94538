import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { checkEdges, edgesOf, filesOf } from '../support/edges';
import { edited, pipelineOf, problems } from '../support/fixture';

const LOAD = 'INSERT dim SELECT * FROM src';
const NEW_ROWS = 'INSERT dim SELECT * FROM src WHERE NOT EXISTS (SELECT 1 FROM dim)';
const SEED = 'IF NOT EXISTS (SELECT 1 FROM dim WHERE id = -1) INSERT dim VALUES (-1)';
const use = (fact: string) => `INSERT ${fact} SELECT * FROM dim`;

/** The edges once the first warning's first fix is applied, which must leave no problem. */
function edgesWhenFixed(tasks: Record<string, string>) {
  const files = filesOf(tasks);
  const mended = edited(
    files,
    checkPipeline(pipelineOf(files)).find(({ code }) => code === 'missing-edge').fixes[0].edits,
  );
  expect(problems(mended)).toEqual([]);
  return edgesOf(pipelineOf(mended));
}

describe('a reader that also writes the table', () => {
  test.each([
    [LOAD, `${SEED} ${use('fact')}`],
    [NEW_ROWS, `${SEED} ${use('fact')}`],
    [`${LOAD} INSERT log SELECT COUNT(*) FROM dim`, `${SEED} ${use('fact')}`],
    [
      `SELECT * INTO #old FROM dim TRUNCATE TABLE dim ${LOAD}`,
      `INSERT dim SELECT -1 WHERE NOT EXISTS (SELECT 1 FROM dim) ${use('fact')}`,
    ],
    [NEW_ROWS, `${use('fact')} UPDATE dim SET done = 1`],
    [NEW_ROWS, `${NEW_ROWS} ${use('fact')}`],
    [NEW_ROWS, 'DELETE dim WHERE id NOT IN (SELECT MIN(id) FROM dim)'],
    [NEW_ROWS, 'UPDATE dim SET done = 1 OUTPUT inserted.* INTO fact'],
    [LOAD, 'DELETE FROM dim OUTPUT deleted.id INTO fact WHERE id > 0'],
    [`${LOAD} SELECT * FROM dim`, `${use('fact')} TRUNCATE TABLE dim`],
    [LOAD, `${use('fact')} DROP TABLE dim`],
    [LOAD, 'ALTER TABLE dim SWITCH TO fact'],
    [LOAD, "EXEC sp_rename 'dim', 'fact'"],
    [LOAD, 'RENAME OBJECT::dim TO fact'],
  ])('%j comes before %j', (w, r) => {
    checkEdges({ w, r }, ['w > r']);
    expect(problems(filesOf({ w, r, 'sqldag.yml': 'allow: [partial-failure]' }))).toEqual([]);
  });

  test('two that add the unknown member wait for the load, and not for each other', () => {
    const tasks = { w: LOAD, a: `${SEED} ${use('x')}`, b: `${SEED} ${use('y')}` };
    checkEdges(tasks, ['w > a', 'w > b']);
    expect(problems(filesOf(tasks))).toEqual([]);
  });

  test('on another connection it is taken to have a table of its own', () =>
    expect(problems(filesOf({ a: NEW_ROWS, b: `/* sqldag conn_id: other */ ${NEW_ROWS}` }))).toEqual([]));

  test.each([
    [NEW_ROWS, 'UPDATE dim SET a = 1'],
    [`${LOAD} SELECT COUNT(*) FROM dim`, 'DELETE dim WHERE a IS NULL'],
    ['DECLARE @at date = (SELECT at FROM dim) UPDATE dim SET n = 1', 'UPDATE dim SET at = GETDATE()'],
  ])('%j does not wait for %j, which only changes rows, and either order is offered', (a, b) => {
    checkEdges({ a, b }, []);
    const [{ code, fixes }, ...others] = checkPipeline(pipelineOf(filesOf({ a, b })));
    expect([code, fixes.map(({ title }) => title), others]).toEqual([
      'missing-edge',
      ['Make a wait for b', 'Make b wait for a'],
      [],
    ]);
  });

  test('a task that only adds the unknown member has no order to keep', () =>
    expect(problems(filesOf({ w: `SELECT * INTO #old FROM dim ${LOAD}`, seed: SEED }))).toEqual([]));

  test('a script that alters it and looks at it waits for no load', () =>
    checkEdges({ w: LOAD, ddl: 'ALTER TABLE dim ADD b int SELECT * FROM dim' }, []));

  test.each([
    [`${LOAD} ${use('x')}`, `${LOAD} ${use('y')}`],
    [`${use('x')} UPDATE dim SET a = 1`, `${use('y')} UPDATE dim SET b = 1`],
    [NEW_ROWS, NEW_ROWS],
  ])('between %j and %j the direction is unknown', (a, b) => {
    checkEdges({ a, b }, []);
    expect(problems(filesOf({ a, b }))).toEqual(['a.sql: missing-edge: dim', 'b.sql: missing-edge: dim']);
    expect(problems(filesOf({ a, b, 'sqldag.yml': 'allow: overlapping-writes' }))).toEqual([]);
    expect(edgesWhenFixed({ a, b })).toEqual(['b > a']);
  });
});

describe('a reader with a trigger rule', () => {
  const ruled = (rule: string) => ({
    'sqldag.yml': 'allow: hidden-failure',
    w: LOAD,
    up: '',
    r: `/* sqldag\ntrigger_rule: ${rule}\ndepends_on: up\n*/ ${use('fact')}`,
  });

  test.each(['none_failed', 'all_done', 'none_skipped'])('%s waits for the writer', (rule) => {
    checkEdges(ruled(rule), ['up > r', 'w > r']);
    expect(problems(filesOf(ruled(rule)))).toEqual([]);
  });

  test.each(['always', 'one_success', 'one_done', 'none_failed_min_one_success'])(
    '%s would mean something else',
    (rule) => {
      checkEdges(ruled(rule), ['up > r']);
      expect(checkPipeline(pipelineOf(filesOf(ruled(rule)))).map(({ message }) => message)).toEqual([
        `r reads dbo.dim, written by w, and doesn't wait for it. An edge would change what '${rule}' means. Say which runs first, with 'depends_on' or 'flow'.`,
      ]);
      expect(edgesWhenFixed(ruled(rule))).toEqual(['up > r', 'w > r']);
    },
  );

  test.each(['one_failed', 'all_failed'])('%s gets no edge and no warning', (rule) => {
    checkEdges(ruled(rule), ['up > r']);
    expect(problems(filesOf(ruled(rule)))).toEqual([]);
  });

  test.each([
    'tasks: {r: {depends_on: up, trigger_rule: one_success}}',
    'tasks: {r: {depends_on: up, trigger_rule: always}}\nflow: up >> r',
    'tasks: {r: {depends_on: up, trigger_rule: "one_done"}}\nflow: [up >> r]',
    'tasks:\r\n  r: {depends_on: up, trigger_rule: one_success}\r\nflow:\r\n  - up >> r # why\r\n',
  ])('the fix keeps what the manifest says: %j', (manifest) =>
    expect(
      edgesWhenFixed({ 'sqldag.yml': `allow: hidden-failure\n${manifest}`, w: LOAD, up: '', r: use('fact') }),
    ).toEqual(['up > r', 'w > r']),
  );
});

describe('a branch', () => {
  const fork = '/* sqldag branch: {if_true: w, if_false: other} */ SELECT 1';

  test('gives its separate arms no edge and no warning', () => {
    const tasks = { fork, w: LOAD, other: `${SEED} ${use('fact')} SELECT * FROM DW..dim` };
    checkEdges(tasks, ['fork > other', 'fork > w']);
    expect(problems(filesOf(tasks))).toEqual([]);
  });

  test('is joined by a reader of both arms that has the rule for it', () => {
    const tasks = {
      fork,
      w: LOAD,
      other: LOAD,
      r: `/* sqldag trigger_rule: none_failed_min_one_success */ ${use('fact')}`,
    };
    checkEdges(tasks, ['fork > other', 'fork > w', 'other > r', 'w > r']);
    expect(problems(filesOf(tasks))).toEqual([]);
  });

  test('does not come to skip a task outside it, by a guess', () => {
    const tasks = { fork, w: LOAD, other: '', r: 'SELECT * FROM DW..dim' };
    checkEdges(tasks, ['fork > other', 'fork > w']);
    expect(checkPipeline(pipelineOf(filesOf(tasks)))[0].fixes[0].title).toBe("Make r wait for w, with 'none_failed'");
    expect(edgesWhenFixed(tasks)).toContain('w > r');
  });
});
