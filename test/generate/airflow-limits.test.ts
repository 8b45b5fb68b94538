import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { openPipeline } from '../../server/src/disk/open';
import { folderWith } from '../support/cli';
import { ACCEPTED, ACCEPTED_ON_3, REFUSED } from './limits';

function errors(manifest: string, file = 'a.sql') {
  const { pipeline } = openPipeline(folderWith({ 'sqldag.yml': manifest, [file]: '' }));
  return checkPipeline(pipeline).flatMap(({ severity, message }) => (severity === 'error' ? [message] : []));
}

test.for(REFUSED)('refuses %s', ([manifest, message, file]) => {
  expect(errors(manifest, file)).toEqual([expect.stringMatching(message)]);
});

test.for([...ACCEPTED, ...ACCEPTED_ON_3])('accepts %s', ([manifest, file]) => {
  expect(errors(manifest, file)).toEqual([]);
});
