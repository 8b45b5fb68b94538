import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { openPipeline } from '../../server/src/disk/open';
import { upstreamIds } from '../../server/src/graph/task-graph';
import { WAREHOUSE } from '../support/cli';
import { UPSTREAM } from './example';

test('the example has exactly these tasks and edges, and not even a warning', () => {
  const { pipeline } = openPipeline(WAREHOUSE);
  expect(Object.fromEntries(upstreamIds(pipeline))).toEqual(UPSTREAM);
  expect(pipeline.tasks.get('fail_run').settings.triggerRule).toBe('one_failed');
  expect(checkPipeline(pipeline)).toEqual([]);
});
