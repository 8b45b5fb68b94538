import { expect, test } from 'vitest';
import { withFocus } from '../../server/src/analysis/focus';
import { loadPipeline } from '../../server/src/analysis/load';
import { exactRendering } from '../../server/src/analysis/prepare';
import { standInTask, tasksOfFile } from '../../server/src/render/task';
import { randomEdits } from '../support/edits';
import { filesIn, RUN } from '../support/fixture';

const OPTIONS = { name: 'demo' };

function rendered(pipeline, file: string) {
  const own = tasksOfFile(pipeline, file);
  return (own.length ? own : [standInTask(pipeline, file)]).map((task) => [
    task.id,
    task.settingErrors,
    exactRendering(pipeline, task, RUN),
  ]);
}

/** How many tasks the pipeline had each time that it was used. */
function tries(files: Record<string, string>, file: string): number[] {
  const sizes: number[] = [];
  const result = withFocus(
    filesIn(files),
    OPTIONS,
    file,
    (pipeline) => sizes.push(pipeline.tasks.size) && rendered(pipeline, file),
  );
  expect(result).toEqual(rendered(loadPipeline(filesIn(files), OPTIONS), file));
  return sizes;
}

const INCLUDE = "{%- include './in/' 'a.sql' %}";
const OTHERS = {
  'x.sql': "{% import '_m.sql' as m %}",
  'y.sql': '/* sqldag materialize: view */ SELECT 1',
  '_m.sql': '',
};

test.each([
  ['nothing else bears on it', { 'in/a.sql': "{% import '_m.sql' as m %}{{ ti.task_id }}" }, [1]],
  ['a library includes it', { 'in/a.sql': '{{ ti.task_id }}', '_m.sql': INCLUDE }, [1]],
  ['a library includes it, a model', { 'in/a.sql': '/* sqldag materialize: view */ SELECT 1', '_m.sql': INCLUDE }, [2]],
  ['it names a table', { 'in/a.sql': '{{ y }}' }, [1, 3]],
  ['it pulls an XCom', { 'in/a.sql': "{{ ti.xcom_pull(task_ids='y') }}" }, [1, 3]],
  ['it is disabled', { 'in/a.sql': '/* sqldag enabled: false */{{ ti.task_id }}' }, [0, 2]],
  ["it includes another task's file", { 'in/a.sql': "{% include 'y' ~ '.sql' %}" }, [1, 3]],
  [
    'an entry means its namesake',
    { 'in/a.sql': '{{ 1 }}', 'a.sql': '', 'sqldag.yml': 'tasks: {a: {jinja: false}}' },
    [2],
  ],
])('a file renders as in the whole pipeline when %s', (_, files, sizes) => {
  expect(tries({ ...OTHERS, ...files }, 'in/a.sql')).toEqual(sizes);
});

test('a file that is no task keeps the id and the params that it would have', () => {
  const files = {
    'sqldag.yml': 'folders: { in: { params: { days: 3 } } }',
    'in/a.sql': '/* sqldag\nenabled: false\nparams: { n: 2 }\n*/{{ ti.task_id }} {{ params.days * params.n }}',
  };
  const [[, , { rendering }]] = rendered(loadPipeline(filesIn(files), OPTIONS), 'in/a.sql');
  expect(rendering.sql.trim()).toBe('in.a 6');
});

test("no other task's file is read for it", () => {
  const files = filesIn({ ...OTHERS, 'in/a.sql': '{{ ti.task_id }}' });
  const read: string[] = [];
  const watched = { ...files, read: (path) => read.push(path) && files.read(path) };
  withFocus(watched, OPTIONS, 'in/a.sql', (pipeline) => rendered(pipeline, 'in/a.sql'));
  expect(read.filter((path) => path.endsWith('.sql'))).toEqual(['in/a.sql']);
});

test('so does every file of random pipelines', () => {
  let alone = 0;
  for (let seed = 1; seed <= Number(process.env.SQLDAG_SEEDS ?? 40); seed++) {
    const { files, next } = randomEdits(seed);
    for (let step = 0; step < seed % 20; step++) next();
    for (const file of Object.keys(files).filter((one) => one.endsWith('.sql')))
      if (tries(files, file).join() === '1') alone++;
  }
  expect(alone).toBeGreaterThan(20);
});
