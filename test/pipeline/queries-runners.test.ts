import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { loadPipeline } from '../../server/src/analysis/load';
import { upstreamIds } from '../../server/src/graph';
import type { Pipeline } from '../../server/src/project/pipeline';
import { renderTask } from '../../server/src/render/task';
import { filesIn, RUN } from '../support/fixture';

const SCRIPT = [
  'INSERT t SELECT 1',
  '\nINSERT t SELECT 1',
  'USE Mart\nSELECT * FROM t',
  'SELECT 1\nUSE Other',
  ':setvar dir x',
  ':setvar dir y',
  "SELECT * FROM {{ ref('t') }}",
  '/* @bruin\n@bruin */ SELECT 1',
  'Id, Name',
];
const RUNNER = [
  ':r a.sql\n:r b.sql',
  '\n\n:r a.sql\n:r b.sql',
  ':r b.sql\n-- :r a.sql',
  ':r a.sql\nDELETE t WHERE {{ nope }}\n:r $(dir)\\c.sql',
  '-- why\n:r a.sql\nDELETE t WHERE {{ nope }}\n:r $(dir)\\c.sql',
  'USE DW\n:r part.sql\n:r _vars.sql\nSELECT $(dir) FROM t\n:r a.sql',
  "/* sqldag enabled: false */ {% include 'b.sql' %}",
  'SELECT 1',
];
/** What each file may hold. Undefined deletes it. */
const VERSIONS: Record<string, (string | undefined)[]> = {
  'a.sql': SCRIPT,
  'b.sql': [...SCRIPT, undefined],
  'x/c.sql': SCRIPT,
  'y/c.sql': ['SELECT 1', undefined],
  'all.sql': RUNNER,
  'part.sql': [...RUNNER, undefined],
  '_vars.sql': [':setvar dir x', ':setvar dir y', 'SELECT 1', undefined],
  'dbt_project.yml': [undefined, 'name: x'],
  'x/Db.csproj': [undefined, '<Project />', '<PackageReference Include="dbup" />'],
  'Db.sqlproj': [undefined, '<PreDeploy Include="b.sql" /><Build Include="a.sql" />', '<Build Include="**\\*.sql" />'],
};

const edit = fc
  .constantFrom(...Object.keys(VERSIONS))
  .chain((file) => fc.tuple(fc.constant(file), fc.constantFrom(...VERSIONS[file])));

const tasksOf = (pipeline: Pipeline) =>
  [...pipeline.tasks.values()].map((task) => [task.id, task.settings.database, renderTask(pipeline, task, RUN).sql]);

test("edits of runners, their scripts and other tools' files leave no stale answer", () => {
  const property = fc.property(fc.array(edit, { minLength: 25, maxLength: 25 }), (edits) => {
    const files = Object.fromEntries(
      Object.entries(VERSIONS).flatMap(([file, [text]]) => (text ? [[file, text]] : [])),
    );
    const kept = loadPipeline(filesIn(files), { name: 'demo' });
    for (const [file, text] of edits) {
      if (file in files && text !== undefined) kept.files.edited(file);
      else kept.files.changed(file);
      if (text === undefined) delete files[file];
      else files[file] = text;
      const fresh = loadPipeline(filesIn(files), { name: 'demo' });
      expect(checkPipeline(kept, RUN)).toEqual(checkPipeline(fresh, RUN));
      expect(upstreamIds(kept)).toEqual(upstreamIds(fresh));
      expect(tasksOf(kept)).toEqual(tasksOf(fresh));
    }
  });
  fc.assert(property, { numRuns: 40 });
});
