import { beforeEach, describe, expect, test, vi } from 'vitest';
import { createAnalysis } from '../../server/src/analysis/analysis';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { loadPipeline } from '../../server/src/analysis/load';
import { viewKeeper } from '../../server/src/lsp/view';
import { randomEdits } from '../support/edits';
import { filesIn, RUN } from '../support/fixture';

const work = vi.hoisted(() => ({ read: [], linted: [], scanned: [], graphs: 0, plans: 0 }));
vi.mock('../../server/src/checks/task-diagnostics', async (original) => {
  const real = await original();
  return { ...real, lintTask: (...args) => work.linted.push(args[1].id) && real.lintTask(...args) };
});
vi.mock('../../server/src/catalog/scan', async (original) => {
  const real = await original();
  return { ...real, scanTask: (...args) => work.scanned.push(args[1].id) && real.scanTask(...args) };
});
vi.mock('../../server/src/lineage/lineage', async (original) => {
  const real = await original();
  return { ...real, lineageOf: (...args) => ++work.graphs && real.lineageOf(...args) };
});
vi.mock('../../server/src/project/tasks/choose', async (original) => {
  const real = await original();
  return { ...real, chooseTasks: (...args) => ++work.plans && real.chooseTasks(...args) };
});
const forgetWork = () => Object.assign(work, { read: [], linted: [], scanned: [], graphs: 0, plans: 0 });
beforeEach(forgetWork);

const HOME = { path: '/demo', root: '/demo' };

function live(files: Record<string, string>) {
  const { list, read } = filesIn(files);
  const analysis = createAnalysis({ list, read: (path) => work.read.push(path) && read(path) }, { name: 'demo' });
  const keeper = viewKeeper(HOME);
  let view: string | undefined;
  function check(context = RUN) {
    const steps = analysis.check(context);
    let step = steps.next();
    while (!step.done) step = steps.next();
    keeper.follow(step.value);
    const sent = keeper.take();
    if (sent) view = JSON.stringify(sent);
    const diagnostics = [...step.value.diagnostics].sort(([a], [b]) => (a < b ? -1 : 1)).flatMap(([, found]) => found);
    return { diagnostics, view: JSON.parse(view), wasViewSent: sent !== undefined };
  }
  return { analysis, check, keeper };
}

const SEEDS = Number(process.env.SQLDAG_SEEDS ?? 6);

test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))('edits of seed %i end as a cold load does', (seed) => {
  const { files, next, chance } = randomEdits(seed);
  const { analysis, check, keeper } = live(files);
  let context = RUN;
  for (let step = 0; step < 120; step++) {
    const edit = next();
    for (const file of edit.typed ?? []) analysis.edited(file);
    for (const path of edit.changed ?? []) analysis.changed(path);
    context = { ...context, ...edit.context };
    // An editor asks at any moment, and the next edit may cut a check short.
    if (chance(0.2)) analysis.pipeline().links;
    if (chance(0.2)) analysis.foretell(edit.typed?.[0] ?? 'sqldag.yml', context);
    if (chance(0.3)) {
      const steps = analysis.check(context);
      let last: IteratorResult<unknown> = { value: 0 };
      while (last.value === 0 && chance(0.7)) last = steps.next();
      if (last.done) keeper.follow(last.value);
      continue;
    }
    const { diagnostics, view } = check(context);
    const where = `step ${step}: ${JSON.stringify(edit)}`;
    const cold = loadPipeline(filesIn(files), { name: 'demo' });
    expect(diagnostics, where).toEqual(checkPipeline(cold, context));
    expect(view, where).toEqual(live(files).check(context).view);
    for (const part of ['links', 'mentions', 'settings']) expect(analysis.pipeline()[part], where).toEqual(cold[part]);
  }
});

describe('an edit does only the work that depends on it', () => {
  const start = () => ({
    'sqldag.yml': 'params: {days: 7, spare: 1}\nflow: []\n',
    '_macros.sql': '{% macro top() %}TOP 5{% endmacro %}',
    'a.sql': 'SELECT 1;\nINSERT INTO t SELECT {{ params.days }}',
    'b.sql': '{% import "_macros.sql" as m %}INSERT INTO u SELECT {{ m.top() }} * FROM t',
    'c.sql': '/* sqldag retries: 1 */\nSELECT * FROM u',
    'model.sql': '/* sqldag materialize: table */ SELECT 1 AS id',
    'user.sql': 'SELECT * FROM {{ model }}',
  });
  const ALL = ['a', 'b', 'c', 'model', 'user'];

  test.each([
    ['plain SQL', 'a.sql', 'SELECT 1', 'SELECT 12', ['a'], { graphs: 0, plans: 0, view: false }],
    ['a new line', 'b.sql', 'INSERT', '\nINSERT', ['b'], { graphs: 0, plans: 0, view: true }],
    ['another param', 'a.sql', 'days', 'spare', ['a'], { graphs: 0, plans: 0, view: true }],
    ['a table', 'a.sql', 'INTO t', 'INTO v', ['a'], { graphs: 1, plans: 0, view: true }],
    ['a macro', '_macros.sql', '5', '50', ['b'], { graphs: 0, plans: 0, view: false }],
    ['a header', 'c.sql', '1', '2', ['c'], { graphs: 1, plans: 1, view: true }],
    ["a model's SQL", 'model.sql', '1', '2', ['model'], { graphs: 0, plans: 0, view: false }],
    ["a model's header", 'model.sql', 'table', 'view', ['model', 'user'], { graphs: 1, plans: 1, view: true }],
    ['the flow', 'sqldag.yml', '[]', '[a >> c]', [], { graphs: 1, plans: 1, view: true }],
    ['a default', 'sqldag.yml', '7', '8', ALL, { graphs: 1, plans: 1, view: true }],
    ['nothing', 'a.sql', '', '', [], { graphs: 0, plans: 0, view: false }],
  ])('%s', (_, file, old, fresh, tasks, { view, ...passes }) => {
    const files = start();
    const { analysis, check } = live(files);
    check();
    forgetWork();
    files[file] = files[file].replace(old, fresh);
    analysis.edited(file);
    expect(check().wasViewSent).toBe(view);
    expect(work).toEqual({ read: [file], linted: tasks, scanned: tasks, ...passes });
  });

  test('new files, however many, are taken in together', () => {
    const files = start();
    const { analysis, check } = live(files);
    check();
    forgetWork();
    const added = Array.from({ length: 50 }, (_, index) => `new_${index + 10}`);
    for (const name of added) {
      files[`${name}.sql`] = 'SELECT 1';
      analysis.changed(`${name}.sql`);
    }
    check();
    expect(work).toEqual({
      read: added.map((name) => `${name}.sql`),
      linted: added,
      scanned: added,
      graphs: 1,
      plans: 1,
    });
  });

  test('a run context lints again, and leaves the graph', () => {
    const { check } = live(start());
    check();
    forgetWork();
    check({ ...RUN, params: { days: '1' } });
    expect(work).toEqual({ read: [], linted: ALL, scanned: [], graphs: 0, plans: 0 });
  });
});

test("a large pipeline's first answers read only the file and what it names", () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`load/t${index}.sql`, 'SELECT 1']));
  files['load/t1.sql'] = 'SELECT * FROM {{ t2 }}';
  files['load/t2.sql'] = '/* sqldag materialize: view */ SELECT 2';
  const { analysis, check } = live(files);
  const around = analysis.around('load/t1.sql');
  expect(around.taskReferences('load/t1.sql')).toMatchObject([{ object: '[dbo].[t2]' }]);
  expect(work.read).toEqual(['sqldag.yml', 'README.md', 'load/t1.sql', 'load/t2.sql']);
  check();
  expect(analysis.around('load/t1.sql').tasks.size).toBe(300);
});
