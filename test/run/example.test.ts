import { expect, test } from 'vitest';
import { openPipeline } from '../../server/src/disk';
import { checkPipeline, upstreamIds } from '../../server/src/pipeline';
import { WAREHOUSE } from '../support/cli';
import { UPSTREAM } from './example';

test('the example has exactly these tasks and edges, and not even a warning', () => {
  const { pipeline } = openPipeline(WAREHOUSE);
  expect(Object.fromEntries(upstreamIds(pipeline))).toEqual(UPSTREAM);
  expect(pipeline.tasks.get('fail_run').settings.triggerRule).toBe('one_failed');
  expect(checkPipeline(pipeline)).toEqual([]);
});
