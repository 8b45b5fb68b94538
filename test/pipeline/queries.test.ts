import { beforeEach, describe, expect, test, vi } from 'vitest';
import { checkSteps, ownDiagnostics } from '../../server/src/analysis';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { loadPipeline } from '../../server/src/analysis/load';
import { graphOf, mentionsOf } from '../../server/src/graph';
import { viewOf } from '../../server/src/lsp/checker/view';
import { inParts, wholeView } from '../../server/src/lsp/view-parts';
import { standInTask } from '../../server/src/project';
import { renderTask } from '../../server/src/render';
import { randomEdits } from '../support/edits';
import { filesIn, RUN } from '../support/fixture';

const work = vi.hoisted(() => ({ read: [], linted: [], scanned: [], graphs: 0, plans: 0 }));
vi.mock('../../server/src/checks/task-diagnostics', async (original) => {
  const real = await original();
  return { ...real, lintTemplates: (...args) => work.linted.push(args[1].id) && real.lintTemplates(...args) };
});
vi.mock('../../server/src/catalog/scan', async (original) => {
  const real = await original();
  return { ...real, scanTask: (...args) => work.scanned.push(args[1].id) && real.scanTask(...args) };
});
vi.mock('../../server/src/lineage/program', async (original) => {
  const real = await original();
  return { ...real, link: (...args) => ++work.graphs && real.link(...args) };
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
  const pipeline = loadPipeline({ list, read: (path) => work.read.push(path) && read(path) }, { name: 'demo' });
  const home = { ...HOME, pipeline };
  let last: unknown;
  function check(context = RUN) {
    const [diagnostics, view] = [checkPipeline(pipeline, context), viewOf(home, context)];
    const wasViewSent = view !== last;
    last = view;
    return { diagnostics, view, wasViewSent };
  }
  return { pipeline, check };
}

const SEEDS = Number(process.env.SQLDAG_SEEDS ?? 6);

test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))('edits of seed %i leave no stale answer', (seed) => {
  const { files, next, chance } = randomEdits(seed);
  const { pipeline, check } = live(files);
  let context = RUN;
  for (let step = 0; step < 120; step++) {
    const edit = next();
    for (const file of edit.typed ?? []) pipeline.files.edited(file);
    for (const path of edit.changed ?? []) pipeline.files.changed(path);
    if (edit.context) context = { ...context, ...edit.context };
    // An editor asks at any moment, and the next edit may cut a check short.
    if (chance(0.2)) graphOf(pipeline);
    if (chance(0.2)) ownDiagnostics(pipeline, edit.typed?.[0] ?? 'sqldag.yml', context);
    if (chance(0.3)) {
      for (const _ of checkSteps(pipeline, context)) if (chance(0.2)) break;
      continue;
    }
    const where = `step ${step}: ${JSON.stringify(edit)}`;
    const fresh = live(files);
    expect({ ...check(context), wasViewSent: true }, where).toEqual(fresh.check(context));
    expect(mentionsOf(pipeline), where).toEqual(mentionsOf(fresh.pipeline));
    expect(pipeline.settings, where).toEqual(fresh.pipeline.settings);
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
    ['another param', 'a.sql', 'days', 'spare', ['a'], { graphs: 0, plans: 0, view: false }],
    ['a table', 'a.sql', 'INTO t', 'INTO v', ['a'], { graphs: 1, plans: 0, view: true }],
    ['a macro', '_macros.sql', '5', '50', ['b'], { graphs: 0, plans: 0, view: false }],
    ['a header', 'c.sql', '1', '2', ['c'], { graphs: 1, plans: 0, view: true }],
    ['a header that is wrong', 'c.sql', '1', 'x', ['c'], { graphs: 1, plans: 0, view: true }],
    ['a header that disables', 'c.sql', 'retries: 1', 'enabled: false', [], { graphs: 1, plans: 1, view: true }],
    ["a model's SQL", 'model.sql', '1', '2', ['model'], { graphs: 0, plans: 0, view: false }],
    ["a model's header", 'model.sql', 'table', 'view', ['model', 'user'], { graphs: 1, plans: 1, view: true }],
    ['the flow', 'sqldag.yml', '[]', '[a >> c]', [], { graphs: 1, plans: 1, view: true }],
    ['a default', 'sqldag.yml', '7', '8', ALL, { graphs: 1, plans: 1, view: true }],
    ['nothing', 'a.sql', '', '', [], { graphs: 0, plans: 0, view: false }],
  ])('%s', (_, file, old, fresh, tasks, { view, ...passes }) => {
    const files = start();
    const { pipeline, check } = live(files);
    check();
    forgetWork();
    files[file] = files[file].replace(old, fresh);
    pipeline.files.edited(file);
    expect(check().wasViewSent).toBe(view);
    expect(work).toEqual({ read: [file], linted: tasks, scanned: tasks, ...passes });
  });

  test('new files, however many, are taken in together', () => {
    const files = start();
    const { pipeline, check } = live(files);
    check();
    forgetWork();
    const added = Array.from({ length: 50 }, (_, index) => `new_${index + 10}`);
    for (const name of added) {
      files[`${name}.sql`] = 'SELECT 1';
      pipeline.files.changed(`${name}.sql`);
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

  test('of a large view, only what is new is sent again', () => {
    const step = (at: number) => [`s${at + 1000}.sql`, `INSERT t${at + 1} SELECT * FROM t${at}`];
    const files = Object.fromEntries(Array.from({ length: 2002 }, (_, at) => step(at)));
    const { pipeline, check } = live(files);
    const sent = (view, earlier?) => {
      const parts = JSON.parse(JSON.stringify(inParts(view, earlier)));
      expect(JSON.stringify(wholeView(parts.slice(0, -1), parts.at(-1), earlier))).toBe(JSON.stringify(view));
      return parts;
    };
    const edited = (text: string) => {
      const earlier = check().view;
      files['s2500.sql'] = text;
      pipeline.files.edited('s2500.sql');
      return sent(check().view, earlier);
    };
    expect(sent(check().view)).toHaveLength(9);
    const moved = { reasons: [{ file: 's2500.sql', line: 2 }] };
    expect(edited(`\n${files['s2500.sql']}`)).toMatchObject([
      { tasks: [[0, 2002]], edges: [[0, 1499], moved, [1500, 2001]] },
    ]);
    expect(edited('INSERT t1501 SELECT 1')[0].edges).toEqual([
      [0, 1499],
      [1500, 2001],
    ]);
  });

  test('a run context lints again, and leaves the graph', () => {
    const { check } = live(start());
    check();
    forgetWork();
    check({ ...RUN, params: { days: '1' } });
    expect(work).toEqual({ read: [], linted: ALL, scanned: [], graphs: 0, plans: 0 });
  });
});

test('a file that is no task keeps the id and the params that it would have', () => {
  const { pipeline } = live({
    'sqldag.yml': 'folders: { in: { params: { days: 3 } } }',
    'in/a.sql': '/* sqldag\nenabled: false\nparams: { n: 2 }\n*/{{ ti.task_id }} {{ params.days * params.n }}',
  });
  expect(renderTask(pipeline, standInTask(pipeline, 'in/a.sql'), RUN).sql.trim()).toBe('in.a 6');
});
